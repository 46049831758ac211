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
import time
from contextlib import suppress
from typing import NoReturn

from rq import Worker

from arena.cli.startup import prepare_process
from arena.core.settings import Settings
from arena.store.jobs import HEATS, JOB_QUEUES, SANDBOX_QUEUES
from workers import jobs
from workers.rq_setup import InProcessWorker, run_rq_worker, unregister
from workers.sandbox.keeper import SandboxKeeper

_QUEUES = {
    "jobs": [queue for queue in JOB_QUEUES if queue not in SANDBOX_QUEUES],
    "uploads": list(SANDBOX_QUEUES),
}
_RESTART_EVERY_S = 2.0
_UNREGISTER_WITHIN_S = 1.0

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
        self._jobs = _JobWorkerProcess(name, "jobs")
        self._jobs.let_work()
        self._uploads = _JobWorkerProcess(name, "uploads", self._jobs) if sandbox.is_wanted else None

    def keep_running(self) -> None:
        self._jobs.keep_working()
        if self._uploads and self._sandbox.sandbox:
            self._uploads.keep_working()
        elif self._uploads and not self._sandbox.report.may_come:
            self._uploads.stop()

    def stop(self) -> None:
        self._jobs.stop()
        if self._uploads:
            self._uploads.stop()


class _JobWorkerProcess:
    def __init__(self, name: str, kind: str, sibling: "_JobWorkerProcess | None" = None) -> None:
        self._name, self._kind = name, kind
        self._started_at = time.monotonic()
        self._is_working = False
        self._pid: int | None = None
        if _MAY_FORK:
            self._fork(sibling)
        else:
            self._spawn()

    def _fork(self, sibling: "_JobWorkerProcess | None") -> None:
        reader, self._pipe = os.pipe()
        self._pid = os.fork()  # A fork shares our memory, and has nothing left to import.
        if self._pid == 0:
            os.dup2(reader, 0)
            os.close(self._pipe)
            if sibling:
                os.close(sibling._pipe)
            _run(self._name, self._kind)
        os.close(reader)

    def let_work(self) -> None:
        if self._pid and not self._is_working:
            self._is_working = True
            with suppress(BrokenPipeError):  # It has died, and will be started again.
                os.write(self._pipe, b"!")

    def keep_working(self) -> None:
        if self._pid and (status := _exit_status(self._pid)) is not None:
            log.warning("The job worker ended with status %d. Starting it again.", status)
            self._pid = None
            os.close(self._pipe)
        if not self._pid and time.monotonic() >= self._started_at + _RESTART_EVERY_S:
            self._spawn()
        self.let_work()

    def stop(self) -> None:
        pid, self._pid = self._pid, None
        if not pid:
            return
        os.close(self._pipe)
        deadline = time.monotonic() + 2 * _UNREGISTER_WITHIN_S
        while _exit_status(pid) is None:
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)

    def _spawn(self) -> None:
        """Start it in a new interpreter. A restart can't fork, since by then we have threads and sockets."""
        self._started_at, self._is_working = time.monotonic(), False
        command = [sys.executable, "-P", "-m", __name__, self._name, self._kind]
        reader, self._pipe = os.pipe()
        try:
            as_stdin = [(os.POSIX_SPAWN_DUP2, reader, 0)]
            self._pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=as_stdin)
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(reader)


def _exit_status(pid: int) -> int | None:
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def _run(name: str, kind: str) -> NoReturn:
    """Be a job worker of the `arena-worker` called `name`."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not os.read(0, 1):
            os._exit(0)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The other cores have workers of their own.
        redis_url = Settings.from_environment().redis_url
        assert redis_url
        threading.Thread(target=_end_with_parent, args=(name, kind, redis_url), daemon=True).start()
        os.register_at_fork(
            before=_preload,
            after_in_child=lambda: threading.Thread(target=_end_job_with_parent, daemon=True).start(),
        )
        run_rq_worker(Worker if _MAY_FORK else InProcessWorker, _QUEUES[kind], f"{name}-{kind}", redis_url)
    except Exception:
        log.exception("Our own code failed in the job worker.")
        os._exit(1)
    finally:
        os._exit(0)  # A fork must never return into its parent's code.


def _preload() -> None:
    for module in jobs.PRELOADED:
        importlib.import_module(module)


def _end_with_parent(name: str, kind: str, redis_url: str) -> None:
    """Wait until `arena-worker` has gone, take its RQ workers off RQ's list, and exit."""
    os.read(0, 1)
    threading.Timer(_UNREGISTER_WITHIN_S, os._exit, [0]).start()
    unregister(_QUEUES[kind], f"{name}-{kind}", redis_url)
    if kind == "jobs":  # The other kind also ends when the sandbox is lost.
        unregister([HEATS], f"{name}-heats", redis_url)
    os._exit(0)


def _end_job_with_parent() -> None:
    """Wait until the pipe closes, and kill this job's process with any children that it has."""
    os.read(0, 1)
    with suppress(ProcessLookupError):  # RQ gives each job a process group, just after the fork.
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    prepare_process("worker")
    _run(*sys.argv[1:])
