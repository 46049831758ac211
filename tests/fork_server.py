"""Starts the arena's commands by forking a process that has already imported their code.

Those imports are nearly all that a start costs, and the tests start hundreds of commands. Each is still a
process of its own, with its own environment, folder, signals and exit status. The parts of `arena up` are
forked in turn (tests/fork_shortcuts.py).
"""

import atexit
import ctypes
import gc
import json
import os
import runpy
import subprocess
import sys
import threading
import time
from functools import cache
from pathlib import Path

import psutil

from tests.timings import IMPORT_THE_ARENA

_one_request_at_a_time = threading.Lock()


class ForkedProcess(psutil.Process):
    """Like `psutil.Popen`. `arguments` are those that follow `python`: a script's path, or `-c` and code."""

    def __init__(self, arguments, environment, folder, log):
        sys.audit("tests.fork_server")  # For tests/needs.py.
        self.returncode = None
        what = list(map(str, arguments)), environment, str(folder), str(log)
        super().__init__(_ask("start", threading.get_native_id(), *what))

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask("poll", self.pid)
        return self.returncode

    def wait(self, timeout=None):
        started = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() > started + timeout:
                raise psutil.TimeoutExpired(timeout, self.pid)
            time.sleep(0.02)
        return self.returncode


def _ask(*request):
    with _one_request_at_a_time:
        server = _server()
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())


@cache
def _server():
    command = [sys.executable, "-m", __name__]
    server = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]
    )
    atexit.register(server.communicate)
    return server


def _serve():
    """Answer requests until there are no more. Only in a new child does this return, with what to run."""
    while line := sys.stdin.readline():
        kind, id, *details = json.loads(line)
        if kind == "poll":
            has_ended, status = os.waitpid(id, os.WNOHANG)
            print(os.waitstatus_to_exitcode(status) if has_ended else "null", flush=True)
            continue
        _join_network_of(id)
        if pid := os.fork():
            print(pid, flush=True)
        else:
            return details
    os._exit(0)


def _join_network_of(thread):
    """A child is in the network namespace of the thread that starts it (tests/system/machines.py)."""
    theirs = Path(f"/proc/{thread}/ns/net")
    if not theirs.samefile("/proc/self/ns/net"):
        with theirs.open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


def _become(arguments, environment, folder, log):
    with Path(os.devnull).open() as nothing, Path(log).open("a") as output:
        for file, stream in ((nothing, sys.stdin), (output, sys.stdout), (output, sys.stderr)):
            os.dup2(file.fileno(), stream.fileno())
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    status = 1
    # This hook runs last, and skips freeing every object, which would first copy all the shared memory.
    atexit.register(lambda: (sys.stdout.flush(), sys.stderr.flush(), os._exit(status)))
    try:
        _run(arguments)
        status = 0
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise


def _run(arguments):
    if arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def _prepare():
    exec(f"{IMPORT_THE_ARENA}\nimport arena.cli.commands, sdk.stats.ratings", {})
    from sdk.cli import main as panda
    from tests import fork_shortcuts

    for name in panda.list_commands(None):
        panda.get_command(None, name)
    fork_shortcuts.install()


if __name__ == "__main__":
    gc.disable()
    _prepare()
    gc.freeze()  # Or each child's collections would copy all this memory.
    gc.enable()
    _become(*_serve())
