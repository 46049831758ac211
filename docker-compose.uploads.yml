# Lets the arena take uploaded bots. docs/operations.md says what that costs in safety.
#   docker compose -f docker-compose.yml -f docker-compose.uploads.yml up --build --detach --wait

x-uploads: &uploads
  ARENA_UPLOADS: ${ARENA_UPLOADS:-1}

services:
  api:
    environment: *uploads

  worker:
    environment: *uploads
    build:
      context: .
      args:
        # Debian's packages. Add the compilers and runtimes that your bots need.
        DEBIAN_PACKAGES: bubblewrap gcc libc6-dev make nodejs
    # bubblewrap makes namespaces and mounts a /proc, which Docker's default profiles forbid.
    # The worker still has no capabilities, and isn't root.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    # The kernel holds these, for a worker and all its bots together.
    mem_limit: 8g
    pids_limit: 4096
