"""The child process of `arena-worker` in which an unmodified RQ worker runs the ordinary jobs.

Its standard input is a pipe from `arena-worker`. The pipe closes when that stops or is killed, and then this
process and its running job end at once.
"""

import importlib
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from rq import Worker

from arena.cli.startup import prepare_process
from arena.core.settings import Settings
from arena.store.jobs import HEATS, JOB_QUEUES
from workers import jobs
from workers.rq_setup import run_rq_worker, unregister

_RESTART_EVERY_S = 2.0
_UNREGISTER_WITHIN_S = 1.0

log = logging.getLogger(__name__)


class JobWorkerProcess:
    """Starts the process, restarts it, and stops it. Create it before any thread, because it forks."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._started_at = time.monotonic()
        reader, self._pipe = os.pipe()
        self._pid: int | None = os.fork()  # A fork shares our memory, and has nothing left to import.
        if self._pid == 0:
            os.dup2(reader, 0)
            os.close(self._pipe)
            _run(name)
        os.close(reader)

    def restart_if_dead(self) -> None:
        if self._pid and (status := _exit_status(self._pid)) is not None:
            log.warning("The job worker ended with status %d. Starting it again.", status)
            self._pid = None
            os.close(self._pipe)
        if not self._pid and time.monotonic() >= self._started_at + _RESTART_EVERY_S:
            self._spawn()

    def stop(self) -> None:
        if not self._pid:
            return
        os.close(self._pipe)
        deadline = time.monotonic() + 2 * _UNREGISTER_WITHIN_S
        while _exit_status(self._pid) is None:
            if time.monotonic() > deadline:
                os.kill(self._pid, signal.SIGKILL)
            time.sleep(0.01)

    def _spawn(self) -> None:
        """Start it in a new interpreter. By now we have threads and sockets, which a fork must not copy."""
        self._started_at = time.monotonic()
        command = [sys.executable, "-P", "-m", __name__, self._name]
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


def _run(name: str) -> NoReturn:
    """Be the job worker of the `arena-worker` called `name`."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The other cores have workers of their own.
        redis_url = Settings.from_environment().redis_url
        assert redis_url
        threading.Thread(target=_end_with_parent, args=(name, redis_url), daemon=True).start()
        os.register_at_fork(
            before=_preload,
            after_in_child=lambda: threading.Thread(target=_end_job_with_parent, daemon=True).start(),
        )
        run_rq_worker(Worker, JOB_QUEUES, f"{name}-jobs", redis_url)
    except Exception:
        log.exception("Our own code failed in the job worker.")
        os._exit(1)
    finally:
        os._exit(0)  # A fork must never return into its parent's code.


def _preload() -> None:
    for module in jobs.PRELOADED:
        importlib.import_module(module)


def _end_with_parent(name: str, redis_url: str) -> None:
    """Wait until `arena-worker` has gone, take both its RQ workers off RQ's list, and exit."""
    os.read(0, 1)
    threading.Timer(_UNREGISTER_WITHIN_S, os._exit, [0]).start()
    unregister(JOB_QUEUES, f"{name}-jobs", redis_url)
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
    _run(sys.argv[1])
