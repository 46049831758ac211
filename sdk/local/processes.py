"""Child processes that never outlive the command that started them."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Collection
from multiprocessing.process import BaseProcess
from typing import Any

_GRACE_S = 3

# The one way that every platform has, and the only one that is safe once a bot has started threads.
_CONTEXT = multiprocessing.get_context("spawn")


def start(target: Callable[..., object], *args: Any) -> BaseProcess:
    child = _CONTEXT.Process(target=_run, args=(target, args))
    child.start()
    return child


def stop(children: Collection[BaseProcess], patience_s: float = 0) -> None:
    """End the children, after waiting so long for them to end by themselves."""
    deadline = time.monotonic() + patience_s
    for child in children:
        child.join(max(0, deadline - time.monotonic()))
        child.terminate()
    for child in children:
        child.join(_GRACE_S)
        child.kill()
        child.join()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run(target: Callable[..., object], args: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    target(*args)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
