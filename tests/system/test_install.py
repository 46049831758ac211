"""What a first run depends on: the wheel, a Python, and a Redis."""

import shutil
import socket
import subprocess
import sys
from zipfile import ZipFile

import pytest

from arena.local.redis_server import redis_server
from tests.programs import require
from tests.system.manual import ROOT

PACKAGES = ("engine", "sdk", "arena", "workers")


def test_the_wheel_built_from_what_docker_copies_holds_every_file_of_the_packages(tmp_path):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source = ROOT / line[1:]
            (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / source.name)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True)

    [wheel] = tmp_path.glob("dist/*.whl")
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file()]
    needed = {path.relative_to(ROOT).as_posix() for path in files if "__pycache__" not in path.parts}
    assert {"arena/store/lua/prelude.lua", "sdk/viewer/static/viewer.js"} <= needed
    with ZipFile(wheel) as archive:
        assert needed - set(archive.namelist()) == set()


def test_the_demo_says_how_to_get_python_when_there_is_none(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for program in ("bash", "cat", "dirname"):
        (tmp_path / program).symlink_to(require(program))
    demo = subprocess.run([tmp_path / "scripts/demo"], env={"PATH": tmp_path}, capture_output=True, text=True)
    assert demo.returncode == 1
    assert "This needs Python 3.11 or later" in demo.stderr


@pytest.mark.parametrize("name", ["redis-server", "valkey-server"])
def test_a_redis_on_path_is_used(tmp_path, monkeypatch, name):
    (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert redis_server() == tmp_path / name


def test_a_fetch_of_redis_that_fails_says_how_to_install_one(commands):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        offline = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
        bare = dict.fromkeys(("PATH", "HOME", "XDG_CACHE_HOME"), str(commands.folder))
        demo = commands.run("arena", "demo", "--exit", "--port", 0, **offline, **bare)
        assert demo.process.wait(120) == 1
    assert "Redis could not be fetched" in demo.output
    assert "sudo apt install redis-server" in demo.output
    assert "Traceback" not in demo.output
