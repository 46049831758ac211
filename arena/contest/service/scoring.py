"""Works out a result's scores from its games, and stores them once those have ended."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from arena.contest.core.results import PointsByDeal, ResultScores, StoredResult, StoredScore, bands
from arena.contest.core.stages import StoredStage
from arena.contest.service.context import store_of
from arena.service.context import Arena
from arena.service.views import reply_from
from arena.store.redis_errors import REDIS_ERRORS
from sdk.referee.game import GameResult
from sdk.stats.standings import Row, standings
from sdk.stats.tally import count_game, placing

_OPPONENT = ""
"""The label in a tally of whoever gets no row."""
_POINTS = {"win": 1, "draw": 0.5, "loss": 0}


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
    points: defaultdict[str, dict[bytes, float]] = defaultdict(dict)
    for place, part in enumerate(result.parts):
        for ending, deals in _endings(arena, part.tournament).items():
            if result.counts(place, [part.teams[bot] for bot in ending.bots if bot in part.teams]):
                labels = [str(part.teams.get(bot, _OPPONENT)) for bot in ending.bots]
                _add(tally, labels, ending, len(deals))
                for seat, label in enumerate(labels):
                    if result.standard and label != _OPPONENT:
                        won = _POINTS[placing(ending.ranks, seat, ending.forfeits)]
                        points[label].update(dict.fromkeys(deals, won))
    by_label = _by_label(_rows(tally, map(str, result.entries)), points)
    return ResultScores(
        teams={int(team): score for team, score in by_label.items()},
        marks=_by_label(_marks(arena, result), {}),
        games=sum(arena.store.tournaments.progress(id).games_played for id in result.tournaments),
    )


def _by_label(rows: Sequence[Row], points: Mapping[str, PointsByDeal]) -> dict[str, StoredScore]:
    banded = zip(rows, bands(rows, points), strict=True)
    return {row.bot: reply_from(StoredScore, row, band=band) for row, band in banded}


def _rows(tally: Counter[str], labels: Iterable[str] = ()) -> list[Row]:
    """Give the standings, in which the opponents take up no rank."""
    rows = standings(tally, 2, labels)
    opponents_rank = next((row.rank for row in rows if row.bot == _OPPONENT), len(rows))
    return [replace(row, rank=row.rank - (row.rank > opponents_rank)) for row in rows if row.bot != _OPPONENT]


def _marks(arena: Arena, result: StoredResult) -> list[Row]:
    """Rank the marks, against the standard or else against those entries that are still in the result."""
    if result.marks is None:
        return []
    tally: Counter[str] = Counter()
    teams, tournament = result.marks.teams, arena.store.tournaments.get_any(result.marks.tournament)
    names = {pairing.first: str(tournament.entrants[pairing.first].label) for pairing in tournament.pairings}
    for ending, deals in _endings(arena, tournament.id).items():
        if result.standard or result.counts(0, [teams[bot] for bot in ending.bots if bot in teams]):
            _add(tally, [names.get(bot, _OPPONENT) for bot in ending.bots], ending, len(deals))
    return _rows(tally)


def _add(tally: Counter[str], labels: list[str], ending: _Ending, games: int) -> None:
    one_game = count_game(labels, [], GameResult((0, 0), ending.ranks, ending.forfeits))
    for label in labels:  # Without its moves, any game with a forfeit would pass for unplayed.
        del one_game[f"{label}|unplayed"]
    one_game.update(
        {f"{label}|fault|any": faults for label, faults in zip(labels, ending.faults, strict=True)}
    )
    tally.update({key: count * games for key, count in one_game.items()})


def _endings(arena: Arena, tournament: str) -> dict[_Ending, list[bytes]]:
    """List the seeds of a finished tournament's games by how they ended. Void ones are left out."""
    endings = defaultdict(list)
    for game in arena.store.games.all_of(tournament):
        if game.result:
            faults = game.faults_of(0), game.faults_of(1)
            endings[_Ending(game.bots, game.ranks, game.forfeits, faults)].append(game.seed)
    return endings
