"""Local games on several cores."""

import os
import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from itertools import count, islice
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import cast

from sdk.authoring.loading import LoadError
from sdk.local import processes
from sdk.local.entrants import Entrant
from sdk.local.runner import GameRunner, LocalGame, ScheduledGame
from sdk.referee.player import RefereeError

_AHEAD = 2
"""Games handed to each process, so that it never waits for its next."""


def play_in_pool(
    entrants: Sequence[Entrant], secret: str | None, schedule: Iterable[ScheduledGame], jobs: int
) -> Generator[LocalGame, None, None]:
    """The games in the fixtures' order, whichever ends first. Close it to stop early."""
    waiting = enumerate(schedule)
    ended: dict[int, LocalGame] = {}
    in_hand: dict[Connection, int] = {}
    children = []

    def hand_out(pipe: Connection) -> None:
        for numbered in islice(waiting, 1):
            in_hand[pipe] += 1
            with suppress(OSError):  # If the process has ended, reading from it will say why.
                pipe.send(numbered)

    # Sets of strings then have the same order in every child, so a bot that walks one repeats itself.
    os.environ.setdefault("PYTHONHASHSEED", "0")
    try:
        for _ in range(jobs):
            ours, theirs = Pipe()
            children.append(processes.start(_work, theirs, entrants, secret))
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
        processes.stop(children)


def _receive(pipe: Connection) -> tuple[int, LocalGame]:
    try:
        message: tuple[int, LocalGame] | Exception = pipe.recv()
    except (EOFError, OSError):
        raise RefereeError("A bot's process died. Did it run out of memory, or call os._exit()?") from None
    if isinstance(message, Exception):
        raise message
    return message


def _work(pipe: Connection, entrants: Sequence[Entrant], secret: str | None) -> None:
    sys.stdout = sys.stderr  # What bots print must not get into the results.
    with suppress(EOFError, ConnectionError):
        try:
            with GameRunner({entrant.label: entrant for entrant in entrants}, secret) as table:
                while True:
                    number, scheduled = pipe.recv()
                    pipe.send((number, table.play(scheduled)))
        except (LoadError, RefereeError) as error:
            pipe.send(error)
            while True:
                pipe.recv()  # Ending with games unread would reset the pipe, and lose the error.
