"""Who a bot runs as: never root, whether the worker is root or not."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from sdk.transports.process.launch import SDK_ROOT
from tests.workers.sandbox.inside import answers, returned, seen_inside, write_bot
from workers.sandbox import leave_root

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="The tests are not run as root.")
ORDINARY_USER_ID = 65532


def test_the_kernel_bounds_its_processes_before_the_watch_looks(sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr("workers.sandbox.process_tree.ProcessTree.passed_limit", lambda _: "")
    body = """
        for started in range(200):
            try:
                os.posix_spawnp("sleep", ["sleep", "20"], {})
            except BlockingIOError:
                break
        return started
    """
    assert sandbox.limits.processes < seen_inside(sandbox, tmp_path, body) < 2 * sandbox.limits.processes


def test_a_program_can_open_its_streams_by_name(sandbox, tmp_path):
    (tmp_path / "bot.toml").write_text("run = 'sh bot.sh'")
    reply = """'{"action": "stop", "memory": [7]}'"""
    (tmp_path / "bot.sh").write_text(f"read -r line </dev/stdin && echo {reply} >/dev/stdout; sleep 20")
    assert returned(answers(sandbox, tmp_path)[0]) == 7


def test_it_reads_its_own_files_whatever_the_umask(sandbox, tmp_path):
    (tmp_path / "data.txt").write_text("mine")
    (tmp_path / "data.txt").chmod(0o600)
    assert seen_inside(sandbox, tmp_path, "return Path('data.txt').read_text()") == "mine"


@needs_root
def test_under_root_it_owns_nothing_of_roots(sandbox, tmp_path):
    body = "return os.stat(sys.executable).st_uid == os.getuid()"
    assert returned(answers(sandbox, write_bot(tmp_path, body))[0]) is False


@needs_root
def test_the_sandbox_holds_for_a_worker_that_is_not_root(sandbox):
    """Run the tests of isolation and limits again, as an ordinary user."""
    folder = Path(__file__).parent
    chosen = (
        "writes_only or checkout_it_sees or no_server or variables or kernel_bounds or (passing and children)"
    )
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, ORDINARY_USER_ID, ORDINARY_USER_ID)
        needed = [sys.base_prefix, sys.prefix, SDK_ROOT, sandbox.bwrap.parents[1]]
        command = [sys.executable, leave_root.__file__, str(ORDINARY_USER_ID), *needed, "--"]
        command += [shutil.which("env"), "-C", SDK_ROOT, sys.executable, "-m", "pytest", "-q", "-k", chosen]
        environment = {"PATH": f"{sandbox.bwrap.parent}:{os.defpath}", "HOME": home, "TMPDIR": home}
        ran = subprocess.run(
            [*command, "-p", "no:cacheprovider", folder], env=environment, capture_output=True, text=True
        )
    assert "6 passed" in ran.stdout, ran.stdout + ran.stderr
    assert ran.returncode == 0
