"""Runs a bot as a child process, and starts it again when it has to be killed."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from typing import Self

from sdk.authoring.loading import LoadError
from sdk.authoring.params import Value
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer
from sdk.transports.clock import BotClock
from sdk.transports.process.child import BotStreams, ChildProcess, our_own_trouble
from sdk.transports.process.launch import BUILD_TIMEOUT_S, Launch
from sdk.transports.process.running import RunningBot, RunningProgram, RunningPython
from sdk.transports.process.usage import IS_MEASURABLE

RETRY_LOAD_AFTER_S = 2.0
"""A bot that failed to load has that fault for this long, without a new process for every request."""

CAPTURED = BotStreams()


class BotProcess:
    """A bot that answers one request at a time, for any number of seats.

    A request's clock starts when it is handed over, so loading and waiting behind another are not charged.
    Use it in `async with`, or call `close`. Our own trouble, such as too many open files, is a RefereeError.
    """

    def __init__(
        self,
        launch: Launch,
        clock: BotClock,
        streams: BotStreams = CAPTURED,
        on_work: Callable[[float, float], None] | None = None,
        may_block_s: Callable[[], float] = lambda: 0,
        is_charged: bool = False,
    ) -> None:
        """`on_work` hears of each span of `time.time()` in which the bot loaded, answered or ended.

        Nothing here blocks the loop, unless `may_block_s` says that it has nothing else to do for so long.
        A bot that `is_charged` is timed by a `ChargingStopwatch`, where the system allows.
        """
        self._may_block_s, self._is_charged = may_block_s, is_charged and IS_MEASURABLE
        self.launch = launch
        """How it is next started."""
        self._clock, self._streams, self._on_work = clock, streams, on_work
        self._turn = asyncio.Lock()
        self._running: RunningBot | None = None
        self._load_failure, self._retry_load_at = "", 0.0
        self._is_closed = False
        self._earlier_timed_s = self._earlier_cpu_s = 0.0

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def child(self) -> ChildProcess | None:
        """The running process, which changes with each restart."""
        return self._running.child if self._running and not self._running.child.ended.is_set() else None

    @property
    def pid(self) -> int | None:
        return child.pid if (child := self.child) else None

    @property
    def timed_s(self) -> float:
        """The time that its loading and its requests have taken, over all its restarts."""
        return self._earlier_timed_s + (self._running.timed_s if self._running else 0)

    @property
    def cpu_s(self) -> float:
        """The CPU time that it has used over all its restarts, between requests too, if that is known."""
        return self._earlier_cpu_s + (self._running.child.usage.cpu_s() if self._running else 0)

    def printed(self) -> str:
        """The end of its captured output, as a paragraph. The faults that `ask` gives have it already."""
        return self._running.child.printed() if self._running else ""

    def player(self, seeds: Iterator[int] | None = None) -> "ProcessPlayer":
        """A player for one seat. `seeds` are those of `random_seeds`."""
        return ProcessPlayer(self, seeds)

    async def start(self) -> None:
        """Start the bot now, and not at its first request. Raises LoadError."""
        async with self._turn:
            await self._ready()

    async def ask(
        self, request: bytes, limit_ms: float, seed: int | None = None, is_quiet: bool = False
    ) -> Answer:
        """Hand over one request. A Python bot's `random` gets the `seed`, and its prints can be silenced."""
        async with self._turn:
            started = time.time()
            try:
                running = self._running if self._running and self._running.is_free else await self._ready()
                answer = await running.ask(request, limit_ms, seed, is_quiet, self._may_block_s())
                answer.printed = running.child.printed
                if answer.fault:
                    answer.detail += self.printed()
                    await self._end_if_spent()
            except LoadError as error:
                if self._running:
                    error = await self._fail_to_load(error)
                answer = Answer(b"", 0, Fault.UNREACHABLE, str(error), is_final=True)
            if self._on_work:
                self._on_work(started, time.time())
            return answer

    def kill(self, detail: str, fault: Fault = Fault.BAD_STATUS) -> None:
        """Kill the process, as for passing a limit. Its present request, or else its next, has this fault."""
        if self._running:
            self._running.kill(fault, detail)

    async def restart(self, launch: Launch | None = None) -> None:
        """After the requests that are waiting, end the process and start a new one. Raises LoadError."""
        async with self.stopped(launch):
            pass
        await self.start()

    async def change_params(self, query: str) -> dict[str, Value] | None:
        """Load the bot anew with other parameters, and give all of a Python bot's. Raises LoadError.

        A Python bot keeps its process and its libraries, which would take far longer to start than a game.
        """
        launch = replace(self.launch, params=query)
        if launch.framing != "runner":
            await self.restart(launch)
            return None
        async with self._turn:
            if self._running and self._running.child.ended.is_set():
                await self._end()
            self.launch = launch
            running = await self._ready()
            assert isinstance(running, RunningPython)
            try:
                params: dict[str, Value] = json.loads(await running.load_again(query))
            except LoadError as error:
                raise await self._fail_to_load(error) from None
            except ValueError:
                raise LoadError("The bot's PARAMS are over 64 KiB. Keep its data elsewhere.") from None
            return params

    @asynccontextmanager
    async def stopped(self, launch: Launch | None = None) -> AsyncIterator[None]:
        """End the process, and keep new requests waiting until `with` is left, as during a build."""
        async with self._turn:
            await self._end()
            self.launch, self._retry_load_at = launch or self.launch, 0.0
            yield

    async def close(self) -> None:
        """Let the process end by itself, so that its exit hooks run, and then kill whatever is left."""
        self._is_closed = True
        await self._end()

    async def _ready(self) -> RunningBot:
        if self._running:
            await self._running.drop_abandoned_request()
            await self._end_if_spent()
        return self._running or await self._start()

    async def _start(self) -> RunningBot:
        if self._is_closed:
            raise LoadError("The bot has been stopped.")
        if time.monotonic() < self._retry_load_at:
            raise LoadError(self._load_failure)
        kind = RunningPython if self.launch.framing == "runner" else RunningProgram
        running = self._running = kind(self.launch, self._clock, self._streams, self._is_charged)
        started = time.time()
        try:
            await running.start()
        except LoadError as error:
            raise await self._fail_to_load(error) from None
        except BaseException as error:
            await self._end()
            raise our_own_trouble(error) if isinstance(error, OSError) else error from None
        finally:
            if self._on_work:
                self._on_work(started, time.time())
        return running

    async def _fail_to_load(self, error: LoadError) -> LoadError:
        self._load_failure = f"{error}{self.printed()}"
        await self._end()
        self._retry_load_at = time.monotonic() + RETRY_LOAD_AFTER_S
        return LoadError(self._load_failure)

    async def _end_if_spent(self) -> None:
        if self._running and self._running.is_spent:
            await self._end()

    async def _end(self) -> None:
        if running := self._running:
            started = time.time()
            try:
                await running.end()
            finally:
                running.is_spent = True
            if self._running is running:
                self._earlier_timed_s, self._earlier_cpu_s = self.timed_s, self.cpu_s
                self._running = None
            if self._on_work:
                self._on_work(started, time.time())


