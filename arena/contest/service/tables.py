"""Works out a stage's table from its games, and shows each viewer as much of it as has been published."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from arena.contest.core.roster import Team
from arena.contest.core.stages import StoredStage, StoredTable, TablePart
from arena.contest.service import log, people, stages
from arena.contest.service.hand_ins import ENTRY_BOT_PREFIX
from arena.core.errors import Conflict, Forbidden, NotFound
from arena.core.model import ADMIN, StoredAccount, as_datetime
from arena.service import tournaments
from arena.service.context import Arena
from arena.service.views import reply_from
from sdk.api_replies.contest.stages import (
    Audience,
    LeftOut,
    Stage,
    StageTable,
    TableEntry,
    TableRow,
    TableScore,
)
from sdk.referee.game import GameResult
from sdk.stats.standings import Row, standings
from sdk.stats.tally import count_game


class _Ending(NamedTuple):
    """All that a table needs of a game. Many games end alike."""

    bots: tuple[int, ...]
    ranks: tuple[int, ...]
    forfeits: tuple[int, ...]
    faults: tuple[int, ...]


def table_for(arena: Arena, name: str, viewer: StoredAccount | None, number: int | None = None) -> StageTable:
    """Give what this viewer may see of a stage's table. Only staff may ask for one that was corrected."""
    stage = stages.find(arena, name)
    if viewer and viewer.is_staff:
        return _view(arena, stage, numbered(stage, number))
    if number is not None:
        raise Forbidden.field("number", "Only staff may see a stage's earlier tables.")
    own = people.all_teams(arena).get(viewer.id) if viewer else None
    whole, own_name = _view(arena, stage, published_table(arena, stage, own)), own.name if own else None
    rows = [row if row.team == own_name else replace(row, team=None, entry=None) for row in whole.rows]
    return replace(
        whole,
        reason="",
        rows=[row for row in rows if stage.audience == "all" or row.team],
        left_out=[team for team in whole.left_out if team.team == own_name],
    )


def final_table(arena: Arena, name: str) -> StageTable:
    """Give the whole of the table that counts. Raises Conflict until its games have all been played."""
    stage = stages.find(arena, name)
    table = _view(arena, stage, numbered(stage, None))
    if not table.finished:
        raise Conflict(
            f"{stage.name} is still being played: {table.games_played:,} of {table.games_total:,} games."
        )
    return table


def numbered(stage: StoredStage, number: int | None) -> StoredTable:
    """Give one of a stage's tables, by default the last."""
    if not stage.tables:
        raise Conflict(f"{stage.name} has not been played.")
    if number and number > len(stage.tables):
        raise NotFound.field("number", f"The last table of {stage.name} is number {len(stage.tables)}.")
    return stage.tables[(number or 0) - 1]


def published_table(arena: Arena, stage: StoredStage, team: Team | None) -> StoredTable:
    """Give the table that a team or a visitor may see. While an appeal is played, the old one stands."""
    if stage.audience == "staff":
        raise Forbidden(f"The results of {stage.name} have not been published.")
    if stage.audience == "own" and team is None:
        raise Forbidden(f"Each team can see only its own results in {stage.name}. Sign in with your key.")
    return next((table for table in reversed(stage.tables) if _has_finished(arena, table)), stage.tables[-1])


def publish(arena: Arena, by: StoredAccount, name: str, audience: Audience) -> Stage:
    if audience != "staff":
        final_table(arena, name)
    stage = stages.change(arena, name, lambda now: replace(now, audience=audience))
    shown_to = {"staff": "staff alone", "own": "each team, its own", "all": "everyone"}[audience]
    log.record(arena, by, f"showed the results of {stage.name} to {shown_to}")
    return stages.view(stage)


def all_parts(table: StoredTable) -> list[TablePart]:
    return [*table.parts, *([table.marks] if table.marks else [])]


def counts(table: StoredTable, part: int, teams: Sequence[int]) -> bool:
    """Whether the games between these teams in this part count: both played in it with today's entries."""
    entries = [table.entries.get(team) for team in teams]
    return all(entries) and part == max(entry.first_part for entry in entries if entry)


def shares_of(arena: Arena, table: StoredTable) -> dict[int, float]:
    """Give each team's share of the points, the best first, or nothing while the table is being played."""
    rows = _team_rows(arena, table) if _has_finished(arena, table) else []
    return {int(row.bot): row.share or 0 for row in rows}


def left_out_views(teams: Mapping[int, Team], reasons: Mapping[int, str]) -> list[LeftOut]:
    return [LeftOut(teams[team].name, teams[team].alias, reason) for team, reason in reasons.items()]


