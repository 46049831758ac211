"""Plays local games on several cores."""

import asyncio
import gc
import sys
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from itertools import count, islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import cast

from sdk.authoring.loading import LoadError
from sdk.local import processes
from sdk.local.runner import GameRunner, LocalBot, LocalGame, ScheduledGame
from sdk.referee.player import RefereeError
from sdk.transports.process.child import BotStreams
from sdk.transports.process.running import RunningPython

_AHEAD = 2
"""Games handed to each process, so that it never waits for its next."""
_CLOSING_S = RunningPython.exit_grace_s + 2


def play_in_pool(
    bots: dict[str, LocalBot], secret: str | None, schedule: Iterable[ScheduledGame], jobs: int
) -> Generator[LocalGame, None, None]:
    """Yield the games in the schedule's order, whichever ends first. Close it to stop early."""
    waiting = enumerate(schedule)
    ended: dict[int, LocalGame] = {}
    in_hand: dict[Connection, int] = {}
    children = []

    def hand_out(pipe: Connection) -> None:
        for numbered in islice(waiting, 1):
            in_hand[pipe] += 1
            with suppress(OSError):  # If the process has ended, reading from it will say why.
                pipe.send(numbered)

    try:
        for _ in range(jobs):
            ours, theirs = Pipe()
            children.append(processes.start(_work, theirs, bots, secret))
            theirs.close()
            in_hand[ours] = 0
        for pipe in list(in_hand) * _AHEAD:
            hand_out(pipe)
        for number in count():
            while number not in ended:
                if not (busy := [pipe for pipe, games in in_hand.items() if games]):
                    return
                for pipe in cast(list[Connection], wait(busy)):
                    ended.update([_receive(pipe)])
                    in_hand[pipe] -= 1
                    hand_out(pipe)
            yield ended.pop(number)
    finally:
        for pipe in in_hand:
            pipe.close()
        processes.stop(children, patience_s=_CLOSING_S)


def _receive(pipe: Connection) -> tuple[int, LocalGame]:
    try:
        message: tuple[int, LocalGame] | Exception = pipe.recv()
    except (EOFError, OSError):
        raise RefereeError("A process that plays games was killed. Is the machine out of memory?") from None
    if isinstance(message, Exception):
        raise message
    return message


def _work(pipe: Connection, bots: dict[str, LocalBot], secret: str | None) -> None:
    """Play the games that come through the pipe. When it closes, stop at once, and let the bots end."""
    runner = GameRunner(bots, BotStreams(sys.stderr), secret, _fastest_loop())
    games: SimpleQueue[tuple[int, ScheduledGame] | None] = SimpleQueue()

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
                for number, scheduled in iter(games.get, None):
                    pipe.send((number, runner.play(scheduled)))
        except (LoadError, RefereeError) as error:
            pipe.send(error)
            receiver.join()  # Ending with games unread would reset the pipe, and lose the error.


def _fastest_loop() -> asyncio.AbstractEventLoop:
    """Make uvloop's loop where there is one, since every decision takes a turn of the loop."""
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
