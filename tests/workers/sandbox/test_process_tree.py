"""Finding a sandbox's processes from outside."""

import subprocess
from pathlib import Path

import psutil

from tests.waiting import wait_until
from workers.sandbox.process_tree import ProcessTree


def test_a_sandbox_is_found_only_once_it_can_be_paused(sandbox, tmp_path):
    """bubblewrap mounts its files a moment before it makes the process group. `--block-fd` holds it there."""
    (tmp_path / "bot.toml").write_text("run = 'sleep 60'")
    launch = sandbox.bot_launch(tmp_path, ".")
    argv = list(launch.argv)
    argv[argv.index("--new-session") : argv.index("--new-session")] = ["--block-fd", "0"]

    with psutil.Popen(argv, stdin=subprocess.PIPE, env=launch.env) as bwrap:
        try:
            (first,) = wait_until(bwrap.children)
            wait_until(Path(f"/proc/{first.pid}/root/sandbox/enter.py").exists)
            assert ProcessTree.find(bwrap.pid, sandbox.limits) is None

            bwrap.stdin.close()
            wait_until(lambda: ProcessTree.find(bwrap.pid, sandbox.limits)).pause()
            wait_until(lambda: first.status() == psutil.STATUS_STOPPED)
        finally:
            # Its child, which takes the rest with it, may be paused before it asks to die with its parent.
            for process in [*bwrap.children(), bwrap]:
                process.kill()
