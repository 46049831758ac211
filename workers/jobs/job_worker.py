"""The child processes of `arena-worker` in which RQ workers run the ordinary jobs.

Each one's standard input is a pipe from `arena-worker`. A byte on it lets the child start work. The pipe
closes when `arena-worker` stops or is killed, and then the child and its running job end at once.
"""

import importlib
import logging
import os
import platform
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NoReturn, Self

from rq import Worker

from arena.cli.startup import prepare_process
from arena.core.settings import Settings
from arena.store.jobs import HEATS, JOB_QUEUES, SANDBOX_QUEUES
from sdk.local.processes import KeptAlive, end_with_parent, stop_keeping
from workers import jobs
from workers.rq_setup import InProcessWorker, run_rq_worker, unregister
from workers.sandbox.keeper import SandboxKeeper

_QUEUES = {
    "jobs": [queue for queue in JOB_QUEUES if queue not in SANDBOX_QUEUES],
    "uploads": list(SANDBOX_QUEUES),
}
_UNREGISTER_WITHIN_S = 1.0
_STOP_WITHIN_S = 2 * _UNREGISTER_WITHIN_S

_MAY_FORK = platform.system() != "Darwin"
"""macOS's system libraries, which numpy and name lookups use, may crash or hang in a forked process.

There the jobs run in the job worker itself. RQ's SpawnWorker would import everything again for each job, and
it puts Redis's password on a command line, where any user of the machine can read it.
"""

log = logging.getLogger(__name__)


class JobWorkers:
    """One child for jobs that any machine can do, and one for uploads, which waits until there is a sandbox.

    They are apart so that a long build never holds up the ratings. Create this before any thread: it forks.
    """

    def __init__(self, name: str, sandbox: SandboxKeeper) -> None:
        self._sandbox = sandbox
        self._kept: dict[str, KeptAlive[_JobWorker]] = {}
        first: list[_JobWorker] = []
        for kind in _QUEUES if sandbox.is_wanted else ["jobs"]:
            first.append(_JobWorker(name, kind, forks=_MAY_FORK, siblings=first))
            self._kept[kind] = KeptAlive("job worker", partial(_JobWorker, name, kind), first[-1])
        first[0].let_work()

    def keep_running(self) -> None:
        for kind, kept in self._kept.items():
            if kind == "jobs" or self._sandbox.sandbox:
                if child := kept.keep():
                    child.let_work()
            elif not self._sandbox.report.may_come:
                stop_keeping([kept], _STOP_WITHIN_S)

    def stop(self) -> None:
        stop_keeping(self._kept.values(), _STOP_WITHIN_S)


class _JobWorker:
    """One child. A fork shares our memory and has nothing left to import, but a restart can't be one: by then
    we have threads and sockets."""

    def __init__(self, name: str, kind: str, forks: bool = False, siblings: Iterable[Self] = ()) -> None:
        self._is_working = False
        self._status: int | None = None
        reader, writer = os.pipe()
        self._pipe = os.fdopen(writer, "wb", buffering=0)
        with os.fdopen(reader):
            if not forks:
                command = [sys.executable, "-P", "-m", __name__, name, kind]
                as_stdin = [(os.POSIX_SPAWN_DUP2, reader, 0)]
                self._pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=as_stdin)
                return
            self._pid = os.fork()
            if self._pid == 0:
                os.dup2(reader, 0)
                for each in (self, *siblings):
                    each._pipe.close()
                _run(name, kind)

    def let_work(self) -> None:
        if not self._is_working:
            self._is_working = True
            with suppress(BrokenPipeError):  # It has died, and will be started again.
                self._pipe.write(b"!")

    def poll(self) -> int | None:
        if self._status is None:
            ended, status = os.waitpid(self._pid, os.WNOHANG)
            self._status = os.waitstatus_to_exitcode(status) if ended else None
        return self._status

    def terminate(self) -> None:
        self._pipe.close()

    def kill(self) -> None:
        self._pipe.close()  # This ends its running job.
        if self.poll() is None:
            os.kill(self._pid, signal.SIGKILL)


def _run(name: str, kind: str) -> NoReturn:
    """Be a job worker of the `arena-worker` called `name`."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not os.read(0, 1):
            os._exit(0)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The other cores have workers of their own.
        redis_url = Settings.from_environment().redis_url
        assert redis_url
        end_with_parent(0, lambda: _unregister(name, kind, redis_url))
        os.register_at_fork(before=_preload, after_in_child=lambda: end_with_parent(0, _kill_job))
        run_rq_worker(Worker if _MAY_FORK else InProcessWorker, _QUEUES[kind], f"{name}-{kind}", redis_url)
    except Exception:
        log.exception("Our own code failed in the job worker.")
        os._exit(1)
    finally:
        os._exit(0)  # A fork must never return into its parent's code.


def _preload() -> None:
    for module in jobs.PRELOADED:
        importlib.import_module(module)


def _unregister(name: str, kind: str, redis_url: str) -> None:
    """Take the RQ workers of an `arena-worker` that has gone off RQ's list."""
    threading.Timer(_UNREGISTER_WITHIN_S, os._exit, [0]).start()
    unregister(_QUEUES[kind], f"{name}-{kind}", redis_url)
    if kind == "jobs":  # The other kind also ends when the sandbox is lost.
        unregister([HEATS], f"{name}-heats", redis_url)


def _kill_job() -> None:
    """Kill this job's process with any children that it has."""
    with suppress(ProcessLookupError):  # RQ gives each job a process group, just after the fork.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    prepare_process("worker")
    _run(*sys.argv[1:])
