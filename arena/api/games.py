"""The routes for finished games and their replays."""

from contextlib import ExitStack
from typing import Any

from flask import Response

from arena.api.access import client_address
from arena.api.fields import QueryNumber, one_of, text
from arena.api.paging import PageQuery, listing
from arena.api.routes import Routes, text_reply
from arena.core.model import StoredBot
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import bots, games, tournaments
from arena.service.concurrency import ConcurrencyLimit
from sdk.api_replies.common import Listing
from sdk.api_replies.games import GameRecord
from sdk.referee.replay import Replay

routes = Routes("games", "Every game is kept, and can be played back.")

_DOWNLOADS = ConcurrencyLimit("downloads of replays", each=4, in_all=8)


class GamesQuery(PageQuery):
    bot = text(200, "Only games with this bot in them.", load_default=None, allow_none=False)
    result = one_of(
        games.RESULTS,
        "Only games that the bot won, drew, lost, or had a fault in.",
        load_default=None,
        allow_none=False,
    )


class BotGamesQuery(GamesQuery):
    version = QueryNumber(1, 10**9, "Only this version's games.", load_default=None, allow_none=False)


@routes.get("/tournaments/<id>/games")
@routes.arguments(GamesQuery, location="query")
@routes.response(200, Listing[GameRecord])
@shared()
def list_tournament_games(query: dict[str, Any], id: str) -> Listing[GameRecord]:
    """A tournament's finished games, the newest first

    Every `result` but `fault` needs a `bot`.
    """
    tournament = tournaments.find(arena(), id)
    return listing(games.of_tournament(arena(), tournament, _bot(query.pop("bot")), **query))


@routes.get("/bots/<name>/games")
@routes.arguments(BotGamesQuery, location="query")
@routes.response(200, Listing[GameRecord])
@shared()
def list_bot_games(query: dict[str, Any], name: str) -> Listing[GameRecord]:
    """A bot's finished games, the newest first

    `bot` names an opponent. With it a page may be short, or empty, and still have a `next`.
    """
    return listing(games.of_bot(arena(), bots.find(arena(), name), _bot(query.pop("bot")), **query))


@routes.get("/games/<id>")
@routes.response(200, GameRecord)
def get_game(id: str) -> GameRecord:
    """One finished game"""
    return games.find(arena(), id)


@routes.get("/games/<id>/replay")
@routes.response(200, Replay)
@routes.alt_response(409, "CONFLICT")
@shared()
def get_replay(id: str) -> Response:
    """A game's replay, with nothing hidden

    The manual's protocol.md describes its format. A void game has none, and a `duplicate` tournament's are
    held back until it ends: both are a 409.
    """
    return Response(games.replay(arena(), id).to_json(), mimetype="application/json")


@routes.get("/tournaments/<id>/replays")
@routes.alt_response(200, **text_reply("application/x-ndjson", "One replay a line, the oldest first."))
@routes.alt_response(409, "CONFLICT")
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def stream_replays(id: str) -> Response:
    """All of a tournament's replays"""
    replays = games.replays(arena(), tournaments.find(arena(), id))
    download = ExitStack()
    download.enter_context(_DOWNLOADS.admit(client_address()))
    response = Response((replay.to_json() + b"\n" for replay in replays), mimetype="application/x-ndjson")
    response.call_on_close(download.close)
    return response


def _bot(name: str | None) -> StoredBot | None:
    return None if name is None else bots.find(arena(), name, or_deleted=True)
