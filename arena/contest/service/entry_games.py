"""Shows a team's games and faults in a stage: to staff, and to the team once the stage is published."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from arena.contest.core.results import ResultPart, StoredResult
from arena.contest.core.roster import Team
from arena.contest.service import hand_ins, people, results, stages
from arena.core.errors import NotFound
from arena.core.model import Page, StoredAccount, StoredTournament, page_of
from arena.service import games, staff_log
from arena.service.context import Arena
from arena.store.games import GameIndex
from arena.store.packing import StoredGame
from sdk.api_replies.bots import FaultRecord
from sdk.api_replies.games import GameRecord
from sdk.referee.replay import Replay, ReplayPlayer


class _Appearance(NamedTuple):
    """A part of a result, and the id that a team's entry had in it."""

    place: int
    part: ResultPart
    entrant: int


def games_of(
    arena: Arena,
    viewer: StoredAccount,
    name: str,
    team: str | None,
    result: str | None,
    limit: int,
    cursor: int | None,
) -> Page[GameRecord]:
    """List the games that count for a team, the oldest first. A page may be short and still have a next."""
    seen, account = _result_and_team(arena, viewer, name, team)
    store = arena.store.games
    listed = [
        (each, id)
        for each in _appearances(seen, account)
        for id in store.every_id(GameIndex.of_tournament(each.part.tournament, each.entrant, result))
    ]
    page, teams = page_of(listed, limit, cursor), people.all_teams(arena)
    stored = store.get_any([id for _, id in page.items])
    views, tournament_of = [], cache(arena.store.tournaments.get_any)
    for (place, part, _), id in page.items:
        if seen.counts(place, [part.teams[bot] for bot in stored[id].bots if bot in part.teams]):
            players = _players(stored[id], part, tournament_of(part.tournament), teams)
            views.append(games.view(id, stored[id], players, "It is part of the contest."))
    return Page(views, page.cursor)


def replay(arena: Arena, viewer: StoredAccount, name: str, team: str | None, id: str) -> Replay:
    """Give the replay of one of a team's games in a stage. Only staff get its opponent's notes."""
    for _, part, entrant in _appearances(*_result_and_team(arena, viewer, name, team)):
        game = _game_in(arena, part, id)
        if game and entrant in game.bots:
            return replay_with_aliases(arena, part, id, notes_of=game.bots if viewer.is_staff else (entrant,))
    raise NotFound("This team has no game with this id in this stage.")


def replay_with_aliases(arena: Arena, part: ResultPart, id: str, notes_of: tuple[int, ...]) -> Replay:
    """Give the replay of a game in a part. The caller has made sure that its viewer may see it."""
    game, teams = _game_in(arena, part, id), people.all_teams(arena)
    assert game
    tournament = arena.store.tournaments.get_any(part.tournament)
    return games.replay_of(arena, tournament, id, game, _players(game, part, tournament, teams), notes_of)


def faults_of(arena: Arena, viewer: StoredAccount, name: str, team: str | None) -> list[FaultRecord]:
    """List the faults of a team's entry in a stage that are still kept, the newest first."""
    result, account = _result_and_team(arena, viewer, name, team)
    store = arena.store.games
    if account:
        staff_log.record_reading(arena, viewer, account, "faults")
    stored = [
        fault
        for _, part, entrant in _appearances(result, account)
        for fault in store.faults(entrant, part.tournament)
    ]
    stored.sort(key=lambda fault: -fault.at)
    return games.fault_views(stored, store.get_any(list({fault.game for fault in stored})))


def _result_and_team(
    arena: Arena, viewer: StoredAccount, name: str, named: str | None
) -> tuple[StoredResult, int | None]:
    """Give the result that the viewer may see, and the team that they name or were in for that stage."""
    team, stage = hand_ins.acting_for(arena, viewer, named, name), stages.find(arena, name)
    if viewer.is_staff:
        return results.numbered(arena, stage), team.account
    result = results.published(arena, stage, viewer)
    return result, results.own_team(result, viewer)


def _appearances(result: StoredResult, team: int | None) -> list[_Appearance]:
    entry = result.entries.get(team) if team else None
    return [
        _Appearance(place, part, entrant)
        for place, part in enumerate(result.parts)
        for entrant, its_team in part.teams.items()
        if entry and place >= entry.first_part and its_team == team
    ]


def _players(
    game: StoredGame, part: ResultPart, tournament: StoredTournament, teams: Mapping[int, Team]
) -> list[ReplayPlayer]:
    """Name a game's seats: an entry by its team's alias of today, and a house bot by its name."""
    return [
        ReplayPlayer(
            teams[part.teams[bot]].alias if bot in part.teams else str(tournament.entrants[bot].label)
        )
        for bot in game.bots
    ]


def _game_in(arena: Arena, part: ResultPart, id: str) -> StoredGame | None:
    is_in_part = games.is_game_id(id) and id.startswith(f"{part.tournament}-")
    return arena.store.games.get_any([id]).get(id) if is_in_part else None
