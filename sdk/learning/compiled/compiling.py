"""The two decorators that compile a function, and the notice that compiling has begun."""

import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

import engine
from sdk.bots.judging import situation, tracking

F = TypeVar("F", bound=Callable[..., Any])

# Nothing here allocates or divides by zero. Without numba's runtime, a view of an array needs no counting.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = [
    *sorted(Path(__file__).parent.glob("*.py")),
    *sorted(Path(engine.__file__).parent.glob("*.py")),
    Path(situation.__file__),
    Path(tracking.__file__),
]
_VERSION = sha256(b"".join(file.read_bytes() for file in _SOURCES)).hexdigest()[:12]


def compiled(function: F) -> F:
    """Let compiled code call this function."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: F) -> F:
    """Compile this function at its first call from Python, and keep the result on disk."""
    # numba would notice a change only in the function's own file. The name is part of the cache's key.
    function.__qualname__ += f"_{_VERSION}"
    return cast(F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


class _CompilingNotice(event.Listener):
    """Says once why the program has paused. numba calls it only for what its cache lacks."""

    is_told = False

    def on_start(self, started: event.Event) -> None:
        if not self.is_told and started.data["dispatcher"].py_func.__qualname__.endswith(_VERSION):
            self.is_told = True
            print("Compiling the batched engine. Later runs will skip this.", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        """Say nothing."""


event.register("numba:compile", _CompilingNotice())  # type: ignore[no-untyped-call]
