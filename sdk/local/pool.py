"""Plays local games on several cores."""

import asyncio
import gc
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Self, cast

from sdk.authoring.loading import LoadError
from sdk.local import processes
from sdk.local.runner import GameRunner, LocalBot, LocalGame, ScheduledGame
from sdk.referee.player import RefereeError
from sdk.transports.process.child import BotStreams
from sdk.transports.process.running import RunningPython

_AHEAD = 2
"""Batches handed to each process, so that it never waits for its next."""
_CLOSING_S = RunningPython.exit_grace_s + 2


class GamePool:
    """Processes that play games among the same bots, each with its own copies of them. Use it in `with`."""

    def __init__(self, bots: dict[str, LocalBot], secret: str | None, jobs: int) -> None:
        self._bots, self._secret, self._jobs = bots, secret, jobs
        self._children: list[processes.PythonChild] = []
        self._in_hand: dict[Connection, int] = {}

    def __enter__(self) -> Self:
        try:
            for _ in range(self._jobs):
                ours, theirs = Pipe()
                self._in_hand[ours] = 0
                with theirs:
                    self._children.append(processes.start(_work, theirs, self._bots, self._secret))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in self._in_hand:
            pipe.close()
        processes.wait_for(self._children, _CLOSING_S)
        processes.stop(self._children)

    def play(self, batches: Iterable[list[ScheduledGame]]) -> Iterator[list[LocalGame]]:
        """Play each batch in one process, and yield them in their order, whichever ends first.

        Take them all before calling this again.
        """
        waiting, in_hand = enumerate(batches), self._in_hand
        ended: dict[int, list[LocalGame]] = {}

        def hand_out(pipe: Connection) -> None:
            for numbered in islice(waiting, 1):
                in_hand[pipe] += 1
                with suppress(OSError):  # If the process has ended, reading from it will say why.
                    pipe.send(numbered)

        for pipe in list(in_hand) * _AHEAD:
            hand_out(pipe)
        for number in count():
            while number not in ended:
                if not (busy := [pipe for pipe, held in in_hand.items() if held]):
                    return
                for pipe in cast(list[Connection], wait(busy)):
                    ended.update([_receive(pipe)])
                    in_hand[pipe] -= 1
                    hand_out(pipe)
            yield ended.pop(number)


def play_in_pool(
    bots: dict[str, LocalBot], secret: str | None, schedule: Iterable[ScheduledGame], jobs: int
) -> Generator[LocalGame, None, None]:
    """Yield the games in the schedule's order. Close it to stop early."""
    with GamePool(bots, secret, jobs) as pool:
        for [played] in pool.play([scheduled] for scheduled in schedule):
            yield played


def _receive(pipe: Connection) -> tuple[int, list[LocalGame]]:
    try:
        message: tuple[int, list[LocalGame]] | Exception = pipe.recv()
    except (EOFError, OSError):
        raise RefereeError("A process that plays games was killed. Is the machine out of memory?") from None
    if isinstance(message, Exception):
        raise message
    return message


def _work(pipe: Connection, bots: dict[str, LocalBot], secret: str | None) -> None:
    """Play the games that come through the pipe. When it closes, stop at once, and let the bots end."""
    runner = GameRunner(bots, BotStreams(sys.stderr), secret, _fastest_loop())
    games: SimpleQueue[tuple[int, list[ScheduledGame]] | None] = SimpleQueue()

    def receive_games() -> None:
        with suppress(EOFError, OSError):
            while True:
                games.put(pipe.recv())
        runner.stop()
        games.put(None)

    gc.freeze()  # What is loaded by now stays, so the collector need not walk it.
    receiver = threading.Thread(target=receive_games, daemon=True)
    receiver.start()
    with suppress(asyncio.CancelledError, ConnectionError):
        try:
            with runner:
                for number, batch in iter(games.get, None):
                    pipe.send((number, list(map(runner.play, batch))))
        except (LoadError, RefereeError) as error:
            pipe.send(error)
            receiver.join()  # Ending with games unread would reset the pipe, and lose the error.


def _fastest_loop() -> asyncio.AbstractEventLoop:
    """Make uvloop's loop where there is one, since every decision takes a turn of the loop."""
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
