"""One life of a bot's process, from its start to its end, in either framing."""

import asyncio
import math
import re
import subprocess
from abc import ABC, abstractmethod
from typing import Any

import msgspec

from sdk.authoring.loading import LoadError
from sdk.authoring.params import environment_of
from sdk.authoring.responder import inert
from sdk.protocol.replies import MAX_REPLY_BYTES
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer
from sdk.transports.clock import BotClock
from sdk.transports.process import frames
from sdk.transports.process.child import BotStreams, ChildProcess
from sdk.transports.process.frames import INTERRUPT, REPORT_HEAD, REQUEST_HEAD, RunnerReport
from sdk.transports.process.launch import Launch
from sdk.transports.process.pipes import DirectWait
from sdk.transports.process.stopwatch import ChargingStopwatch, Stopwatch

INTERRUPT_GRACE_S = 0.5
MAX_DETAIL_CHARS = 8000
MAX_STRAY_BYTES = 1024 * 1024
"""What a program may write on its standard output between two replies."""

_LOOK_EVERY_S = 0.005


class RunningBot(ABC):
    """Takes one request at a time. Once it `is_spent`, the next needs a new process."""

    exit_grace_s: float
    """How long it may take to end by itself, once its input is closed."""
    _replies: DirectWait

    def __init__(self, launch: Launch, clock: BotClock, streams: BotStreams, is_charged: bool) -> None:
        self.child = ChildProcess(launch, streams)
        self.child.on_end, self.child.on_output = self._on_end, self._count_output
        self._output_bytes = 0
        self.is_spent = False
        self.timed_s = 0.0
        """All the time that it has taken, for loading and being interrupted too."""
        self._launch, self._streams = launch, streams
        self._stopwatch = ChargingStopwatch(clock, self.child) if is_charged else Stopwatch(clock)
        self._loop = asyncio.get_running_loop()
        self._is_busy = False
        self._answer = Answer(b"", 0)
        self._waiter: asyncio.Future[None] | None = None
        self._is_debugged = False
        self._killed_for: tuple[Fault, str] | None = None

    @property
    def is_free(self) -> bool:
        return not (self._is_busy or self.is_spent)

    @abstractmethod
    async def start(self) -> None:
        """Raises LoadError, or OSError for trouble of our own."""

    async def ask(
        self, request: bytes, limit_ms: float, seed: int | None, is_quiet: bool, may_block_s: float
    ) -> Answer:
        """Raises LoadError if a program turns out never to have loaded."""
        self._is_busy, self._is_debugged, self._output_bytes = True, False, 0
        if self.child.ended.is_set():
            self._on_end()
            return self._answer
        try:
            self._stopwatch.start()  # First, since on a busy machine the bot may run before we go on.
            await self._send(request, seed, is_quiet)
            self._replies.read_within(may_block_s)
            seconds = await self._wait(limit_ms / 1000)
        except asyncio.CancelledError:
            self._interrupt()
            raise
        if self._is_busy:
            self._answer = await self._give_up(f"No reply came within {limit_ms:.0f} ms.")
        self._answer.ms = seconds * 1000
        return self._answer

    async def drop_abandoned_request(self) -> None:
        """Deal with a request whose caller was cancelled, so that it can't delay or answer the next."""
        if self._is_busy:
            self._is_debugged = False
            self._stopwatch.start()
            await self._wait(INTERRUPT_GRACE_S)
            self.is_spent |= self._is_busy

    def kill(self, fault: Fault, detail: str) -> None:
        self._killed_for = self._killed_for or (fault, detail)
        self.child.kill()

    async def end(self) -> None:
        if self.is_spent or self._killed_for:
            await self.child.end()
        else:
            await self.child.end(INTERRUPT_GRACE_S * 2 if self._is_busy else self.exit_grace_s)

    @abstractmethod
    async def _send(self, request: bytes, seed: int | None, is_quiet: bool) -> None: ...

    @abstractmethod
    def _interrupt(self) -> None:
        """Ask the bot to give up its request, if it can be asked."""

    @abstractmethod
    async def _give_up(self, complaint: str) -> Answer:
        """Stop a late bot, and say what is known of why it was late."""

    async def _wait(self, limit_s: float) -> float:
        """Wait until the request is settled or the stopwatch passes the limit, and give its last reading.

        A debugger stops the stopwatch, and lifts the limit.
        """
        while self._is_busy and not self._is_debugged and self._stopwatch.elapsed_s() < limit_s:
            await self._sleep_until(limit_s)
        seconds = self._stopwatch.stop()
        self.timed_s += seconds
        while self._is_busy and self._is_debugged:
            await self._sleep_until(math.inf)
        return seconds

    async def _sleep_until(self, elapsed_s: float) -> None:
        """Sleep until the stopwatch shows this, or until there is another reason to look."""
        self._waiter = self._loop.create_future()
        with self._stopwatch.alarm(elapsed_s, self._wake):
            await self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _settle(self, body: bytes, fault: Fault | None = None, detail: str = "") -> None:
        if self._is_busy:
            self._is_busy, self._answer = False, Answer(body, 0, fault, detail)
            self._wake()

    def _count_output(self, size: int) -> None:
        self._output_bytes += size
        if self._output_bytes > (most_mb := self._launch.output_mb) * 1024 * 1024:
            self.kill(
                Fault.BAD_STATUS, f"The bot passed the limit of {most_mb:g} MB of output for a decision."
            )

    def _on_end(self) -> None:
        """A process that ends between requests has its fault at the next, or it could restart for free."""
        if self._is_busy:
            self.is_spent = True
            self._settle(b"", *(self._killed_for or (Fault.BAD_STATUS, self._describe_crash())))

    def _describe_crash(self) -> str:
        return f"The bot's process {self.child.how_it_ended()}."


