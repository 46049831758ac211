"""Planning the small tournaments that would improve the ratings most. docs/ratings.md has the reasons."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush
from itertools import pairwise
from random import Random
from typing import Literal

NARROW = 49.0
"""A bot whose interval is within this many Elo of its rating needs no more games."""

_SPARE = 8
"""As many tournaments of uploaded bots fit in a worker's usual room for processes."""
_STARTS_AT_ONCE = 32
_SAMPLE = 64
"""Opponents are drawn from so many bots, so that a tournament costs the same to plan in any field."""
_GAMES_PER_MATCH = 24
_OPPONENTS = 4
_MAX_BUSY = 3
"""Few, so that one slow bot can hold up only some of the tournaments."""
_NEAR = 100.0
_REACH = 500.0
"""At this gap the weaker bot wins one game in 19, and a narrow interval takes a thousand games."""
_MARGIN_SHARE = 0.6
"""The share of the margins that is taken off a gap: a bot with no win gets about a hundred tries."""
_AVERAGE = 1500.0
_MARGIN_OF_NO_GAME = 1959.9
"""An isolated bot's margin is this, plus its margin within its own group."""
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
    isolated: bool = False
    """No chain of games links it to the main field."""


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
    """Plan at most `room` tournaments, which together fit every budget.

    `same_owner` says, of two owners, whether a game between their bots would be unrated.
    """
    if not any(map(_is_in_main_field, candidates)):
        candidates = [_within_its_group(candidate) for candidate in candidates]
    field = _Field(candidates, table_size)
    waiting = [(_games_known(bot), rng.random(), bot.bot) for bot in candidates if _wants_games(bot)]
    heapify(waiting)
    matches: list[Match] = []
    while waiting and len(matches) < room:
        known, lot, bot = heappop(waiting)
        first = field.bots[bot]
        if not (_is_free(first, table_size) and _wants_games(first)):
            continue
        if known == _games_known(first):  # If not, it has been drawn as an opponent since it took its place.
            others = field.worth_meeting(first, rng)
            match = _gauntlet(first, _opponents(first, others, rng, same_owner), table_size)
            if match is None:
                continue
            matches.append(match)
            field.add(match)
        heappush(waiting, (_games_known(field.bots[bot]), lot, bot))
    return matches


def room_for(unfinished: int, games_in_play: float, sandboxes: int = 1) -> int:
    """Return how many tournaments the ladder may start now.

    It may have one for each of its games in play, and a few to spare. So it grows until the workers or the
    bots are full, and shrinks when people's tournaments take its seats.
    """
    return min(_STARTS_AT_ONCE, _SPARE * max(1, sandboxes) + int(games_in_play) - unfinished)


def games_for(match: Match, table_size: int) -> dict[int, int]:
    """Return how many games each bot plays."""
    per_table, others = match.rounds * table_size, len(match.bots) - 1
    games = dict.fromkeys(match.bots, per_table * math.comb(others, table_size - 1))
    if match.format == "gauntlet":
        games.update(dict.fromkeys(match.bots[1:], per_table * math.comb(others - 1, table_size - 2)))
    return games


def _is_in_main_field(candidate: Candidate) -> bool:
    return not candidate.isolated and candidate.margin is not None and candidate.margin < _MARGIN_OF_NO_GAME


def _within_its_group(candidate: Candidate) -> Candidate:
    """Leave out the part of a margin that only a game against the main field could narrow."""
    if not candidate.isolated or candidate.margin is None:
        return candidate
    return replace(candidate, margin=candidate.margin - _MARGIN_OF_NO_GAME, isolated=False)


def _is_free(candidate: Candidate, table_size: int) -> bool:
    return candidate.budget >= table_size and candidate.busy < _MAX_BUSY


def _wants_games(candidate: Candidate) -> bool:
    return _games_known(candidate) < (_MARGIN_OF_ONE_GAME / NARROW) ** 2


def _games_known(candidate: Candidate) -> float:
    """Estimate how many even games its interval is worth, counting those that are under way."""
    played = 0.0 if candidate.margin is None else (_MARGIN_OF_ONE_GAME / max(candidate.margin, 1)) ** 2
    return played + candidate.busy * _GAMES_PER_MATCH / 2


