"""The list of bots, and each one's page."""

from flask import Blueprint, Response

from arena.core.model import BOT_STATUSES
from arena.http.context import arena
from arena.service import bots, games
from arena.service.leaderboard import LeaderView, history, leaderboard, profile_of
from arena.web import query
from arena.web.charts import axis_for, latency_bands
from arena.web.games import asked_games
from arena.web.layout import render
from arena.web.leaderboard import ROWS
from engine.rules import TABLE_SIZES

LISTED = 50
VERSIONS = 8
OPPONENTS = 12

routes = Blueprint("bot_pages", __name__)


@routes.get("/bots")
def index() -> Response:
    owner, search = query.text("owner"), query.text("q")
    status = query.choice("status", BOT_STATUSES)
    found = [bot for bot in bots.listed(arena(), owner, status) if query.matches(search, bot.name, bot.owner)]
    sheet = query.sheet([bots.view(bot, viewer=None) for bot in reversed(found)], LISTED)
    return render("bots.html", sheet=sheet, boards=_boards(), owner=owner, search=search, status=status)


@routes.get("/bots/<name>")
def show(name: str) -> Response:
    bot = bots.find(arena(), name)
    profile, asked = profile_of(arena(), bot), asked_games()
    versions = query.sheet(history(arena(), bot), VERSIONS, "versions")
    opponents = sorted(profile.by_opponent.items(), key=lambda met: (-met[1].games, -met[1].losses, met[0]))
    return render(
        "bot.html",
        bot=bots.view(bot, viewer=None),
        joins_ladder=bot.joins_ladder,
        leaderboard_rows=ROWS,
        boards=_boards(),
        profile=profile,
        versions=versions,
        axis=axis_for(rating for version in versions.rows for rating in version.ratings),
        opponents=query.sheet(opponents, OPPONENTS, "opponents"),
        latency=latency_bands(profile.latency_histogram),
        asked=asked,
        games=games.of_bot(arena(), bot, *asked),
    )


def _boards() -> dict[int, dict[str, LeaderView]]:
    """The leaderboards' rows, by table size and name."""
    return {size: {row.bot: row for row in leaderboard(arena(), size).rows} for size in TABLE_SIZES}
