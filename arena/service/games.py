"""Lists finished games, and gives their replays and faults."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from msgspec import json
from msgspec.structs import asdict

from arena.core.errors import Conflict, Invalid, NotFound
from arena.core.model import Page, StoredBot, StoredTournament, as_datetime, split_game_id
from arena.core.rated import why_game_is_left_out, why_game_is_unrated
from arena.service.bots import require_version
from arena.service.context import Arena
from arena.store.games import GameIndex
from arena.store.packing import StoredGame, unpack_moves
from arena.store.recording import StoredFault
from sdk.api_replies.bots import FaultRecord
from sdk.api_replies.games import GameRecord
from sdk.referee.replay import Replay, ReplayPlayer, make_replay

RESULTS = ("win", "draw", "loss", "fault")
"""What a list of games can be narrowed to."""

_GAME_ID = re.compile(r"[a-z0-9]{1,32}-[1-9][0-9]{0,9}")
_UNKNOWN = "There is no finished game with this id."
_MOST_SEARCHED = 2000
_BATCH = 100


def find(arena: Arena, id: str) -> GameRecord:
    return views_of(arena, {id: _stored_game(arena, id)})[0]


def of_tournament(
    arena: Arena,
    tournament: StoredTournament,
    bot: StoredBot | None,
    result: str | None,
    limit: int,
    cursor: int | None,
) -> Page[GameRecord]:
    """List a tournament's games, or one bot's in it, the newest first."""
    if bot is None and result not in (None, "fault"):
        raise Invalid.field("result", f"A {result} is some bot's, so name a bot too.")
    index = GameIndex.of_tournament(tournament.id, bot.id if bot else None, result)
    ids = arena.store.games.newest(index, limit, cursor)
    return Page(views_of(arena, arena.store.games.get(ids.items)), ids.cursor)


def of_bot(
    arena: Arena,
    bot: StoredBot,
    opponent: StoredBot | None,
    result: str | None,
    limit: int,
    cursor: int | None,
    version: int | None = None,
) -> Page[GameRecord]:
    """List a bot's games, or one version's, the newest first.

    Opponents have no index, so a page of games against one may be short and still have a next.
    """
    index = GameIndex.of_bot(bot.id, version and require_version(bot, version), result)
    found: dict[str, StoredGame] = {}
    for _ in range(_MOST_SEARCHED // _BATCH):
        ids = arena.store.games.newest(index, _BATCH if opponent else limit, cursor)
        games = arena.store.games.get(ids.items)  # It lacks those of a tournament that is being deleted.
        for place, id in enumerate(ids.items):
            if len(found) == limit:
                return Page(views_of(arena, found), (ids.cursor or 0) + len(ids.items) - place)
            if (game := games.get(id)) and (opponent is None or opponent.id in game.bots):
                found[id] = game
        cursor = ids.cursor
        if cursor is None or len(found) == limit:
            break
    return Page(views_of(arena, found), cursor)


def replay(arena: Arena, id: str) -> Replay:
    game = _stored_game(arena, id)
    tournament = arena.store.tournaments.get(split_game_id(id)[0])
    _refuse_early_replays(arena, tournament)
    return _replay(arena, tournament, id, game)


def replays(arena: Arena, tournament: StoredTournament) -> Iterator[Replay]:
    """Give the replays of the games that have ended, the oldest first. They are read as they are wanted."""
    _refuse_early_replays(arena, tournament)
    games, index = arena.store.games, GameIndex.of_tournament(tournament.id)
    count = games.count(tournament.id)
    return (
        _replay(arena, tournament, id, game)
        for start in range(0, count, _BATCH)
        for id, game in games.get(games.ids(index, start, min(start + _BATCH, count))).items()
        if game.result
    )


def faults(arena: Arena, bot: StoredBot, game: str | None) -> list[FaultRecord]:
    """List a bot's faults that are still kept, or those of one game, the newest first."""
    found = [fault for fault in arena.store.games.faults(bot.id) if game in (None, fault.game)]
    games = arena.store.games.get(list({fault.game for fault in found}))
    return fault_views([fault for fault in found if fault.game in games], games)


def fault_views(found: list[StoredFault], games: Mapping[str, StoredGame]) -> list[FaultRecord]:
    return [
        FaultRecord(
            **asdict(fault.report) | {"request": json.decode(fault.report.request)},
            game=fault.game,
            version=games[fault.game].versions[fault.report.seat],
            at=as_datetime(fault.at),
        )
        for fault in found
    ]


def is_game_id(text: str) -> bool:
    return bool(_GAME_ID.fullmatch(text))


def _stored_game(arena: Arena, id: str) -> StoredGame:
    game = arena.store.games.get([id]).get(id) if is_game_id(id) else None
    if game is None:
        raise NotFound(_UNKNOWN)
    return game


def views_of(arena: Arena, games: dict[str, StoredGame]) -> list[GameRecord]:
    directory = arena.store.bots.directory().bots
    tournament_of = cache(arena.store.tournaments.get)
    return [
        view(
            id,
            game,
            _players(directory, game),
            _why_unrated(tournament_of(split_game_id(id)[0]), game, directory),
        )
        for id, game in games.items()
    ]


def view(id: str, game: StoredGame, players: list[ReplayPlayer], unrated_reason: str | None) -> GameRecord:
    return GameRecord(
        id=id,
        tournament=split_game_id(id)[0],
        players=players,
        result=game.result,
        faults=[game.faults_of(seat) for seat in range(len(game.bots))],
        void=game.result is None,
        unplayed=game.is_unplayed,
        rated=game.rated and unrated_reason is None,
        unrated_reason=unrated_reason,
        started_at=as_datetime(game.started_ms / 1000),
        finished_at=as_datetime((game.started_ms + game.took_ms) / 1000),
    )


def replay_of(
    arena: Arena,
    tournament: StoredTournament,
    id: str,
    game: StoredGame,
    players: list[ReplayPlayer],
    notes_of: Sequence[int],
) -> Replay:
    """Make a game's replay, with the notes of only some of its bots."""
    if game.result is None:
        raise Conflict("This game is void: the arena's own code failed in it, so it has no replay.")
    setup = tournament.setup(id, game.seed.hex())
    moves = unpack_moves(game, setup, arena.store.games.notes(id, notes_of))
    return make_replay(setup, players, moves, game.result)


def _why_unrated(
    tournament: StoredTournament, game: StoredGame, directory: dict[int, StoredBot]
) -> str | None:
    if game.rated:
        return why_game_is_left_out(tournament, [directory[bot] for bot in game.bots])
    return why_game_is_unrated(
        tournament, is_void=game.result is None, has_withdrawn_bot=bool(game.withdrawn_seats)
    )


def _players(directory: dict[int, StoredBot], game: StoredGame) -> list[ReplayPlayer]:
    return [
        ReplayPlayer(directory[bot].name, version)
        for bot, version in zip(game.bots, game.versions, strict=True)
    ]


def are_replays_held_back(arena: Arena, tournament: str) -> bool:
    store = arena.store.tournaments
    return store.get(tournament).options.duplicate and store.progress(tournament).finished_at is None


def _refuse_early_replays(arena: Arena, tournament: StoredTournament) -> None:
    if are_replays_held_back(arena, tournament.id):
        raise Conflict(
            "This tournament plays each deal several times, so its replays wait until it has ended."
        )


def _replay(arena: Arena, tournament: StoredTournament, id: str, game: StoredGame) -> Replay:
    players = _players(arena.store.bots.directory().bots, game)
    return replay_of(arena, tournament, id, game, players, notes_of=game.bots)
