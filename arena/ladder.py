"""Which small tournaments would teach the leaderboard the most. docs/ratings.md has the reasons."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Literal

NARROW = 48.0
"""A bot whose interval is within this many Elo of its rating needs no more games."""

_GAMES_PER_MATCH = 32
_OPPONENTS = 4
_MAX_BUSY = 4
_NEAR = 150.0
_AVERAGE = 1500.0
_MARGIN_OF_ONE_GAME = 680.0
"""Between equals, the margin is this over the square root of the games played."""


@dataclass(frozen=True)
class Candidate:
    bot: int
    owner: int
    rating: float | None
    """None while this version has no rated game."""
    margin: float | None
    """Half the width of its interval."""
    budget: int
    """The ladder games that it may still be given today."""
    busy: int
    """The unfinished ladder tournaments that it is in."""


@dataclass(frozen=True)
class Match:
    bots: tuple[int, ...]
    format: Literal["round_robin", "gauntlet"]
    rounds: int


def plan(
    candidates: Sequence[Candidate],
    table_size: int,
    rng: Random,
    room: int,
    same_owner: Callable[[int, int], bool] | None = None,
) -> list[Match]:
    """At most `room` tournaments, which together fit every budget.

    `same_owner` says, of two owners, whether a game between their bots would be unrated.
    """
    field = {candidate.bot: candidate for candidate in candidates}
    distant = _out_of_reach(candidates)
    waiting = [candidate.bot for candidate in candidates if candidate.bot not in distant]
    rng.shuffle(waiting)
    matches: list[Match] = []
    while len(matches) < room:
        waiting = [bot for bot in waiting if _is_free(field[bot], table_size) and _wants_games(field[bot])]
        if not waiting:
            break
        first = field[min(waiting, key=lambda bot: _games_known(field[bot]))]
        others = [other for other in field.values() if other is not first and _is_free(other, table_size)]
        opponents = _opponents(first, others, distant, rng, same_owner)
        match = _gauntlet(first, opponents, table_size)
        if match is None:
            waiting.remove(first.bot)
            continue
        matches.append(match)
        for bot, games in games_for(match, table_size).items():
            field[bot] = replace(field[bot], budget=field[bot].budget - games, busy=field[bot].busy + 1)
    return matches


def games_for(match: Match, table_size: int) -> dict[int, int]:
    """How many games each bot plays."""
    per_table, others = match.rounds * table_size, len(match.bots) - 1
    games = dict.fromkeys(match.bots, per_table * math.comb(others, table_size - 1))
    if match.format == "gauntlet":
        games.update(dict.fromkeys(match.bots[1:], per_table * math.comb(others - 1, table_size - 2)))
    return games


def _is_free(candidate: Candidate, table_size: int) -> bool:
    return candidate.budget >= table_size and candidate.busy < _MAX_BUSY


def _wants_games(candidate: Candidate) -> bool:
    return _games_known(candidate) < (_MARGIN_OF_ONE_GAME / NARROW) ** 2


def _games_known(candidate: Candidate) -> float:
    """How many even games its interval is worth, with a guess at those that are under way."""
    played = 0.0 if candidate.margin is None else (_MARGIN_OF_ONE_GAME / max(candidate.margin, 1)) ** 2
    return played + candidate.busy * _GAMES_PER_MATCH / 2


def _out_of_reach(candidates: Sequence[Candidate]) -> set[int]:
    """Bots so surely far from the main field that their games with it are all but foregone.

    Their intervals would never narrow, and their games would widen the others'.
    """
    rated = sorted(
        (candidate.rating, candidate.margin, candidate.bot)
        for candidate in candidates
        if candidate.rating is not None and candidate.margin is not None
    )
    distant: set[int] = set()
    for below, ((lower, lower_margin, _), (upper, upper_margin, _)) in enumerate(pairwise(rated), 1):
        fewer = min(rated[:below], rated[below:], key=len)
        # Odds of ten to one for a lone bot. A group shares the work of finding its place, so it may be further.
        if (upper - upper_margin) - (lower + lower_margin) > 400 * math.log10(10 * len(fewer)):
            distant.update(bot for _, _, bot in fewer)
    return distant


def _opponents(
    first: Candidate,
    others: Sequence[Candidate],
    distant: set[int],
    rng: Random,
    same_owner: Callable[[int, int], bool] | None,
) -> list[Candidate]:
    """Near and random ones by turns. Those who want games, are idle and have budget to spare are likelier."""

    def appeal(other: Candidate, near: bool) -> float:
        weight = other.budget / (1 + other.busy) * (10 if _wants_games(other) else 1)
        return weight / (1 + (_distance(first, other) / _NEAR) ** 4) if near else weight

    table = [first]
    while len(table) <= _OPPONENTS:
        latest = table[-1]
        others = [
            other
            for other in others
            if other is not latest and not (same_owner and same_owner(latest.owner, other.owner))
        ]
        if not others:
            break
        pool = [other for other in others if other.bot not in distant] or others
        table += rng.choices(pool, [appeal(other, near=len(table) % 2 == 1) for other in pool])
    return table[1:]


def _distance(one: Candidate, other: Candidate) -> float:
    ours, theirs = (_AVERAGE if bot.rating is None else bot.rating for bot in (one, other))
    return abs(ours - theirs)


def _gauntlet(first: Candidate, opponents: Sequence[Candidate], table_size: int) -> Match | None:
    """With as many of the opponents as the budgets allow."""
    for count in range(len(opponents), table_size - 2, -1):
        entrants = [first, *opponents[:count]]
        match = Match(tuple(entrant.bot for entrant in entrants), "gauntlet", 1)
        games = games_for(match, table_size)
        affordable = min(entrant.budget // games[entrant.bot] for entrant in entrants)
        if affordable:
            return replace(match, rounds=min(affordable, round(_GAMES_PER_MATCH / games[first.bot])))
    return None
