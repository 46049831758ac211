"""Shows a team's games and faults in a stage: to staff, and to the team once the stage is published."""

from typing import NamedTuple

from msgspec.structs import replace

from arena.contest.core.roster import Team
from arena.contest.core.stages import StoredTable, TablePart
from arena.contest.service import log, people, stages, tables
from arena.core.errors import NotFound
from arena.core.model import Page, StoredAccount, page_of
from arena.service import games
from arena.service.context import Arena
from arena.store.games import GameIndex
from sdk.api_replies.bots import FaultRecord
from sdk.api_replies.games import GameRecord
from sdk.referee.replay import Replay, ReplayPlayer


class _Appearance(NamedTuple):
    """A part of a table, and the bot that a team's entry was in it."""

    place: int
    part: TablePart
    bot: int


def games_of(
    arena: Arena,
    viewer: StoredAccount,
    name: str,
    team: Team,
    result: str | None,
    limit: int,
    cursor: int | None,
) -> Page[GameRecord]:
    """List the games that count for a team, the oldest first. A page may be short and still have a next."""
    table, store = _table_for(arena, viewer, name, team), arena.store.games
    listed = [
        (appearance, id)
        for appearance in _appearances(table, team)
        for id in store.every_id(GameIndex.of_tournament(appearance.part.tournament, appearance.bot, result))
    ]
    page, teams = page_of(listed, limit, cursor), people.all_teams(arena)
    stored = store.get([id for _, id in page.items])
    views = []
    for (appearance, id), view in zip(page.items, games.views_of(arena, stored), strict=True):
        seated = [appearance.part.teams[bot] for bot in stored[id].bots]
        if tables.counts(table, appearance.place, seated):
            views.append(replace(view, players=[ReplayPlayer(teams[each].alias) for each in seated]))
    return Page(views, page.cursor)


def replay(arena: Arena, viewer: StoredAccount, name: str, team: Team, id: str) -> Replay:
    """Give the replay of one of a team's games in a stage."""
    for _, part, bot in _appearances(_table_for(arena, viewer, name, team), team):
        if id.startswith(f"{part.tournament}-") and bot in games.stored_game(arena, id).bots:
            return replay_with_aliases(arena, part, id)
    raise NotFound("This team has no game with this id in this stage.")


def replay_with_aliases(arena: Arena, part: TablePart, id: str) -> Replay:
    """Give the replay of a game between two entries. The caller has made sure that its viewer may see it."""
    game, teams = games.stored_game(arena, id), people.all_teams(arena)
    found = games.replay_of(arena, id, game)
    found.players = [ReplayPlayer(teams[part.teams[bot]].alias) for bot in game.bots]
    return found


def faults_of(arena: Arena, viewer: StoredAccount, name: str, team: Team) -> list[FaultRecord]:
    """List the faults of a team's entry in a stage that are still kept, the newest first."""
    appearances = _appearances(_table_for(arena, viewer, name, team), team)
    log.record_reading(arena, viewer, team.account, "faults")
    stored = [
        fault for _, part, bot in appearances for fault in arena.store.games.faults(bot, part.tournament)
    ]
    return games.fault_views(arena, sorted(stored, key=lambda fault: -fault.at))


def _table_for(arena: Arena, viewer: StoredAccount, name: str, team: Team) -> StoredTable:
    stage = stages.find(arena, name)
    return tables.numbered(stage, None) if viewer.is_staff else tables.published_table(arena, stage, team)


def _appearances(table: StoredTable, team: Team) -> list[_Appearance]:
    entry = table.entries.get(team.account)
    return [
        _Appearance(place, part, entry.bot)
        for place, part in enumerate(table.parts)
        if entry and place >= entry.first_part and entry.bot in part.teams
    ]
