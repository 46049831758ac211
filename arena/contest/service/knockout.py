"""Draws a stage's knockout, and plays it round by round. knockout_show.py says who may see what of it."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from arena.contest.core.knockout import (
    DEFAULT_GAMES,
    DEFAULT_TEAMS,
    SPARE_GAMES,
    BracketMatch,
    PlayedRound,
    StoredKnockout,
    decide,
    draw,
)
from arena.contest.core.results import ResultPart
from arena.contest.core.stages import StoredStage
from arena.contest.service import results, stages
from arena.contest.service.context import store_of
from arena.contest.service.games import Entrants
from arena.contest.store.effects import Effects
from arena.core.errors import Conflict
from arena.core.model import Pairing, StaffLogLine, StoredAccount, game_id
from arena.service import staff_log, tournaments
from arena.service.context import Arena
from arena.store.packing import StoredGame
from sdk.api_replies.contest.knockout import MatchResult
from sdk.stats.tally import placing


def start(
    arena: Arena, by: StoredAccount, name: str, top: int | None, games_each: int | None, again: bool
) -> None:
    """Draw a knockout among a stage's best teams, and start it. Asking for the one it has changes nothing."""
    stage = stages.find(arena, name)
    (result, scores), old = results.final(arena, stage), store_of(arena).knockouts.of(name)
    teams = [team for team in scores.teams if not result.entries[team].is_erased][: top or DEFAULT_TEAMS]
    if len(teams) < 2:
        raise Conflict("A knockout needs two teams.")
    games_each = games_each and games_each + games_each % 2
    if old and not again:
        if (top and len(teams) != len(old.entries)) or games_each not in (None, old.games):
            has = f"a knockout of {len(old.entries)} teams, with {old.games} games a match"
            raise Conflict.field("again", f"{stage.name} already has {has}.")
        return
    drawn = StoredKnockout(
        id=tournaments.new_id(),
        stage=stage.name,
        result=result.number,
        games=games_each or DEFAULT_GAMES,
        limits=result.limits,
        entries={team: result.entries[team] for team in teams},
        slots=draw(teams, secrets.SystemRandom()),
    )
    action = f"drew {'a new' if old else 'the'} knockout of {stage.name}, {len(teams)} teams"
    _play_on(arena, old, drawn, staff_log.line(by, action), drawn_from=stage)


def advance_all(arena: Arena) -> None:
    """Settle each round whose games have ended, and start the next. The workers' upkeep calls this."""
    for knockout in store_of(arena).knockouts.all():
        if (part := knockout.playing) and arena.store.tournaments.progress(part.tournament).finished_at:
            decided = [_result(arena, knockout, part, match) for match in _next_matches(knockout)]
            settled = replace(knockout, rounds=[*knockout.rounds, PlayedRound(part, decided)], playing=None)
            with suppress(Conflict):
                _play_on(arena, knockout, settled)


def game_ids(knockout: StoredKnockout, part: ResultPart, match: BracketMatch) -> list[str]:
    """List the ids of a match's games, the spare ones included, given the tournament of its round."""
    before = sum(other.round == match.round for other in knockout.matches()[: match.number - 1])
    each = knockout.games + SPARE_GAMES
    return [game_id(part.tournament, before * each + place) for place in range(each)]


def _next_matches(knockout: StoredKnockout) -> list[BracketMatch]:
    return [match for match in knockout.matches() if match.round == len(knockout.rounds)]


def _teams(match: BracketMatch) -> tuple[int, int]:
    upper, lower = match.teams
    assert upper and lower
    return upper, lower


def _play_on(
    arena: Arena,
    old: StoredKnockout | None,
    new: StoredKnockout,
    line: StaffLogLine | None = None,
    drawn_from: StoredStage | None = None,
) -> None:
    """Store `new` in one write with its next round, if it has one. Raises Conflict unless `old` is stored."""
    starts = []
    if not new.is_finished:
        pairs = list(map(_teams, _next_matches(new)))
        entrants = Entrants(arena, {team: new.entries[team] for pair in pairs for team in pair})
        pairings = [
            Pairing(entrants.id_of[upper], entrants.id_of[lower], new.games + SPARE_GAMES)
            for upper, lower in pairs
        ]
        new = replace(new, playing=entrants.draft(new.stage, pairings, new.limits))
        starts = entrants.tournaments

    def changed(now: StoredKnockout | None) -> StoredKnockout:
        if now != old:
            raise Conflict(f"The knockout of {new.stage} has just changed. Try again.")
        if drawn_from:
            stages.require_same_results(drawn_from, stages.find(arena, new.stage))
        return new

    cancels = [old.playing.tournament] if old and old.playing else []
    store_of(arena).knockouts.update(new.stage, changed, Effects(line, starts, cancels))
    tournaments.call_workers(arena)


def _result(arena: Arena, knockout: StoredKnockout, part: ResultPart, match: BracketMatch) -> MatchResult:
    ids, teams = game_ids(knockout, part, match), _teams(match)
    played = {id: game for id, game in arena.store.games.get_any(ids).items() if game.result}
    id_of = {team: id for id, team in part.teams.items()}
    bots = [id_of[team] for team in teams]
    return decide(
        winners=[_winning_side(played[id], bots) if id in played else None for id in ids],
        games=knockout.games,
        higher_seed=teams.index(min(teams, key=knockout.seed_of)),
        watchable=[place for place, id in enumerate(ids) if id in played],
    )


def _winning_side(game: StoredGame, bots: Sequence[int]) -> int | None:
    won = (bot for seat, bot in enumerate(game.bots) if placing(game.ranks, seat, game.forfeits) == "win")
    return next(map(bots.index, won), None)