class RunningPython(RunningBot):
    """A Python bot under the SDK's runner. It is no more trusted than a program, since the bot shares it."""

    exit_grace_s = 10

    async def start(self) -> None:
        self._number, self._received, self._is_busy = 0, b"", True
        self._requests, self._interrupts = self.child.writer(), self.child.writer()
        reports, has_keyboard = self.child.reader(self._receive), self._streams.has_keyboard
        self.child.start(
            self._launch.argv,
            stdin=None if has_keyboard else subprocess.DEVNULL,
            pipes=(self._requests.child_end, reports.child_end, self._interrupts.child_end),
            env={
                frames.KEYBOARD_VARIABLE: "1" if has_keyboard else "",
                frames.PARAMS_VARIABLE: self._launch.params,
            },
        )
        self._replies = self.child.direct_wait(reports)
        await self._wait_until_loaded()

    async def load_again(self, query: str) -> bytes:
        """Run the bot's code again with these parameters, and give them all as JSON. Raises LoadError."""
        self._is_busy, self._output_bytes = True, 0
        self._write(query.encode(), frames.LOAD_AGAIN)
        await self._wait_until_loaded()
        return self._answer.body

    async def _wait_until_loaded(self) -> None:
        self._stopwatch.start()
        await self._wait(self._launch.load_timeout_s)
        if self._is_busy:
            raise LoadError(f"The bot was still loading after {self._launch.load_timeout_s:g} s.")
        if self._answer.fault:
            raise LoadError(self._answer.detail)

    async def _send(self, request: bytes, seed: int | None, is_quiet: bool) -> None:
        self._write(request, (seed is not None) * frames.SEEDED | is_quiet * frames.QUIET, seed or 0)

    def _write(self, body: bytes, flags: int, seed: int = 0) -> None:
        self._number += 1
        self._requests.write(REQUEST_HEAD.pack(len(body), self._number, flags, seed.to_bytes(16)) + body)

    def _interrupt(self) -> None:
        self._interrupts.write(INTERRUPT.pack(self._number))

    async def _give_up(self, complaint: str) -> Answer:
        self._stopwatch.start()
        self._interrupt()
        await self._wait(INTERRUPT_GRACE_S)
        if self._is_busy:
            self.is_spent = True
            complaint += (
                " The bot could not be interrupted, so its process is started again."
                " Does it catch everything, with a bare `except:`, or wait in a library?"
            )
        elif self._answer.fault is Fault.TIMEOUT and self._answer.detail:
            complaint += f" It was here:\n{self._answer.detail}"
        return Answer(b"", 0, Fault.TIMEOUT, complaint)

    def _receive(self, data: bytes) -> None:
        data = self._received + data
        while len(data) >= REPORT_HEAD.size and not self._killed_for:
            length, number, report = REPORT_HEAD.unpack_from(data)
            end = REPORT_HEAD.size + length
            if length > MAX_REPLY_BYTES + 1 or number != self._number or not self._is_busy:
                self.kill(Fault.BAD_REPLY, "The bot wrote to the pipe that its runner answers on.")
            elif len(data) >= end:
                self._read_report(report, data[REPORT_HEAD.size : end])
                data = data[end:]
            else:
                break
        self._received = b"" if self._killed_for else data

    def _read_report(self, report: int, body: bytes) -> None:
        if report == RunnerReport.DONE:
            self._settle(body)
        elif report == RunnerReport.DEBUGGING and self._streams.has_keyboard:
            self._is_debugged = True
            self._wake()
        else:
            fault = Fault.TIMEOUT if report == RunnerReport.INTERRUPTED else Fault.BAD_STATUS
            self._settle(b"", fault, inert(body.decode(errors="replace"))[-MAX_DETAIL_CHARS:])

    def _describe_crash(self) -> str:
        return f"The bot's process {self.child.how_it_ended()}{'' if self._number else ' as it was loaded'}."