class ProcessPlayer:
    """One seat of one game, at a `BotProcess`."""

    def __init__(self, process: BotProcess, seeds: Iterator[int] | None) -> None:
        self._process, self._seeds = process, seeds
        self._is_quiet = False

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Inside `with`, a Python bot prints nothing, and doesn't stop at `breakpoint()`."""
        self._is_quiet = True
        try:
            yield
        finally:
            self._is_quiet = False

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        seed = next(self._seeds) if self._seeds else None
        return await self._process.ask(request, limit_ms, seed, self._is_quiet)


async def build_bot(
    launch: Launch, streams: BotStreams = CAPTURED, timeout_s: float = BUILD_TIMEOUT_S
) -> None:
    """Run the bot's build command, if it has one. Raises LoadError."""
    if not launch.build:
        return
    child = ChildProcess(launch, streams)
    try:
        child.start(launch.build)
        with suppress(TimeoutError):
            await asyncio.wait_for(child.ended.wait(), timeout_s)
        is_late = not child.ended.is_set()
    except OSError as error:
        raise our_own_trouble(error) from None
    finally:
        await child.end()
    if is_late or child.status:
        how = f"took over {timeout_s:g} s" if is_late else child.how_it_ended()
        raise LoadError(f"The bot's build command {how}.{child.printed()}")
