"""A game's page, and the filters of the lists that lead to it."""

from typing import NamedTuple

from flask import Blueprint, Response
from markupsafe import Markup

from arena.core.errors import Conflict
from arena.core.model import StoredBot
from arena.http.context import arena
from arena.service import bots, games, tournaments
from arena.web import query
from arena.web.layout import render
from sdk.stats.tally import placing
from sdk.viewer import STYLESHEETS, viewer_markup

LISTED = 12

routes = Blueprint("game_page", __name__)


class AskedGames(NamedTuple):
    bot: StoredBot | None
    result: str | None
    limit: int
    cursor: int | None


def asked_games() -> AskedGames:
    name = query.text("bot")
    result = query.choice("result", games.RESULTS)
    return AskedGames(bots.find(arena(), name) if name else None, result, LISTED, query.place("cursor"))


@routes.app_template_filter()
def result_for(game: games.GameView, bot: str) -> str:
    assert game.result
    return placing(
        game.result.ranks, [player.bot for player in game.players].index(bot), game.result.forfeits
    )


@routes.get("/games/<id>")
def show(id: str) -> Response:
    game = games.find(arena(), id)
    try:
        viewer, why_not = Markup(viewer_markup(games.replay(arena(), id))), None
    except Conflict as refusal:
        viewer, why_not = None, str(refusal)
    tournament = tournaments.find(arena(), game.tournament)
    return render(
        "game.html",
        game=game,
        tournament_name=tournament.name,
        viewer=viewer,
        stylesheets=STYLESHEETS,
        why_not=why_not,
    )
