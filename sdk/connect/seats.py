"""A connected bot's processes: one for each seat, since the arena's clock runs while a request waits."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from engine import Game
from sdk.authoring.loading import LoadError
from sdk.connect.code import BotCode
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS, Fault
from sdk.referee.check import CHECK_GAME_ID, WAKE_UP_MS
from sdk.referee.game import ask_seat
from sdk.referee.player import Answer, RefereeError
from sdk.referee.seat import GameSetup, Seat
from sdk.transports.clock import BotClock
from sdk.transports.process.bot_process import BotProcess
from sdk.transports.process.child import BotStreams
from sdk.transports.process.launch import Launch

_NO_PROCESS = "The bot's process has ended, and its files no longer hold this version's code."


class SeatProcesses:
    """Use it in `async with`. A game stays with one process, which only runs the code as it was built."""

    def __init__(
        self, code: BotCode, launch: Launch, streams: BotStreams, seats: int, on_outdated: Callable[[], None]
    ) -> None:
        """`on_outdated` is called if a process has ended, and the files no longer hold its code."""
        self._code, self._on_outdated = code, on_outdated
        self._clock = BotClock()
        self._processes = [BotProcess(launch, self._clock, streams) for _ in range(seats)]
        self._games: dict[str, BotProcess] = {}
        """Each game's process, the game that was asked about last at the end."""
        self._requests: Counter[BotProcess] = Counter()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._code.working():
            await asyncio.gather(*(process.close() for process in self._processes))
        self._clock.close()

    @property
    def is_playing(self) -> bool:
        return bool(self._games)

    async def start(self) -> Answer:
        """Start each process, and try it on one decision so that no game waits for it to load.

        Gives the first one's answer. Raises LoadError.
        """
        first, *others = self._processes
        with self._code.working():
            await first.start()  # Alone, so that a mistake in the bot is reported once.
            answer = await _try_decision(first)
            if answer.fault is Fault.UNREACHABLE:
                raise LoadError(answer.detail)
            await asyncio.gather(*map(_start if answer.fault else _try_decision, others))
        return answer

    async def ask(self, game: str, request: bytes, limit_ms: float) -> Answer:
        process = self._process_for(game)
        if process.pid is None and self._code.edited_file():
            self._on_outdated()
            living = [other for other in self._processes if other.pid]
            if not living:
                return Answer(b"", 0, Fault.UNREACHABLE, _NO_PROCESS)
            process = min(living, key=self._requests.__getitem__)
            if game in self._games:
                self._games[game] = process
        self._requests[process] += 1
        try:
            with self._code.working():
                return await process.ask(request, limit_ms)
        except RefereeError as trouble:
            return Answer(b"", 0, Fault.UNREACHABLE, str(trouble))
        finally:
            self._requests[process] -= 1

    async def restart_ended(self) -> None:
        """Start the processes that have ended, now rather than on the clock of their next request."""
        ended = [process for process in self._processes if process.pid is None]
        if ended and not self._code.edited_file():
            with self._code.working():
                await asyncio.gather(*map(_start, ended))

    def end_game(self, game: str) -> None:
        self._games.pop(game, None)

    def _process_for(self, game: str) -> BotProcess:
        process = self._games.pop(game, None)
        if process is None:
            taken = set(self._games.values())
            process = min(self._processes, key=lambda one: (one in taken, self._requests[one]))
            if game.partition("-")[0] == CHECK_GAME_ID:
                return process
            if process in taken:  # The end of a game was lost on the way: most likely of the quietest.
                process = self._games.pop(next(iter(self._games)))
        self._games[game] = process
        return process


async def _start(process: BotProcess) -> None:
    with suppress(LoadError, RefereeError):  # Its next request will have this fault.
        await process.start()


async def _try_decision(process: BotProcess) -> Answer:
    game = Game(2, 0)
    setup = GameSetup(CHECK_GAME_ID, seed="", reserve_ms=WAKE_UP_MS - DEFAULT_TIMEOUT_MS)
    _, answer, _ = await ask_seat(
        process.player(), Seat(setup, game, game.seat), game.legal_actions, WAKE_UP_MS
    )
    return answer
