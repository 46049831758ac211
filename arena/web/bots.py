"""Serves the list of bots, and each one's page."""

from dataclasses import replace

from flask import Blueprint, Response

from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import bots, games, rating_policy
from arena.service.leaderboard import history, leaderboard, profile_of
from arena.web import query
from arena.web.charts import latency_bands, rating_axis
from arena.web.games import game_filters
from arena.web.leaderboard import LEADERS_PER_PAGE
from arena.web.rendering import render
from engine.rules import TABLE_SIZES
from sdk.api_replies.bots import BOT_STATUSES
from sdk.api_replies.tournaments import Leader

BOTS_PER_PAGE = 50
VERSIONS_PER_PAGE = 8
OPPONENTS_PER_PAGE = 12

routes = Blueprint("bot_pages", __name__)


@routes.get("/bots")
@shared(keep_s=1, follows="arena")
def index() -> Response:
    """List the bots, the newest first. A search finds retired ones too."""
    owner, search = query.text("owner"), query.text("q")
    status = query.choice("status", BOT_STATUSES)
    listed = bots.listed(arena(), owner, status)
    if search and not status:
        listed = [*bots.listed(arena(), owner, "retired"), *listed]
    found = [bot for bot in reversed(listed) if query.matches(search, bot.name, bot.owner)]
    page, leaderboards = query.numbered_page(found, BOTS_PER_PAGE), _leaderboards()
    rows = ((bot, by_name.get(bot.name)) for bot in page.rows for by_name in leaderboards.values())
    return render(
        "bots.html",
        page=replace(page, rows=[bots.view(bot, viewer=None) for bot in page.rows]),  # type: ignore[misc]
        leaderboards=leaderboards,
        rated_rows=[row for bot, row in rows if row and row.version == bot.version],
        owner=owner,
        search=search,
        status=status,
    )


@routes.get("/bots/<name>")
@shared(keep_s=1, follows="arena")
def show(name: str) -> Response:
    """Show a bot, with the results of one version: the current one, unless the address names another."""
    bot = bots.find(arena(), name)
    asked_version = query.whole_number("version")
    version = bot.version if asked_version is None else bots.require_version(bot, asked_version)
    profile, asked = profile_of(arena(), bot, version), game_filters()
    all_versions = history(arena(), bot)
    versions = query.numbered_page(all_versions, VERSIONS_PER_PAGE, "versions")
    ratings = next(each.ratings for each in all_versions if each.version == version)
    opponents = sorted(profile.by_opponent.items(), key=lambda met: (-met[1].games, -met[1].losses, met[0]))
    return render(
        "bot.html",
        bot=bots.view(bot, viewer=None),
        is_house_bot=bot.house,
        has_ladder=rating_policy.in_force(arena()).ladder,
        version=version,
        ratings={rating.table_size: rating for rating in ratings},
        leaderboards=_leaderboards(),
        leaders_per_page=LEADERS_PER_PAGE,
        profile=profile,
        versions=versions,
        axis=rating_axis(rating for each in versions.rows for rating in each.ratings),
        opponents=query.numbered_page(opponents, OPPONENTS_PER_PAGE, "opponents"),
        latency=latency_bands(profile.latency_histogram),
        asked=asked,
        games=games.of_bot(arena(), bot, *asked, version=version),
    )


def _leaderboards() -> dict[int, dict[str, Leader]]:
    """Give the leaderboards' rows, by table size and then by the bot's name."""
    return {size: leaderboard(arena(), size).by_name for size in TABLE_SIZES}