def bands(rows: Sequence[Row]) -> list[int]:
    """Give each row's band, from 1. A band ends at the first row that its best is surely better than."""
    numbers: list[int] = []
    best = None
    for row in rows:
        starts_a_band = best is None or _is_surely_better(best, row)
        best = row if starts_a_band else best
        numbers.append(max(numbers, default=0) + starts_a_band)
    return numbers


def _is_surely_better(one: Row, other: Row) -> bool:
    """Test a difference at 95%, by Newcombe's method, which combines the two shares' intervals."""
    better, worse = one.share or 0, other.share or 0
    return better - worse > math.hypot(better - (one.share_low or 0), (other.share_high or 0) - worse)


def _view(arena: Arena, stage: StoredStage, table: StoredTable) -> StageTable:
    teams = people.all_teams(arena)
    parts = [
        tournaments.view(arena, arena.store.tournaments.get(part.tournament), ADMIN)
        for part in all_parts(table)
    ]
    finished = all(part.status == "finished" for part in parts)
    rows = _team_rows(arena, table) if finished else []
    return StageTable(
        stage=stage.name,
        number=table.number,
        tables=len(stage.tables),
        reason=table.reason,
        created_at=as_datetime(table.created_at),
        published=stage.audience,
        finished=finished,
        games_each=table.games_each,
        games_total=sum(part.games_total for part in parts),
        games_played=sum(part.games_played for part in parts),
        waiting=list({_with_aliases(reason, teams): None for part in parts for reason in part.waiting}),
        teams=len(table.entries),
        rows=[
            _row_view(row, band, teams[int(row.bot)], table)
            for row, band in zip(rows, bands(rows), strict=True)
        ],
        marks=_marks(arena, table) if finished else [],
        left_out=left_out_views(teams, table.left_out),
    )


def _with_aliases(sentence: str, teams: Mapping[int, Team]) -> str:
    """Put teams' aliases in place of the names of their entry bots."""
    return re.sub(rf"{ENTRY_BOT_PREFIX}(\d+)", lambda name: teams[int(name[1])].alias, sentence)


def _has_finished(arena: Arena, table: StoredTable) -> bool:
    return all(
        arena.store.tournaments.progress(part.tournament).status == "finished" for part in all_parts(table)
    )


@lru_cache(maxsize=32)
def _rank(arena: Arena, encoded_table: bytes) -> list[Row]:
    table, tally = json.decode(encoded_table, type=StoredTable), Counter[str]()
    for place, part in enumerate(table.parts):
        for ending, games in _endings(arena, part.tournament).items():
            if counts(table, place, teams := [part.teams[bot] for bot in ending.bots]):
                _add(tally, list(map(str, teams)), ending, games)
    return standings(tally, 2, map(str, table.entries))


def _team_rows(arena: Arena, table: StoredTable) -> list[Row]:
    """Rank a finished table's teams, once however many ask. The rows' labels are their accounts."""
    return _rank(arena, json.encode(table))


def _marks(arena: Arena, table: StoredTable) -> list[TableScore]:
    """Give the house bots' scores, against the entries that they met and that are still in the table."""
    if table.marks is None:
        return []
    tally: Counter[str] = Counter()
    teams, directory = table.marks.teams, arena.store.bots.directory().bots
    for ending, games in _endings(arena, table.marks.tournament).items():
        if counts(table, 0, [teams[bot] for bot in ending.bots if bot in teams]):
            _add(tally, ["" if bot in teams else directory[bot].name for bot in ending.bots], ending, games)
    return [reply_from(TableScore, row, alias=row.bot) for row in standings(tally, 2) if row.bot]


def _add(tally: Counter[str], labels: list[str], ending: _Ending, games: int) -> None:
    one_game = count_game(labels, [], GameResult((0, 0), ending.ranks, ending.forfeits))
    for label in labels:  # Without its moves, any game with a forfeit would pass for unplayed.
        del one_game[f"{label}|unplayed"]
    one_game.update(
        {f"{label}|fault|any": faults for label, faults in zip(labels, ending.faults, strict=True)}
    )
    tally.update({key: count * games for key, count in one_game.items()})


@lru_cache(maxsize=16)
def _endings(arena: Arena, tournament: str) -> Counter[_Ending]:
    """Count how the games of a finished tournament ended. Void ones are left out."""
    return Counter(
        _Ending(game.bots, game.ranks, game.forfeits, (game.faults_of(0), game.faults_of(1)))
        for game in arena.store.games.all_of(tournament)
        if game.result
    )


def _row_view(row: Row, band: int, team: Team, table: StoredTable) -> TableRow:
    entry = table.entries[team.account]
    sha256 = entry.upload.sha256 if entry.upload else None
    receipt = TableEntry(
        id=entry.id, number=entry.number, sha256=sha256, arrived_at=as_datetime(entry.arrived_at)
    )
    return reply_from(TableRow, row, band=band, team=team.name, alias=team.alias, entry=receipt)
