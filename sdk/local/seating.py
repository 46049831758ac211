"""Schedules local games: which bot has which seat, and on which deal."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, cycle, permutations

from sdk.local.runner import ScheduledGame
from sdk.referee.seat import GameSetup


def new_setup(seed: int | str | None, timeout_ms: int, reserve_ms: int) -> GameSetup:
    """Set up a run of games. Bots keep state by game id, so the id is new even where the seed is not."""
    seed = secrets.token_hex(4) if seed is None else seed
    return GameSetup(f"local-{secrets.token_hex(6)}", str(seed), timeout_ms=timeout_ms, reserve_ms=reserve_ms)


def rotations(run: GameSetup, players: int, wants_replays: bool = False) -> Iterator[ScheduledGame]:
    """Schedule a new deal each game. Everyone has every seat in turn, and then the neighbours change."""
    circles = [(0, *others) for others in permutations(range(1, players))]
    orders = [circle[shift:] + circle[:shift] for circle in circles for shift in range(players)]
    for number, order in enumerate(cycle(orders), start=1):
        yield ScheduledGame(_setup(run, number, deal=number), order, wants_replays)


def swapped_pairs(run: GameSetup) -> Iterator[ScheduledGame]:
    """Schedule each deal twice, so that both bots play it from both seats."""
    for deal in count(1):
        yield ScheduledGame(_setup(run, 2 * deal - 1, deal), (0, 1))
        yield ScheduledGame(_setup(run, 2 * deal, deal), (1, 0))


def _setup(run: GameSetup, number: int, deal: int) -> GameSetup:
    return replace(run, id=f"{run.id}-{number}", seed=f"{run.seed}-{deal}")
