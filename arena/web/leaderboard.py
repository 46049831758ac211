"""The front page."""

from flask import Blueprint, Response

from arena.http.context import arena, link
from arena.service import bots
from arena.service.leaderboard import leaderboard
from arena.web import query, tournaments
from arena.web.charts import axis_for, podium
from arena.web.layout import render
from engine.rules import TABLE_SIZES

ROWS = 50
LATEST_TOURNAMENTS = 3

routes = Blueprint("leaderboard_page", __name__)


@routes.get("/")
def show() -> Response:
    boards = {size: leaderboard(arena(), size).rows for size in TABLE_SIZES}
    size = query.choice("table_size", TABLE_SIZES) or next(filter(boards.get, boards), TABLE_SIZES[0])
    search = query.text("q")
    sheet = query.sheet(
        [row for row in boards[size] if query.matches(search, row.bot, row.owner or "")], ROWS
    )
    return render(
        "leaderboard.html",
        size=size,
        rated={size: len(rows) for size, rows in boards.items()},
        registered=sum(not bot.has_left for bot in bots.listed(arena())),
        leaders=podium(boards[size]),
        search=search,
        sheet=sheet,
        axis=axis_for(sheet.rows),
        tournaments=tournaments.newest(LATEST_TOURNAMENTS).items,
        has_ladder=arena().settings.ladder,
        arena_url=link(""),
        bot_url="http://localhost:8080" if arena().settings.local_only else "https://my-bot.example",
    )
