"""The program that a Python bot runs under: it loads the bot, and answers requests until their pipe ends."""

import atexit
import gc
import io
import json
import os
import random
import signal
import sys
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from sdk.authoring.file_journal import JOURNAL_VARIABLE, FileJournal
from sdk.authoring.loading import LoadError, PythonSource, forget_bot, load_bot
from sdk.authoring.reader import BadRequest
from sdk.authoring.responder import BotError, OutOfTime, Responder, bot_error
from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.transports.process.frames import (
    IMPORT_PATH_VARIABLE,
    INTERRUPT,
    KEYBOARD_VARIABLE,
    LOAD_AGAIN,
    LOAD_SEED_VARIABLE,
    PARAMS_VARIABLE,
    QUIET,
    REPORT_HEAD,
    REQUEST_HEAD,
    SEEDED,
    RunnerReport,
)

if TYPE_CHECKING:
    import asyncio

_LOADING = 0
_THREADS_GRACE_S = 1
_DEBUGGER_EVENTS = ("builtins.breakpoint", "pdb.Pdb")

if sys.platform == "win32":
    _INTERRUPT_SIGNAL = signal.SIGINT  # The only one that ends a sleep there.
else:
    _INTERRUPT_SIGNAL = signal.SIGUSR2


def main() -> None:
    kind, where, name, seats, requests, reports, interrupts = sys.argv[1:]
    sys.argv = [where]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(line_buffering=True, errors="backslashreplace")
    if import_path := os.environ.pop(IMPORT_PATH_VARIABLE, ""):
        sys.path[:] = import_path.split(os.pathsep)
    if journal := os.environ.get(JOURNAL_VARIABLE):
        FileJournal(Path(journal)).record_this_process()
    runner = BotRunner(_open(requests, "rb"), _open(reports, "wb"), _open(interrupts, "rb"))
    with suppress(OSError, OutOfTime):  # The parent has gone.
        runner.run(PythonSource(kind, where, name), int(seats))
    _leave_stuck_threads()


