"""docker-compose.yml's own commands, settings and health checks, run as plain processes."""

import json
import re
import shlex
import shutil
import socket
import subprocess
from dataclasses import fields

import redis
import yaml

from arena.core.settings import Settings
from arena.local.redis_server import redis_server
from arena.store import keys
from sdk.bots import HOUSE_BOTS
from tests.arena_process import SCRIPTS
from tests.crowd import Crowd
from tests.programs import require
from tests.system.manual import ROOT, free_port, swapped
from tests.waiting import wait_until

COMPOSE = (ROOT / "docker-compose.yml").read_text(encoding="utf-8")


def services_on_this_machine():
    """With the defaults that compose would fill in, and free loopback ports for its hosts."""
    ports = {port: free_port() for port in ("6379", "8000", "8001")}
    hosts = dict.fromkeys(("//redis", "//api", "//house-bots"), "//127.0.0.1") | {"0.0.0.0": "127.0.0.1"}
    text = swapped(re.sub(r"\$\{\w+:-(.*?)\}", r"\1", COMPOSE), hosts | ports)
    return yaml.safe_load(text)["services"], ports["6379"]


def is_healthy(service):
    _, program, *arguments = service["healthcheck"]["test"]
    path = shutil.which(program, path=f"{SCRIPTS}:{redis_server().parent}") or require(program)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        environment = {name: str(value) for name, value in service.get("environment", {}).items() if value}
        environment["http_proxy"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        check = subprocess.run([path, *arguments], env=environment, capture_output=True, check=False)
    return check.returncode == 0


def test_the_services_make_an_arena_whose_ladder_rates_the_house_bots(commands):
    services, redis_port = services_on_this_machine()

    def start(name):
        settings = {name: str(value) for name, value in services[name]["environment"].items() if value}
        return commands.run(*shlex.split(services[name]["command"]), **settings, ARENA_LADDER_GAMES="2")

    assert not any(map(is_healthy, services.values()))
    _, *options = shlex.split(services["redis"]["command"])
    commands.run(redis_server(), *options, "--bind", "127.0.0.1", "--port", redis_port, LC_ALL="C")
    api, _ = start("api"), start("house-bots")
    admin = api.admin()
    wait_until(lambda: len(admin.everything("/bots")) == len(HOUSE_BOTS))
    with Crowd() as crowd:
        refusal = admin.sign_up("guest").post("/bots", expect=422, name="inside", url=crowd.url("inside"))
    assert "ARENA_ALLOWED_NETWORKS" in refusal["detail"]

    elsewhere = redis.Redis(host="127.0.0.1", port=int(redis_port))
    elsewhere.hset(keys.WORKERS, "other", json.dumps({"ends": 1e10, "lag_s": 0, "host": "another-container"}))
    assert not is_healthy(services["worker"])
    elsewhere.hdel(keys.WORKERS, "other")

    workers = [start("worker") for _ in range(services["worker"]["deploy"]["replicas"])]
    wait_until(lambda: admin.http.get(f"{admin.url}/readyz").json().get("workers") == len(workers))
    assert all(map(is_healthy, services.values()))
    rows = wait_until(lambda: admin.get("/leaderboard")["items"])
    assert all(row["games"] and not row["faults"] for row in rows)
    assert not admin.get("/tournaments")["items"]
    assert not admin.sign_up("member").post("/tournaments", bots=["random", "cautious"], rounds=1)["rated"]

    for worker in workers:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in workers] == [0] * len(workers)
    assert list(commands.folder.glob("appendonly*"))


def test_only_the_api_has_a_port_and_only_for_this_machine():
    services = yaml.safe_load(COMPOSE)["services"]
    published = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert published == {"api": ["${ARENA_PUBLISH:-127.0.0.1:8000}:8000"]}


def test_every_setting_is_passed_on():
    names = {f"ARENA_{setting.name.upper()}" for setting in fields(Settings)}
    passed = yaml.safe_load(COMPOSE)["x-arena"]["environment"]
    assert passed.keys() == names - {"ARENA_LOCAL_ONLY", "ARENA_ACME_URL"}  # Those are for `arena up`.


def test_the_override_file_turns_uploads_on_and_loosens_only_the_workers():
    text = (ROOT / "docker-compose.uploads.yml").read_text(encoding="utf-8")
    overrides = yaml.safe_load(re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text))["services"]
    services, _ = services_on_this_machine()
    for name in ("api", "worker"):
        usual = {name: str(value or "") for name, value in services[name]["environment"].items()}
        overridden = {name: str(value) for name, value in overrides[name]["environment"].items()}
        assert not Settings.from_environment(usual).takes_uploads
        assert Settings.from_environment(usual | overridden).takes_uploads
    assert [name for name, service in overrides.items() if "security_opt" in service] == ["worker"]
    [(argument, packages)] = overrides["worker"]["build"]["args"].items()
    assert "bubblewrap" in packages.split()
    assert f"ARG {argument}" in (ROOT / "Dockerfile").read_text(encoding="utf-8")
