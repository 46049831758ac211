"""Serves a game's page, and reads the filters of the lists of games on other pages."""

from typing import NamedTuple

from flask import Blueprint, Response
from markupsafe import Markup

from arena.core.errors import Conflict
from arena.core.model import StoredBot
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import bots, games, tournaments
from arena.web import query
from arena.web.rendering import render
from sdk.api_replies.games import GameRecord
from sdk.stats.tally import placing
from sdk.viewer import STYLESHEETS, viewer_markup

GAMES_PER_PAGE = 12

routes = Blueprint("game_page", __name__)


class GameFilters(NamedTuple):
    """Which games a page's address asks for, in the order that the services take."""

    bot: StoredBot | None
    result: str | None
    limit: int
    cursor: int | None


def game_filters() -> GameFilters:
    result = query.choice("result", games.RESULTS)
    return GameFilters(asked_bot(), result, GAMES_PER_PAGE, query.whole_number("cursor"))


def asked_bot() -> StoredBot | None:
    """Find the bot that the address names with `?bot=`, if it names one."""
    name = query.text("bot")
    return bots.find(arena(), name, or_deleted=True) if name else None


@routes.app_template_filter()
def seat_of(game: GameRecord, bot: str) -> int:
    return [player.bot for player in game.players].index(bot)


@routes.app_template_filter()
def result_of(game: GameRecord, seat: int) -> str:
    """Give "win", "draw" or "loss"."""
    assert game.result
    return placing(game.result.ranks, seat, game.result.forfeits)


@routes.get("/games/<id>")
@shared(keep_s=5, follows="arena")
def show(id: str) -> Response:
    """Show a game in the replay viewer, or say why there is nothing to watch."""
    game = games.find(arena(), id)
    viewer = why_no_replay = None
    if game.unplayed:
        why_no_replay = "This game was not played: a bot that has been withdrawn forfeits it without a move."
    else:
        try:
            viewer = Markup(viewer_markup(games.replay(arena(), id)))
        except Conflict as refusal:
            why_no_replay = str(refusal)
    return render(
        "game.html",
        game=game,
        tournament_name=tournaments.find(arena(), game.tournament).name,
        viewer=viewer,
        stylesheets=STYLESHEETS,
        why_no_replay=why_no_replay,
    )