class BotRunner:
    """Runs the bot in the main thread, where a signal can interrupt it."""

    def __init__(self, requests: BinaryIO, reports: BinaryIO, interrupts: BinaryIO) -> None:
        self._requests, self._reports, self._interrupts = requests, reports, interrupts
        self._number: int | None = _LOADING
        """The request that the bot is working on."""
        self._late: int | None = None
        self._is_ending = False
        self._loop: asyncio.AbstractEventLoop | None = None

    def run(self, source: PythonSource, seats: int) -> None:
        if os.environ.get(KEYBOARD_VARIABLE):
            sys.addaudithook(self._on_audit)
        signal.signal(_INTERRUPT_SIGNAL, self._on_interrupt)
        threading.Thread(target=self._watch_interrupts, name="interrupts", daemon=True).start()
        if _hides_a_standard_module(source.folder):
            # With it come most of those that a bot may be named after, such as queue.
            import_module("asyncio")
        folder = source.folder  # Before the bot can change the current one.
        if load_seed := os.environ.pop(LOAD_SEED_VARIABLE, ""):
            random.seed(load_seed)
        try:
            responder = Responder(load_bot(source, os.environ.pop(PARAMS_VARIABLE, "")).bot, max_seats=seats)
        except LoadError as error:
            self._number = None
            self._report(_LOADING, RunnerReport.FAILED, _encoded(error))
            return
        self._number = None
        if responder.is_async:
            import_module("asyncio")  # Now, and not on the clock. A plain bot need not wait for it at all.
        gc.freeze()  # Were the collector to walk all that is loaded, the pause would be charged to the bot.
        self._report(_LOADING, RunnerReport.DONE)
        while len(head := self._next_head()) == REQUEST_HEAD.size:
            length, number, flags, seed = REQUEST_HEAD.unpack(head)
            request = self._requests.read(length)
            if flags & SEEDED:
                random.seed(int.from_bytes(seed))
            if flags & LOAD_AGAIN:
                forget_bot(source, folder)
                try:
                    loaded = load_bot(source, request.decode())
                except LoadError as error:
                    self._report(number, RunnerReport.FAILED, _encoded(error))
                    return
                responder = Responder(loaded.bot, max_seats=seats)
                report, body = RunnerReport.DONE, json.dumps(loaded.params).encode()
            elif flags & QUIET:
                with _quietly():
                    report, body = self._answer(responder, number, request)
            else:
                report, body = self._answer(responder, number, request)
            self._report(number, report, body)

    def _next_head(self) -> bytes:
        read = self._requests.read
        if self._loop:
            import asyncio

            if asyncio.all_tasks(self._loop):  # The bot's own tasks go on between requests.
                return self._loop.run_until_complete(asyncio.to_thread(read, REQUEST_HEAD.size))
        return read(REQUEST_HEAD.size)

    def _answer(self, responder: Responder, number: int, request: bytes) -> tuple[RunnerReport, bytes]:
        try:
            try:
                self._number = number
                if self._late == number:
                    raise OutOfTime
                reply = responder.respond(request)
                return RunnerReport.DONE, reply if isinstance(reply, bytes) else self._wait_for(reply)
            finally:
                self._number = None
        except OutOfTime as late:
            return RunnerReport.INTERRUPTED, _encoded(late.whereabouts(__file__))
        except BadRequest as error:
            return RunnerReport.FAILED, _encoded(error)
        except BaseException as error:
            blamed = error if isinstance(error, BotError) else bot_error(error, __file__)
            return RunnerReport.FAILED, _encoded(f"The bot raised an exception.\n{blamed}")

    def _wait_for(self, reply: Awaitable[bytes]) -> bytes:
        """Run an async bot. It keeps one loop, since its clients and locks belong to where they began."""
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        task = asyncio.ensure_future(reply, loop=self._loop)
        try:
            return self._loop.run_until_complete(task)
        except OutOfTime:
            if not task.cancel():
                raise
            self._loop.run_until_complete(asyncio.gather(task, return_exceptions=True))
            raise OutOfTime from None  # Its traceback would show only the loop, waiting.

    def _report(self, number: int, report: RunnerReport, body: bytes = b"") -> None:
        body = body[: MAX_REPLY_BYTES + 1]
        self._reports.write(REPORT_HEAD.pack(len(body), number, report) + body)
        self._reports.flush()

    def _watch_interrupts(self) -> None:
        # Unbuffered, since Python can't exit while a daemon thread holds a buffer's lock.
        while message := os.read(self._interrupts.fileno(), INTERRUPT.size):
            (self._late,) = INTERRUPT.unpack(message)
            _signal_main_thread()
        self._is_ending = True
        if self._number is not None:
            _signal_main_thread()

    def _on_interrupt(self, *_: object) -> None:
        if self._number is not None and (self._is_ending or self._late == self._number):
            raise OutOfTime

    def _on_audit(self, event: str, _: object) -> None:
        """Tell the parent when a debugger starts. A wrapped `breakpointhook` would stop in our code."""
        if event in _DEBUGGER_EVENTS and (sys.breakpointhook is not _carry_on) and self._number is not None:
            self._report(self._number, RunnerReport.DEBUGGING)


def _open(inherited: str, mode: str) -> BinaryIO:
    """Open a pipe that the parent passed on, and keep it from the bot's own children."""
    descriptor = int(inherited)
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.open_osfhandle(descriptor, os.O_RDONLY if mode == "rb" else os.O_WRONLY)
    os.set_inheritable(descriptor, False)
    return cast(BinaryIO, os.fdopen(descriptor, mode))


def _hides_a_standard_module(folder: Path) -> bool:
    return any(file.stem in sys.stdlib_module_names for file in folder.glob("*.py"))


def _encoded(text: object) -> bytes:
    """The end of a long traceback says the most."""
    return str(text).encode(errors="replace")[-MAX_REPLY_BYTES:]


def _signal_main_thread() -> None:
    if sys.platform == "win32":
        signal.raise_signal(_INTERRUPT_SIGNAL)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, _INTERRUPT_SIGNAL)


def _carry_on(*_: object, **__: object) -> None:
    """A breakpoint hook that doesn't stop."""


@contextmanager
def _quietly() -> Iterator[None]:
    """Run with no prints, and no stop at `breakpoint()`."""
    hook, sys.breakpointhook = sys.breakpointhook, _carry_on
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        sys.breakpointhook = hook


def _leave_stuck_threads() -> None:
    """Exit now if a thread of the bot's never ends. Python would wait for it, and run no exit hook."""
    threads = [each for each in threading.enumerate() if not each.daemon and each != threading.main_thread()]
    if not threads:
        return

    def leave() -> None:
        if any(thread.is_alive() for thread in threads):
            atexit._run_exitfuncs()
            os._exit(0)

    timer = threading.Timer(_THREADS_GRACE_S, leave)
    timer.daemon = True
    timer.start()