def _leagues(candidates: Sequence[Candidate]) -> dict[int, int]:
    """Split the bots into leagues, wherever a gap in ratings makes results across it nearly certain.

    Such games would teach the ladder nothing. The main league is 0, and holds new and isolated versions.
    """
    rated = sorted(
        (candidate.rating, candidate.margin, candidate.bot)
        for candidate in candidates
        if candidate.rating is not None and candidate.margin is not None and not candidate.isolated
    )
    leagues = {candidate.bot: 0 for candidate in candidates}
    # Ratings are measured from around the best known bot, so only its league can get narrow intervals.
    best_known = min(range(len(rated)), key=lambda place: rated[place][1], default=0)
    for below, ((lower, lower_margin, _), (upper, upper_margin, _)) in enumerate(pairwise(rated), 1):
        above = len(rated) - below
        # A group shares the work of finding its place, so it may be further away than a lone bot.
        reach = _REACH + 400 * math.log10(min(below, above))
        if upper - lower - _MARGIN_SHARE * (upper_margin + lower_margin) > reach:
            for _, _, bot in rated[:below] if below <= best_known else rated[below:]:
                leagues[bot] += -1 if below <= best_known else 1
    return leagues


class _Field:
    """The candidates, as the tournaments that have been planned so far leave them."""

    def __init__(self, candidates: Sequence[Candidate], table_size: int) -> None:
        self.bots = {candidate.bot: candidate for candidate in candidates}
        self._table_size = table_size
        self._league_of = _leagues(candidates)
        self._leagues: defaultdict[int, list[Candidate]] = defaultdict(list)
        """Each has its best known bots first."""
        for candidate in sorted(candidates, key=lambda bot: math.inf if bot.margin is None else bot.margin):
            self._leagues[self._league_of[candidate.bot]].append(candidate)
        self._free: dict[tuple[int | None, bool], list[int]] = {}

    def add(self, match: Match) -> None:
        for bot, games in games_for(match, self._table_size).items():
            old = self.bots[bot]
            self.bots[bot] = replace(old, budget=old.budget - games, busy=old.busy + 1)

    def worth_meeting(self, first: Candidate, rng: Random) -> list[Candidate]:
        """Give free bots that it could learn from: all of them, or in a large field a sample."""
        league = self._league_of[first.bot]
        has_table = len(self._leagues[league]) >= self._table_size
        is_cut_off = len(self._leagues) > 1 and (league != 0 or not has_table)
        best_peers = [peer for peer in self._leagues[league][:2] if peer.bot != first.bot]
        if is_cut_off and not _is_less_known_than_peers(first, best_peers):
            return []
        drawn = self._sample(league if has_table else None, False, rng)
        if first.isolated:
            drawn += self._sample(league if has_table else None, True, rng)
        others = (self.bots[bot] for bot in dict.fromkeys(drawn) if bot != first.bot)
        return [other for other in others if _is_free(other, self._table_size)]

    def _sample(self, league: int | None, only_main_field: bool, rng: Random) -> list[int]:
        """Draw from the bots of one league, or of all, that were free when they were first asked for."""
        if (league, only_main_field) not in self._free:
            self._free[league, only_main_field] = [
                bot.bot
                for bot in (self.bots.values() if league is None else self._leagues[league])
                if _is_free(bot, self._table_size) and (not only_main_field or _is_in_main_field(bot))
            ]
        free = self._free[league, only_main_field]
        return rng.sample(free, min(_SAMPLE, len(free)))


def _is_less_known_than_peers(first: Candidate, peers: Sequence[Candidate]) -> bool:
    """Whether its interval is wide even apart from the uncertainty that it shares with its whole league."""
    shared = min((peer.margin for peer in peers if peer.margin is not None), default=math.inf)
    return first.margin is None or first.margin > math.hypot(shared, NARROW)


def _opponents(
    first: Candidate, others: Sequence[Candidate], rng: Random, same_owner: Callable[[int, int], bool] | None
) -> list[Candidate]:
    """Draw opponents, near in rating and at random by turns.

    Those that want games, are idle and have budget to spare are likelier. An isolated bot draws from the main
    field while it can, since no other game would link it.
    """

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
        pool = (first.isolated and list(filter(_is_in_main_field, others))) or others
        table += rng.choices(pool, [appeal(other, near=len(table) % 2 == 1) for other in pool])
    return table[1:]


def _distance(one: Candidate, other: Candidate) -> float:
    ours, theirs = (_AVERAGE if bot.rating is None else bot.rating for bot in (one, other))
    return abs(ours - theirs)


def _gauntlet(first: Candidate, opponents: Sequence[Candidate], table_size: int) -> Match | None:
    """Make a gauntlet for `first`, with as many of the opponents as the budgets allow."""
    for count in range(len(opponents), table_size - 2, -1):
        entrants = [first, *opponents[:count]]
        match = Match(tuple(entrant.bot for entrant in entrants), "gauntlet", 1)
        games = games_for(match, table_size)
        affordable = min(entrant.budget // games[entrant.bot] for entrant in entrants)
        if affordable:
            return replace(match, rounds=min(affordable, round(_GAMES_PER_MATCH / games[first.bot])))
    return None
