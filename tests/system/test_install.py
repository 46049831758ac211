"""What a first run depends on: the wheel, a Python, and a Redis."""

import shutil
import socket
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.programs import require
from tests.system.manual import ROOT

pytestmark = pytest.mark.process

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


ON_WINDOWS = """
import importlib, sys

sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "resource", "uvloop", "gunicorn", "pwd", "grp"]))
importlib.import_module(sys.argv.pop()).main()
"""


@pytest.mark.parametrize("module", ["arena.cli", "workers.cli"])
def test_on_a_simulated_windows_the_arenas_commands_say_what_they_run_on(commands, module):
    command = commands.run("python", "-c", ON_WINDOWS, module)
    assert command.process.wait(60) == 1
    assert "runs on Linux and macOS" in command.output
    assert "Traceback" not in command.output
