"""Reviews one version of a bot, and sets it beside the version before and beside `champion`."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from msgspec import Struct, json

from sdk.api_replies.reviews import Review, StyleRow, WorstMoment
from sdk.referee.replay import Replay
from sdk.review.habits import LEAST_POINTS_A_GAME, Cost, HabitReview
from sdk.stats.game_counts import MEASURES, count_seats
from sdk.viewer.narration import measure_in_words

CHAMPION_STYLE = Path(__file__).with_name("champion_style.json")
"""Its means by table size. `scripts/measure-champion` writes it."""

_STANDARD_ERRORS = 3  # Some forty habits are compared, and a false "mended" should be rare among all of them.
_LEAST_SHOWN = 0.05

Means = dict[str, float]


class VersionSummary(Struct, frozen=True):
    """What a later version is compared with."""

    version: int
    costs: dict[str, Cost]
    """By the habit's description."""
    means: dict[int, Means]
    """By table size."""


class VersionReview:
    """Goes through a version's games, each with the seat that it had."""

    def __init__(self, version: int, games: Iterable[tuple[Replay, int]]) -> None:
        self._version, self._habits = version, HabitReview()
        self._counts: dict[int, list[Means]] = {}
        for replay, seat in games:
            self._habits.add(replay, [seat], replay.id)
            self._counts.setdefault(len(replay.players), []).append(counts_of(replay)[seat])

    def summary(self) -> VersionSummary:
        means = {size: mean_of(counts) for size, counts in self._counts.items()}
        return VersionSummary(self._version, self._habits.costs(), means)

    def compared_with(self, before: VersionSummary | None) -> Review:
        habits, own = self._habits.habits(), self.summary()
        size = max(self._counts, key=lambda size: len(self._counts[size]))
        worst = [
            WorstMoment(
                item=place,
                game=game,
                seat=mistake.seat,
                decision=mistake.decision,
                turn=mistake.turn,
                points_lost=mistake.points_lost,
                reason=mistake.reason,
            )
            for place, habit in enumerate(habits)
            for mistake, _, _, game in habit.worst
        ]
        return Review(
            status="done",
            version=self._version,
            games=self._habits.games,
            points_lost=round(self._habits.points_lost, 2),
            items=[habit.as_item() for habit in habits],
            worst=sorted(worst, key=lambda moment: -moment.points_lost),
            table_size=size,
            style=_style(
                own.means[size], before.means.get(size) if before else None, _champions_means()[size]
            ),
            version_before=before.version if before else None,
            mended=much_costlier(before.costs, own.costs) if before else [],
            gained=much_costlier(own.costs, before.costs) if before else [],
        )


def much_costlier(costs: dict[str, Cost], others: dict[str, Cost]) -> list[str]:
    """Name the habits that cost over twice what they do in `others`, beyond noise, the costliest first."""

    def is_much_costlier(habit: str) -> bool:
        own, other = costs[habit], others.get(habit, Cost(0, 0))
        noise = _STANDARD_ERRORS * math.hypot(own.error, other.error)
        return own.mean >= max(LEAST_POINTS_A_GAME, 2 * other.mean, other.mean + noise)

    return sorted(filter(is_much_costlier, costs), key=lambda habit: -costs[habit].mean)


def counts_of(replay: Replay) -> list[Means]:
    """Count what each seat did, by the measures' names in words."""
    return [{measure_in_words(*each): own[each] for each in MEASURES} for own in count_seats(replay)]


def mean_of(counts: list[Means]) -> Means:
    totals: Counter[str] = Counter()
    for each in counts:
        totals.update(each)
    return {measure: round(total / len(counts), 2) for measure, total in totals.items()}


def _style(own: Means, before: Means | None, champion: Means) -> list[StyleRow]:
    """List the measures, those in which it is least like `champion` first."""
    rows = [
        StyleRow(measure, mean, before[measure] if before else None, champion[measure])
        for measure, mean in own.items()
        if max(mean, champion[measure]) >= _LEAST_SHOWN
    ]
    return sorted(rows, key=lambda row: -abs(row.own - row.champion) / math.sqrt(row.own + row.champion))


@cache
def _champions_means() -> dict[int, Means]:
    return json.decode(CHAMPION_STYLE.read_bytes(), type=dict[int, Means])
