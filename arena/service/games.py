"""Finished games: lists of them, their replays and their faults."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from arena.core.errors import Conflict, Invalid, NotFound
from arena.core.model import Page, StoredBot, StoredTournament, split_game_id
from arena.service.context import Arena
from arena.store.packing import StoredGame, unpack_moves
from sdk.referee.replay import Replay, ReplayPlayer, make_replay

RESULTS = ("win", "draw", "loss", "fault")
"""What a list of games can be narrowed to."""

_GAME_ID = re.compile(r"[a-z0-9]{1,32}-[1-9][0-9]{0,9}")
_MOST_SEARCHED = 2000
_BATCH = 100


def find(arena: Arena, id: str) -> dict[str, Any]:
    return _shown(arena, {id: _stored(arena, id)})[0]


def of_tournament(
    arena: Arena,
    tournament: StoredTournament,
    bot: StoredBot | None,
    result: str | None,
    limit: int,
    cursor: int | None,
) -> Page[dict[str, Any]]:
    """The newest first."""
    if bot is None and result not in (None, "fault"):
        raise Invalid.field("result", f"A {result} is some bot's: say whose, with ?bot=.")
    ids = arena.store.games.newest(tournament.id, bot.id if bot else None, result, limit, cursor)
    return Page(_shown(arena, arena.store.games.get(ids.items)), ids.cursor)


def of_bot(
    arena: Arena,
    bot: StoredBot,
    opponent: StoredBot | None,
    result: str | None,
    limit: int,
    cursor: int | None,
) -> Page[dict[str, Any]]:
    """The newest first. Opponents have no index, so a page of those may be short and still have a next."""
    found: dict[str, StoredGame] = {}
    for _ in range(_MOST_SEARCHED // _BATCH):
        ids = arena.store.games.newest(None, bot.id, result, _BATCH if opponent else limit, cursor)
        for place, (id, game) in enumerate(arena.store.games.get(ids.items).items()):
            if len(found) == limit:
                return Page(_shown(arena, found), (ids.cursor or 0) + len(ids.items) - place)
            if opponent is None or opponent.id in game.bots:
                found[id] = game
        cursor = ids.cursor
        if cursor is None or len(found) == limit:
            break
    return Page(_shown(arena, found), cursor)


def replay(arena: Arena, id: str) -> Replay:
    game = _stored(arena, id)
    tournament = arena.store.tournaments.get(split_game_id(id)[0])
    _refuse_early_replays(arena, tournament)
    if game.result is None:
        raise Conflict("This game is void: the arena's own code failed in it, so it has no replay.")
    return _replay(arena, tournament, id, game)


def replays(arena: Arena, tournament: StoredTournament) -> Iterator[Replay]:
    """Those that have ended by now, the oldest first. They are read as they are wanted."""
    _refuse_early_replays(arena, tournament)
    games, count = arena.store.games, arena.store.games.count(tournament.id, None)
    return (
        _replay(arena, tournament, id, game)
        for start in range(0, count, _BATCH)
        for id, game in games.get(
            games.ids(tournament.id, None, None, start, min(start + _BATCH, count))
        ).items()
        if game.result
    )


def faults(arena: Arena, bot: StoredBot, game: str | None) -> list[dict[str, Any]]:
    """Those still kept, the newest first. They are for the bot's owner and the admin alone."""
    return [
        msgspec.structs.asdict(fault.report)
        | {"game": fault.game, "at": fault.at, "request": msgspec.json.decode(fault.report.request)}
        for fault in arena.store.games.faults(bot.id)
        if game in (None, fault.game)
    ]


def _stored(arena: Arena, id: str) -> StoredGame:
    game = arena.store.games.get([id]).get(id) if _GAME_ID.fullmatch(id) else None
    if game is None:
        raise NotFound("There is no finished game with this id.")
    return game


def _shown(arena: Arena, games: dict[str, StoredGame]) -> list[dict[str, Any]]:
    directory = arena.store.bots.directory().bots
    return [
        {
            "id": id,
            "tournament": split_game_id(id)[0],
            "players": _players(directory, game),
            "result": game.result,
            "faults": _faults_by_seat(game),
            "void": game.result is None,
            "rated": game.rated,
            "started_at": game.started_ms / 1000,
            "finished_at": (game.started_ms + game.took_ms) / 1000,
        }
        for id, game in games.items()
    ]


def _players(directory: dict[int, StoredBot], game: StoredGame) -> list[ReplayPlayer]:
    return [
        ReplayPlayer(directory[bot].name, version)
        for bot, version in zip(game.bots, game.versions, strict=True)
    ]


def _faults_by_seat(game: StoredGame) -> list[int]:
    counts = Counter(seat for seat, _ in game.faults.values())
    return [counts[seat] for seat in range(len(game.bots))]


def _refuse_early_replays(arena: Arena, tournament: StoredTournament) -> None:
    if tournament.options.duplicate and arena.store.tournaments.progress(tournament.id).finished_at is None:
        raise Conflict(
            "This tournament plays each deal several times, so its replays wait until it has ended."
        )


def _replay(arena: Arena, tournament: StoredTournament, id: str, game: StoredGame) -> Replay:
    assert game.result
    setup = tournament.setup(id, game.seed.hex())
    moves = unpack_moves(game, setup, arena.store.games.notes(id, game.bots))
    return make_replay(setup, _players(arena.store.bots.directory().bots, game), moves, game.result)
