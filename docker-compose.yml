# docs/operations.md describes this. Settings come from the shell, or from a .env file beside this one.
name: trash-pandas-arena

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # It rotates its files, which the default driver does not.

# No check may follow `http_proxy`, which Docker sets in containers if its client is configured with a proxy.
x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 30s

x-arena: &arena
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    redis: { condition: service_healthy }
  environment:
    ARENA_REDIS_URL: redis://redis:6379
    ARENA_RATED: ${ARENA_RATED:-admin}
    ARENA_LADDER: ${ARENA_LADDER:-1}
    ARENA_ADMIN_KEY:
    ARENA_PUBLIC_URL:
    ARENA_INVITE:
    ARENA_ALLOWED_NETWORKS:
    ARENA_LADDER_TABLES:
    ARENA_LADDER_GAMES:
    ARENA_UPLOADS:
    ARENA_UPLOAD_MB:
    ARENA_UPLOAD_MEMORY_MB:
    ARENA_UPLOAD_PYTHON:
    ARENA_UPLOAD_CPU_S_PER_DAY:
    ARENA_WORKER_PROCESSES:
    ARENA_MAX_GAMES:
    ARENA_WORKER_GAMES:
    ARENA_SIGNUPS_PER_HOUR:
    ARENA_PRACTICE_GAMES_PER_HOUR:
    ARENA_WRITES_PER_MINUTE:
    ARENA_BOTS_PER_ACCOUNT:
    ARENA_VERSIONS_PER_DAY:
    ARENA_TOURNAMENTS_PER_ACCOUNT:

services:
  redis:
    <<: *service
    image: redis:8
    command: redis-server --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    volumes: ["data:/data"]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      start_period: 5m # It reads all its data before it answers.

  api:
    <<: *arena
    command: arena api --host 0.0.0.0 --port 8000
    ports: ["${ARENA_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  house-bots:
    <<: *arena
    command: arena house-bots --host 0.0.0.0 --port 8001 --url http://house-bots:8001
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8001/random')"]

  worker:
    <<: *arena
    command: arena-worker
    deploy: { replicas: 2 }
    depends_on:
      redis: { condition: service_healthy }
      # Workers stop first, or the house bots' going would be taken for their faults.
      house-bots: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -m, workers.health] # Passes while this container's worker is at work.
      interval: 30s
      timeout: 15s

volumes:
  data:
