"""Serves the pages on which a visitor learns the rules, and plays against house bots."""

from flask import Blueprint, Response
from markupsafe import Markup

from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import practice
from arena.web.rendering import render
from sdk.bots import HOUSE_BOTS
from sdk.viewer import STYLESHEETS, table_parts, viewer_markup
from sdk.viewer.names import split_names

_LEVELS = {
    "random": "plays at random",
    "cautious": "easy",
    "counting": "medium",
    "search": "hard",
    "champion": "the strongest",
}

routes = Blueprint("play_pages", __name__)


@routes.get("/play")
def choose_opponents() -> Response:
    opponents = {name: f"{name}: {_LEVELS[name]}" for name in HOUSE_BOTS}
    return render("play_start.html", opponents=opponents, stylesheets=STYLESHEETS, pieces=table_parts())


@routes.get("/play/replays/<replay_id>")
@shared(keep_s=60)
def show_replay(replay_id: str) -> Response:
    replay = practice.shared_replay(arena(), replay_id)
    names, viewer = [player.bot for player in replay.players], Markup(viewer_markup(replay))
    return render("play_replay.html", names=names, viewer=viewer, stylesheets=STYLESHEETS)


@routes.get("/play/<id>")
def show_table(id: str) -> Response:
    """Lay out an empty table, on which the page's script draws the game."""
    names = practice.seat_names_of(arena(), id)
    return render(
        "play_table.html",
        id=id,
        names=names,
        name_parts=split_names(names),
        stylesheets=STYLESHEETS,
        pieces=table_parts(),
    )
