"""Works out a result's scores from its games, and stores them once those have ended."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from arena.contest.core.results import ResultScores, StoredResult, StoredScore, bands
from arena.contest.core.stages import StoredStage
from arena.contest.service.context import store_of
from arena.service.context import Arena
from arena.service.views import reply_from
from arena.store.redis_errors import REDIS_ERRORS
from sdk.referee.game import GameResult
from sdk.stats.standings import Row, standings
from sdk.stats.tally import count_game


class _Ending(NamedTuple):
    """All that a score needs of a game. Many games end alike."""

    bots: tuple[int, ...]
    ranks: tuple[int, ...]
    forfeits: tuple[int, ...]
    faults: tuple[int, ...]


def read_result(arena: Arena, stage: StoredStage, id: str) -> StoredResult:
    """Give one of a stage's results. Whoever first finds that its games have ended stores its scores."""
    stages = store_of(arena).stages
    result = stages.result(id)
    if result.scores or not have_finished(arena, result.tournaments):
        return result
    scores = scores_of(arena, result)
    with suppress(*REDIS_ERRORS):  # It can be read all the same, as during a backup.
        stages.add_scores(stage.name, id, scores)
    return replace(result, scores=scores)


def enqueue_due(arena: Arena) -> None:
    """Have a job score each stage whose games have ended, whether or not anyone looks."""
    store = store_of(arena)
    for stage in store.stages.all():
        if stage.playing and have_finished(arena, stage.playing):
            store.jobs.ensure_scores(stage.name, stage.results[-1])


def score_stage(arena: Arena, name: str) -> None:
    if stage := store_of(arena).stages.named(name):
        for id in stage.results:
            read_result(arena, stage, id)


def have_finished(arena: Arena, tournaments: Iterable[str]) -> bool:
    return all(arena.store.tournaments.progress(id).status == "finished" for id in tournaments)


def scores_of(arena: Arena, result: StoredResult) -> ResultScores:
    """Count the games of a result whose tournaments have finished."""
    tally: Counter[str] = Counter()
    for place, part in enumerate(result.parts):
        for ending, games in _endings(arena, part.tournament).items():
            if result.counts(place, teams := [part.teams[bot] for bot in ending.bots]):
                _add(tally, list(map(str, teams)), ending, games)
    by_label = _by_label(standings(tally, 2, map(str, result.entries)))
    return ResultScores(
        teams={int(team): score for team, score in by_label.items()},
        marks=_by_label(_marks(arena, result)),
        games=sum(arena.store.tournaments.progress(id).games_played for id in result.tournaments),
    )


def _by_label(rows: Sequence[Row]) -> dict[str, StoredScore]:
    return {
        row.bot: reply_from(StoredScore, row, band=band) for row, band in zip(rows, bands(rows), strict=True)
    }


def _marks(arena: Arena, result: StoredResult) -> list[Row]:
    """Rank the house bots, against the entries that they met and that are still in the result."""
    if result.marks is None:
        return []
    tally: Counter[str] = Counter()
    teams, entrants = result.marks.teams, arena.store.tournaments.get_any(result.marks.tournament).entrants
    for ending, games in _endings(arena, result.marks.tournament).items():
        if result.counts(0, [teams[bot] for bot in ending.bots if bot in teams]):
            labels = ["" if bot in teams else str(entrants[bot].label) for bot in ending.bots]
            _add(tally, labels, ending, games)
    return [row for row in standings(tally, 2) if row.bot]


def _add(tally: Counter[str], labels: list[str], ending: _Ending, games: int) -> None:
    one_game = count_game(labels, [], GameResult((0, 0), ending.ranks, ending.forfeits))
    for label in labels:  # Without its moves, any game with a forfeit would pass for unplayed.
        del one_game[f"{label}|unplayed"]
    one_game.update(
        {f"{label}|fault|any": faults for label, faults in zip(labels, ending.faults, strict=True)}
    )
    tally.update({key: count * games for key, count in one_game.items()})


def _endings(arena: Arena, tournament: str) -> Counter[_Ending]:
    """Count how the games of a finished tournament ended. Void ones are left out."""
    return Counter(
        _Ending(game.bots, game.ranks, game.forfeits, (game.faults_of(0), game.faults_of(1)))
        for game in arena.store.games.all_of(tournament)
        if game.result
    )