class _TopKeys(msgspec.Struct):
    """As much of a request or a reply as tells what it is."""

    type: Any = None
    action: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


_OBJECT_LINE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(\{.*)\n", re.MULTILINE)
_top_keys = msgspec.json.Decoder(_TopKeys).decode


def _is_reply(line: bytes) -> bool:
    """Whether a line is meant as a reply. A broken one counts, so that the referee can say what is wrong."""
    try:
        return b'"action"' in line and bool(_top_keys(line).action)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return True


class RunningProgram(RunningBot):
    """A program that reads a line of JSON and writes one. Its other lines go to its log."""

    exit_grace_s = 2

    async def start(self) -> None:
        self._is_loaded = False
        self._is_game_over = False
        self._unfinished_line = self._last_stray = b""
        self._stray_bytes = 0
        self._requests, replies = self.child.writer(), self.child.reader(self._receive)
        env = environment_of(self._launch.params)
        self.child.start(self._launch.argv, stdin=self._requests.child_end, stdout=replies.child_end, env=env)
        self._replies = self.child.direct_wait(replies)

    async def _send(self, request: bytes, seed: int | None, is_quiet: bool) -> None:
        self._is_game_over = _top_keys(request).type == "game_over"
        self._log_stray(self._unfinished_line)
        self._unfinished_line = self._last_stray = b""
        self._requests.write(request.replace(b"\n", b" ").replace(b"\r", b" ") + b"\n")
        if not self._is_loaded:
            await self._wait_until_loaded()

    async def _wait_until_loaded(self) -> None:
        """A program doesn't say when it is ready, so its clock starts when it reads its first request."""
        while self._is_busy and not self._requests.is_read():
            if (elapsed_s := self._stopwatch.elapsed_s()) > self._launch.load_timeout_s:
                raise LoadError(
                    f"The program did not read its first request within {self._launch.load_timeout_s:g} s."
                    " It must read lines from its standard input. If it is a server, give its URL instead."
                )
            await self._sleep_until(elapsed_s + _LOOK_EVERY_S)
        self.timed_s += self._stopwatch.stop()
        self._stopwatch.start()
        self._is_loaded = True

    def _interrupt(self) -> None:
        """A program can only be killed."""

    async def _give_up(self, complaint: str) -> Answer:
        self.is_spent = True
        if self._unfinished_line.strip():
            return Answer(
                self._unfinished_line, 0, Fault.TIMEOUT, f"{complaint} End the line with a newline."
            )
        if self._last_stray:
            advice = (
                'What it wrote on standard output is no reply: that is one line, like {"action": "roll"}.'
                " Debugging prints belong on standard error."
            )
            return Answer(self._last_stray, 0, Fault.BAD_REPLY, f"{complaint} {advice}")
        advice = "If the program did write one, it must flush its standard output after each line."
        return Answer(b"", 0, Fault.TIMEOUT, f"{complaint} {advice}")

    def _receive(self, data: bytes) -> None:
        if self._killed_for:
            return
        lines, newline, self._unfinished_line = (self._unfinished_line + data).rpartition(b"\n")
        lines += newline
        replies = (line for line in _OBJECT_LINE.finditer(lines) if self._is_game_over or _is_reply(line[1]))
        if self._is_busy and (reply := next(replies, None)):
            self._log_stray(lines[: reply.start()])
            self._settle(reply[1].rstrip())
            lines, self._stray_bytes = lines[reply.end() :], 0
        self._log_stray(lines)
        if len(self._unfinished_line) > MAX_REPLY_BYTES + len(b"\r"):
            self.kill(Fault.BAD_REPLY, f"The program wrote a line of over {MAX_REPLY_BYTES // 1024} KiB.")
        elif self._stray_bytes > MAX_STRAY_BYTES:
            self.kill(
                Fault.BAD_REPLY, f"The program wrote over {MAX_STRAY_BYTES >> 20} MiB that was no reply."
            )

    def _log_stray(self, lines: bytes) -> None:
        if lines:
            self._stray_bytes += len(lines)
            self._last_stray = lines.rstrip().rpartition(b"\n")[2] or self._last_stray
            self.child.log(lines)

    def _describe_crash(self) -> str:
        advice = "" if self.child.status else " It must go on reading requests until its input ends."
        return f"The program {self.child.how_it_ended()}.{advice}"
