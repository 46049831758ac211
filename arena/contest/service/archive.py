"""Gives what an archive needs and no other route has: every team's past members, and every replay."""

from collections.abc import Iterator, Mapping

from arena.contest.core.roster import Person, Roster, Team
from arena.contest.core.stages import StoredStage
from arena.contest.service import people, results, stages
from arena.contest.service.context import store_of
from arena.contest.service.scoring import read_result
from arena.core.model import Page, as_datetime
from arena.service import games
from arena.service.context import Arena
from arena.store.games import GameIndex
from sdk.api_replies.contest.end_of_term import ArchivedTable, ArchivedTeam, ArchiveIndex, Membership
from sdk.referee.replay import Replay, ReplayPlayer

_REPLAYS_AT_ONCE = 100


def index(arena: Arena) -> ArchiveIndex:
    """Raises Conflict while a stage is being played, since its grades are about to change."""
    store = store_of(arena)
    roster, played = store.roster.get(), [stage for stage in store.stages.all() if stage.results]
    for stage in played:
        results.final(arena, stage)
    members: dict[int, list[Membership]] = {team: [] for team in roster.teams}
    for person in roster.people.values():
        for team, membership in _memberships(person):
            members[team].append(membership)
    return ArchiveIndex(
        teams=[
            ArchivedTeam(team.name, team.alias, team.group, team.is_erased, members[team.account])
            for team in roster.teams.values()
        ],
        tables=[table for stage in played for table in _tables(arena, stage, roster)],
        knockouts=[knockout.stage for knockout in store.knockouts.all()],
    )


def replays(arena: Arena, name: str, limit: int, cursor: int | None) -> Page[Replay]:
    """Give a page of the replays of all a stage's tables and of its knockout, with both sides' notes."""
    start = skipped = cursor or 0
    for tournament in _tournaments(arena, stages.find(arena, name)):
        end = skipped + min(limit, _REPLAYS_AT_ONCE)
        if ids := arena.store.games.ids(GameIndex.of_tournament(tournament, None, None), skipped, end):
            return Page(_replays(arena, tournament, ids, people.all_teams(arena)), start + len(ids))
        skipped -= arena.store.games.count(tournament)
    return Page([], None)


def _memberships(person: Person) -> Iterator[tuple[int, Membership]]:
    ends = [*(move.at for move in person.moves[1:]), None]
    for move, end in zip(person.moves, ends, strict=True):
        if move.team:
            joined_at, left_at = as_datetime(move.at or None), as_datetime(end)
            yield move.team, Membership(person.id, person.name, person.other_ids, joined_at, left_at)


def _tables(arena: Arena, stage: StoredStage, roster: Roster) -> Iterator[ArchivedTable]:
    for id in stage.results:
        result = read_result(arena, stage, id)
        members = {
            roster.teams[team].name: [person.id for person in its_members]
            for team, its_members in roster.members(result.members).items()
        }
        yield ArchivedTable(stage.name, result.number, members, result.tournaments)


def _tournaments(arena: Arena, stage: StoredStage) -> list[str]:
    store = store_of(arena)
    ids = [tournament for id in stage.results for tournament in store.stages.result(id).tournaments]
    if knockout := store.knockouts.of(stage.name):
        ids += [played.part.tournament for played in knockout.rounds]
    return list(dict.fromkeys(ids))


def _replays(arena: Arena, id: str, game_ids: list[str], teams: Mapping[int, Team]) -> list[Replay]:
    """A void game has none."""
    tournament = arena.store.tournaments.get_any(id)
    players = {
        bot: ReplayPlayer(teams[each.owner_id].alias if each.owner_id in teams else str(each.label))
        for bot, each in tournament.entrants.items()
    }
    return [
        games.replay_of(arena, tournament, game_id, game, [players[bot] for bot in game.bots], game.bots)
        for game_id, game in arena.store.games.get_any(game_ids).items()
        if game.result
    ]
