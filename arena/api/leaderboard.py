"""The routes for the leaderboard."""

from typing import Any

from flask import Response, request

from arena.api.fields import QueryNumber
from arena.api.paging import PageQuery, listing
from arena.api.routes import Routes, text_reply
from arena.api.rows import FIRST_CSV_COLUMNS, FormatQuery, csv_response
from arena.core.model import page_of
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service.leaderboard import leaderboard
from sdk.api_replies.common import Listing
from sdk.api_replies.tournaments import Leader

routes = Routes("leaderboard", "Ratings from rated games, for each table size.")

_CSV_COLUMNS = (*FIRST_CSV_COLUMNS, "status", "latency_p50_ms", "latency_p95_ms", "isolated")


class LeaderboardQuery(PageQuery, FormatQuery):
    table_size = QueryNumber(2, 4, "Each has ratings of its own.", load_default=2)


@routes.get("/leaderboard")
@routes.arguments(LeaderboardQuery, location="query")
@routes.response(200, Listing[Leader])
@routes.alt_response(200, **text_reply("text/csv", "As CSV it has every row, unless a `limit` is given."))
@shared()
def get_leaderboard(query: dict[str, Any]) -> Listing[Leader] | Response:
    """The bots, by the lower end of their ratings' intervals

    While games are being played, it may be some seconds old.
    """
    board = leaderboard(arena(), query["table_size"])
    if query["format"] != "json":
        limit = query["limit"] if "limit" in request.args else len(board.rows)
        rows = page_of(board.rows, limit, query["cursor"]).items
        return csv_response(_CSV_COLUMNS, rows, query["format"], f"leaderboard-{query['table_size']}")
    return listing(page_of(board.rows, query["limit"], query["cursor"]))
