"""Schedules local games: which bot has which seat, and on which deal."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, cycle, permutations
from random import Random

from engine.rules import STANDARD, Rules
from sdk.local.runner import ScheduledGame
from sdk.referee.seat import GameSetup


def new_setup(seed: int | str | None, timeout_ms: int, reserve_ms: int, rules: Rules = STANDARD) -> GameSetup:
    """Set up a run of games. Bots keep state by game id, so the id is new even where the seed is not."""
    seed = secrets.token_hex(4) if seed is None else seed
    return GameSetup(f"local-{secrets.token_hex(6)}", str(seed), rules, timeout_ms, reserve_ms)


def rotations(
    run: GameSetup, players: int, wants_replays: bool = False, is_duplicate: bool = False
) -> Iterator[ScheduledGame]:
    """Schedule games at one table, without end."""
    return rounds(run, [tuple(range(players))], wants_replays, is_duplicate)


def rounds(
    run: GameSetup, tables: Sequence[tuple[int, ...]], wants_replays: bool, is_duplicate: bool
) -> Iterator[ScheduledGame]:
    """Schedule rounds without end. In each, every table is played once in each rotation of its seats.

    The neighbours change from round to round. A table's rotations share a deal if `is_duplicate`.
    """
    size = len(tables[0])
    circles = cycle((0, *others) for others in permutations(range(1, size)))
    seatings = (tuple(table[place] for place in circle) for circle in circles for table in tables)
    for turn, seating in enumerate(seatings):
        for shift in range(size):
            number = turn * size + shift + 1
            deal = turn + 1 if is_duplicate else number
            setup = replace(run, id=f"{run.id}-{number}", seed=f"{run.seed}-{deal}")
            yield ScheduledGame(setup, seating[shift:] + seating[:shift], wants_replays)


def tables_of(bots: int, size: int, is_gauntlet: bool) -> list[tuple[int, ...]]:
    """List every table of `size` among so many bots, or in a gauntlet those with the first.

    They are shuffled, always alike, so that a round that is cut short favours no one.
    """
    tables = [table for table in combinations(range(bots), size) if table[0] == 0 or not is_gauntlet]
    Random(0).shuffle(tables)
    return tables
