"""Serves the front page, which is the leaderboard."""

from flask import Blueprint, Response

from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import bots, tournaments
from arena.service.leaderboard import leaderboard
from arena.web import query
from arena.web.charts import podium, rating_axis
from arena.web.rendering import render
from arena.web.tournaments import cards_of
from engine.rules import TABLE_SIZES

LEADERS_PER_PAGE = 50
LATEST_TOURNAMENTS = 3

routes = Blueprint("leaderboard_page", __name__)


@routes.get("/")
@shared(keep_s=1, follows="arena")
def show() -> Response:
    """Show the leaderboard of the chosen table size, or else of the smallest that has one."""
    rows_by_size = {size: leaderboard(arena(), size).rows for size in TABLE_SIZES}
    smallest_played = next((size for size, rows in rows_by_size.items() if rows), TABLE_SIZES[0])
    size, search = query.choice("table_size", TABLE_SIZES) or smallest_played, query.text("q")
    found = [row for row in rows_by_size[size] if query.matches(search, row.bot, row.owner or "")]
    page = query.numbered_page(found, LEADERS_PER_PAGE)
    return render(
        "leaderboard.html",
        size=size,
        rated={size: len(rows) for size, rows in rows_by_size.items()},
        registered=sum(not bot.has_left for bot in bots.listed(arena())),
        leaders=podium(rows_by_size[size]),
        search=search,
        page=page,
        axis=rating_axis(page.rows),
        tournaments=cards_of(tournaments.listed(arena(), LATEST_TOURNAMENTS).items),
    )
