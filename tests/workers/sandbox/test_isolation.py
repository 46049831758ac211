"""What a bot can see and reach. Everything that it looks for is a canary which the test sets up."""

import shutil
import socket
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import pytest

from arena.core.settings import Settings
from sdk.authoring.loading import LoadError
from sdk.transports.process.launch import SDK_ROOT
from tests.workers.sandbox.inside import answers, returned, seen_inside, write_bot
from workers.sandbox.proof import NoSandbox, open_sandbox, runtimes_in

READABLE = """
def is_readable(path):
    try:
        return Path(path).read_bytes() is not None
    except OSError:
        return False
return [path for path in {paths!r} if is_readable(path)]
"""


def readable_inside(sandbox, folder, paths, **options):
    assert all(path.is_file() for path in paths)
    body = READABLE.format(paths=list(map(str, paths)))
    return list(map(Path, seen_inside(sandbox, folder, body, **options)))


def canary(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("canary")
    return path


def new_environment(folder, has_packages=True):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    if has_packages:
        shutil.copytree(Path(sysconfig.get_path("platlib"), "msgspec"), packages / "msgspec")
        canary(packages / "numpy/__init__.py").write_text("")  # The proof only looks for it.
    return packages


def test_it_reads_its_own_files_and_writes_only_to_its_scratch_folder(sandbox, tmp_path):
    canary(tmp_path / "data.txt")
    body = """
        import numpy, sdk
        folders = ["/tmp", "/dev/shm", ".", "/", "/dev", "/proc", "/usr/lib", *numpy.__path__, *sdk.__path__]
        Path("/tmp/canary").write_text(Path("data.txt").read_text())
        writable = [folder for folder in folders if not os.statvfs(folder).f_flag & os.ST_RDONLY]
        return Path("/tmp/canary").read_text(), writable
    """
    assert seen_inside(sandbox, tmp_path, body) == ["canary", ["/tmp", "/dev/shm"]]


def test_of_the_checkout_it_sees_only_the_engine_and_the_sdk(sandbox, tmp_path):
    public = [SDK_ROOT / "engine/__init__.py", SDK_ROOT / "sdk/__init__.py"]
    others = [SDK_ROOT / "pyproject.toml", SDK_ROOT / "arena/__init__.py", canary(tmp_path / "rival/bot.py")]
    assert readable_inside(sandbox, tmp_path / "bot", [*public, *others]) == public


def test_it_has_none_of_our_variables_or_processes(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CANARY", "canary")
    body = """
        pids = sorted(name for name in os.listdir("/proc") if name.isdigit())
        return pids, dict(os.environ)
    """
    pids, environment = seen_inside(sandbox, tmp_path, body)
    assert pids == ["1", "2"]
    assert environment["PYTHONHASHSEED"] == "0"
    assert "ARENA_CANARY" not in environment


def test_it_reaches_no_server_of_ours(sandbox, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = f"import socket; socket.create_connection({server.getsockname()!r}, 5)"
        (answer,) = answers(sandbox, write_bot(tmp_path, body))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "Network is unreachable" in answer.detail


def test_it_owns_no_device_of_the_machine(sandbox, tmp_path):
    assert seen_inside(sandbox, tmp_path, "return os.stat('/dev/null').st_uid == os.getuid()") is False


def test_data_checkouts_and_secrets_stay_unseen_even_among_the_runtimes(sandbox, tmp_path, monkeypatch):
    packages = new_environment(tmp_path / "env")
    checkout, data = tmp_path / "env/share/checkout", tmp_path / "env/lib/data"
    public = [canary(packages / "extra.py"), canary(tmp_path / "env/share/table.txt")]
    private = [
        *(canary(checkout / name) for name in (".env", "pyproject.toml", "notes/grades.csv")),
        *(canary(data / name) for name in ("admin.key", "redis/appendonly.aof")),
        *(canary(tmp_path / "env" / name) for name in (".env", "share/.env", "bin/activate")),
        socket_file := canary(tmp_path / "env/lib/redis.sock"),
    ]
    monkeypatch.chdir(checkout / "notes")
    monkeypatch.setenv("ARENA_DATA", str(data))
    theirs = open_sandbox(Settings(upload_python=str(tmp_path / "env"), redis_url=f"unix://{socket_file}"))
    assert readable_inside(theirs, tmp_path / "bot", [*public, *private]) == public


def test_the_sdk_is_seen_in_a_checkout_that_lies_among_the_runtimes(sandbox, tmp_path):
    new_environment(tmp_path / "env")
    checkout = tmp_path / "env/lib/checkout"
    for name in ("engine", "sdk"):
        shutil.copytree(SDK_ROOT / name, checkout / name)
    private = [canary(checkout / name) for name in (".env", "pyproject.toml", "data/admin.key", "sdk/.env")]
    theirs = open_sandbox(Settings(upload_python=str(tmp_path / "env")))
    theirs = replace(theirs, files=replace(theirs.files, sdk_root=checkout))
    public = [checkout / "sdk/__init__.py"]
    assert readable_inside(theirs, tmp_path / "bot", [*public, *private]) == public


def test_the_operator_can_name_another_python(sandbox, tmp_path):
    packages = new_environment(tmp_path / "env")
    (packages / "extra.py").write_text("VALUE = 7")
    (packages / "extra-1.5.dist-info").mkdir()
    theirs = open_sandbox(Settings(upload_python=str(tmp_path / "env/bin/python")))
    assert seen_inside(theirs, tmp_path / "bot", "import extra; return extra.VALUE") == 7
    assert runtimes_in(theirs).packages == {"extra": "1.5"}


def test_a_python_that_cannot_serve_is_refused_with_the_cure(sandbox, tmp_path):
    with pytest.raises(NoSandbox, match="Set ARENA_UPLOAD_PYTHON"):
        open_sandbox(Settings(upload_python=str(tmp_path / "missing")))
    new_environment(tmp_path / "env", has_packages=False)
    with pytest.raises(NoSandbox, match="pip install msgspec numpy"):
        open_sandbox(Settings(upload_python=str(tmp_path / "env")))


def test_a_refused_bubblewrap_gives_the_reason_and_a_cure(sandbox, tmp_path, monkeypatch):
    refusal = "bwrap: setting up uid map: Permission denied"
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap 0.9.0 && exit\necho "{refusal}" >&2; exit 1'
    canary(tmp_path / "bwrap").write_text(script)
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("workers.sandbox.proof._APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr("workers.sandbox.proof._CONTAINER_SIGNS", ())
    with pytest.raises(NoSandbox, match=f"{refusal}.*AppArmor.*{tmp_path}/bwrap"):
        open_sandbox(Settings())
    monkeypatch.setattr("workers.sandbox.proof._CONTAINER_SIGNS", (tmp_path,))
    with pytest.raises(NoSandbox, match=r"docker-compose\.uploads\.yml"):
        open_sandbox(Settings())
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(NoSandbox, match="needs Linux"):
        open_sandbox(Settings())


def test_the_house_bots_can_be_hidden(sandbox, tmp_path):
    files = [SDK_ROOT / "sdk/bots/search_bot.py", SDK_ROOT / "sdk/bots/weights.json"]
    assert readable_inside(sandbox, tmp_path, files, hides_house_bots=True) == []
    write_bot(tmp_path, "return 1", top="import sdk.learning\nfrom sdk.bots import HOUSE_BOTS")
    assert returned(answers(sandbox, tmp_path)[0]) == 1
    with pytest.raises(LoadError, match=r"sdk\.bots is not available here"):
        answers(sandbox, tmp_path, hides_house_bots=True)


def test_a_missing_package_is_named(sandbox, tmp_path):
    with pytest.raises(LoadError, match="No module named 'no_such_package'"):
        answers(sandbox, write_bot(tmp_path, top="import no_such_package"))


def test_a_bot_must_lie_among_its_files(sandbox, tmp_path):
    write_bot(tmp_path)
    with pytest.raises(LoadError, match="is not among the bot's files"):
        answers(sandbox, write_bot(tmp_path / "inner"), bot="../bot.py")


def test_what_it_draws_from_random_on_import_is_the_same_at_every_start(sandbox, tmp_path):
    folder = write_bot(tmp_path, "return DRAWN", top="import random; DRAWN = random.random()")
    [first], [second] = answers(sandbox, folder), answers(sandbox, folder)
    assert not first.fault and first.body == second.body
