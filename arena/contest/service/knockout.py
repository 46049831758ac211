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
from arena.contest.core.stages import TablePart
from arena.contest.service import games, log, stages, tables
from arena.contest.service.entries import addresses_among, restore_addresses
from arena.core.errors import Conflict
from arena.core.model import Pairing, StoredAccount, game_id
from arena.service import tournaments
from arena.service.context import Arena
from arena.store.packing import StoredGame
from sdk.api_replies.contest.knockout import MatchResult
from sdk.stats.tally import placing


def start(
    arena: Arena, by: StoredAccount, name: str, top: int | None, games_each: int | None, again: bool
) -> None:
    """Draw a knockout among a stage's best teams, and start it. Asking for the one it has changes nothing."""
    stage = stages.find(arena, name)
    tables.final_table(arena, name)
    table, old = tables.numbered(stage, None), arena.store.knockouts.of(name)
    teams = list(tables.shares_of(arena, table))[: top or DEFAULT_TEAMS]
    games_each = games_each and games_each + games_each % 2
    if old and not again:
        if (top and len(teams) != len(old.entries)) or games_each not in (None, old.games):
            has = f"a knockout of {len(old.entries)} teams, with {old.games} games a match"
            raise Conflict.field("again", f"{stage.name} already has {has}.")
        return
    if len(teams) < 2:
        raise Conflict(f"{stage.name} is being played again. Wait for its table.")
    drawn = StoredKnockout(
        id=tournaments.new_id(),
        stage=stage.name,
        table=table.number,
        games=games_each or DEFAULT_GAMES,
        limits=table.limits,
        entries={team: table.entries[team] for team in teams},
        slots=draw(teams, secrets.SystemRandom()),
    )
    restore_addresses(arena, addresses_among(arena, drawn.entries))
    _play_on(arena, old, drawn)
    if old and old.playing:
        games.cancel(arena, [old.playing])
    log.record(arena, by, f"drew {'a new' if old else 'the'} knockout of {stage.name}, {len(teams)} teams")


def advance_all(arena: Arena) -> None:
    """Settle each round whose games have ended, and start the next. The workers' upkeep calls this."""
    for knockout in arena.store.knockouts.all():
        if (part := knockout.playing) and arena.store.tournaments.progress(part.tournament).finished_at:
            results = [_result(arena, knockout, part, match) for match in _next_matches(knockout)]
            settled = replace(knockout, rounds=[*knockout.rounds, PlayedRound(part, results)], playing=None)
            with suppress(Conflict):
                _play_on(arena, knockout, settled)


def game_ids(knockout: StoredKnockout, part: TablePart, match: BracketMatch) -> list[str]:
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


def _play_on(arena: Arena, old: StoredKnockout | None, new: StoredKnockout) -> None:
    """Start the next round of `new`, if it has one, and store it. Raises Conflict unless `old` is stored."""
    if not new.is_finished:
        pairings = [
            Pairing(new.entries[upper].bot, new.entries[lower].bot, new.games + SPARE_GAMES)
            for upper, lower in map(_teams, _next_matches(new))
        ]
        new = replace(new, playing=games.start(arena, new.stage, new.entries, pairings, new.limits))

    def changed(now: StoredKnockout | None) -> StoredKnockout:
        if now != old:
            raise Conflict(f"The knockout of {new.stage} has just changed. Try again.")
        return new

    try:
        arena.store.knockouts.update(new.stage, changed)
    except Conflict:
        games.cancel(arena, [new.playing] if new.playing else [])
        raise


def _result(arena: Arena, knockout: StoredKnockout, part: TablePart, match: BracketMatch) -> MatchResult:
    ids, teams = game_ids(knockout, part, match), _teams(match)
    played = {id: game for id, game in arena.store.games.get(ids).items() if game.result}
    bots = [knockout.entries[team].bot for team in teams]
    return decide(
        winners=[_winning_side(played[id], bots) if id in played else None for id in ids],
        games=knockout.games,
        higher_seed=teams.index(min(teams, key=knockout.seed_of)),
        watchable=[place for place, id in enumerate(ids) if id in played],
    )


def _winning_side(game: StoredGame, bots: Sequence[int]) -> int | None:
    won = (bot for seat, bot in enumerate(game.bots) if placing(game.ranks, seat, game.forfeits) == "win")
    return next(map(bots.index, won), None)
