"""The routes for the leaderboard."""

import json
from typing import Any

from flask import Response, request

from arena.api.fields import QueryNumber, one_of
from arena.api.paging import PageQuery, list_of, next_link
from arena.api.routes import Routes, text_reply
from arena.api.rows import FormatQuery, RowSchema, csv_response, encoded_once
from arena.core.model import BOT_STATUSES, page_of
from arena.http.context import arena
from arena.service.leaderboard import Leaderboard, leaderboard

routes = Routes("leaderboard", "Ratings from rated games, for each table size.")


class LeaderSchema(RowSchema):
    status = one_of(BOT_STATUSES, "Only `active` and `down` bots are listed.")


class LeaderboardQuery(PageQuery, FormatQuery):
    table_size = QueryNumber(2, 4, "Each has ratings of its own.", load_default=2)


@routes.get("/leaderboard")
@routes.arguments(LeaderboardQuery, location="query")
@routes.response(200, list_of(LeaderSchema))
@routes.alt_response(200, **text_reply("text/csv", "As CSV it has every row, unless a `limit` is given."))
def get_leaderboard(query: dict[str, Any]) -> Response:
    """The bots, by the lower end of their ratings' intervals"""
    board = leaderboard(arena(), query["table_size"])
    if query["format"] != "json":
        limit = query["limit"] if "limit" in request.args else len(board.rows)
        rows = page_of(board.rows, limit, query["cursor"]).items
        return csv_response(LeaderSchema(), rows, query["format"], f"leaderboard-{query['table_size']}")
    page = page_of(_encoded_rows(board), query["limit"], query["cursor"])
    body = f'{{"items":[{",".join(page.items)}],"next":{json.dumps(next_link(page.cursor))}}}\n'
    return Response(body, mimetype="application/json")


@encoded_once
def _encoded_rows(board: Leaderboard) -> list[str]:
    """Serialize the rows once for each fit, since everyone keeps reloading them."""
    return [json.dumps(row, separators=(",", ":")) for row in LeaderSchema(many=True).dump(board.rows)]
