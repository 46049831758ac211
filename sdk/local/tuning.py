"""Plays the games of `panda tune`: the search for a bot's best parameters, and then its confirmation."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise, starmap
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self

from sdk.authoring.params import Value, read_query, typed_values, write_query
from sdk.local.entrants import Entrant
from sdk.local.pool import GamePool
from sdk.local.results import MatchResults, Mishaps
from sdk.local.runner import GameRunner, LocalGame, ScheduledGame
from sdk.referee.seat import GameSetup
from sdk.stats.spsa import ParamRange, Spsa
from sdk.stats.standings import Z95
from sdk.transports.process.child import BotStreams
from sdk.transports.process.launch import manifest_params

GAMES_IN_SMALLEST_TRIAL = 4

_MOST_TRIALS, _MOST_TRIALS_OF_A_PROGRAM = 400, 150
"""Each loads the bot twice, which for a program means a new process. More games make longer trials."""
_STEPS, _LEAST_TRIALS_IN_STEP = 30, 4
"""A step's trials are played at once. Its size doesn't depend on the cores, so neither does the result."""
_POINTS_IN_A_WIN = 20
"""The search also counts the lead in points, which is less noisy than winning. So many are worth a win."""
_LEAST_CONFIRMING_DEALS, _CONFIRMING_DEALS_AT_ONCE = 20, 20


class Gain(NamedTuple):
    """The bot's share of the points with the new values and with the old, on the same deals."""

    score: float
    start_score: float
    margin: float
    """Half the width of the gain's 95% interval."""

    @property
    def gain(self) -> float:
        return self.score - self.start_score


class _SeatResult(NamedTuple):
    """How the tuned bot did in one game."""

    share: float
    """The share of its opponents that it outranked, with half for a tie."""
    merit: float
    """What the search tries to raise."""

    @classmethod
    def of(cls, game: LocalGame, label: str) -> Self:
        seat, result = game.labels.index(label), game.result
        if seat in result.forfeits:
            return cls(0, -1)
        share, own = fmean(game.points_of(label)), result.scores[seat]
        lead = own - (sum(result.scores) - own) / (len(result.scores) - 1)
        return cls(share, share + lead / _POINTS_IN_A_WIN)


def present_params(bot: Entrant) -> dict[str, Value] | None:
    """Give a bot's parameters as they now are, or None for a program that lists none. Raises LoadError."""
    if bot.is_program:
        defaults = manifest_params(Path(bot.where)) if bot.kind == "manifest" else None
        return None if defaults is None else defaults | typed_values(bot.params, defaults)
    with GameRunner({bot.label: bot}, BotStreams(sys.stderr)) as runner:
        return runner.change_params(bot.params)


class Tuning:
    """Tunes the first of some bots against the others, in turn. All that it has found so far can be read."""

    def __init__(
        self,
        bots: Sequence[Entrant],
        ranges: Sequence[ParamRange],
        games: int,
        run: GameSetup,
        table_size: int,
    ) -> None:
        self._run, self._label, self._opponents = run, bots[0].label, len(bots) - 1
        self._table_size = table_size
        self._start_query = bots[0].launch().params
        most_trials = _MOST_TRIALS_OF_A_PROGRAM if bots[0].is_program else _MOST_TRIALS
        self._trials = min(games // GAMES_IN_SMALLEST_TRIAL, most_trials)
        self._deals = games // 2
        self._confirming_deals = max(games // 4, _LEAST_CONFIRMING_DEALS)
        self._scheduled = 0
        self._confirmed: list[tuple[float, float]] = []
        self.search = Spsa(ranges, self._trials, run.seed)
        self.mishaps = dict.fromkeys(("new", "old", "opponents", "search"), Mishaps())
        """The bot's with the new values and with the old in the confirmation, its opponents' in all the
        games, and its own in the search."""
        self._results = MatchResults([bot.label for bot in bots], table_size)
        self.games_searched = 0

    @property
    def games_planned(self) -> int:
        return 2 * (self._deals + self._confirming_deals)

    @property
    def games_confirming(self) -> int:
        return 2 * len(self._confirmed)

    def run_search(self, pool: GamePool, on_progress: Callable[[], object]) -> None:
        bounds = (self._deals * trial // self._trials for trial in range(self._trials + 1))
        deals_by_trial = starmap(range, pairwise(bounds))
        while step := list(islice(deals_by_trial, max(self._trials // _STEPS, _LEAST_TRIALS_IN_STEP))):
            trials = [self.search.new_trial() for _ in step]
            batches = (
                self._batch("tune", deals, self._query(values))
                for trial, deals in zip(trials, step, strict=True)
                for values in trial
            )
            played = pool.play(batches)
            for trial in trials:
                first, second = (self._count(next(played), "search") for _ in range(2))
                lead = fmean(game.merit for game in first) - fmean(game.merit for game in second)
                self.search.add(trial, lead)
                self.games_searched += len(first) + len(second)
                on_progress()

    def confirm(self, pool: GamePool, on_progress: Callable[[], object]) -> None:
        """Play the best values and the old ones on the same deals, which the search never saw."""
        deals, queries = range(self._confirming_deals), (self._query(self.search.best()), self._start_query)
        batches = (
            self._batch("confirm", deals[first : first + _CONFIRMING_DEALS_AT_ONCE], query)
            for first in deals[::_CONFIRMING_DEALS_AT_ONCE]
            for query in queries
        )
        played = pool.play(batches)
        for with_new, with_old in zip(played, played, strict=True):
            new, old = self._count(with_new, "new"), self._count(with_old, "old")
            self._confirmed += [(ours.share, theirs.share) for ours, theirs in zip(new, old, strict=True)]
            on_progress()

    def gain(self) -> Gain | None:
        """Give what the confirmation has found, if it has begun."""
        if not (deals := len(self._confirmed)):
            return None
        score, start_score = map(fmean, zip(*self._confirmed, strict=True))
        # A win each way is added to the spread, so that a few games that agree don't look certain.
        squares = 2 + sum((new - old - score + start_score) ** 2 for new, old in self._confirmed)
        return Gain(score, start_score, Z95 * math.sqrt(squares) / deals)

    def _query(self, values: Mapping[str, Value]) -> str:
        return write_query({**read_query(self._start_query), **values})

    def _batch(self, phase: str, deals: range, query: str) -> list[ScheduledGame]:
        """Schedule a game on each deal. The bot's seat moves round, and the opponents take turns."""
        games = []
        for deal in deals:
            self._scheduled += 1
            turn, seat = divmod(deal, self._table_size)
            order = [1 + (turn + place) % self._opponents for place in range(self._table_size - 1)]
            order.insert(seat, 0)
            seed = f"{self._run.seed}-{phase}-{deal}"
            setup = replace(self._run, id=f"{self._run.id}-{self._scheduled}", seed=seed)
            games.append(ScheduledGame(setup, tuple(order), params=query))
        return games

    def _count(self, games: Sequence[LocalGame], side: str) -> list[_SeatResult]:
        """Note the games' faults, the tuned bot's under `side`, and give its results."""
        for game in games:
            self._results.add(game)
            for seat, label in enumerate(game.labels):
                whose = side if label == self._label else "opponents"
                self.mishaps[whose] = self.mishaps[whose].plus(game, seat)
        return [_SeatResult.of(game, self._label) for game in games]
