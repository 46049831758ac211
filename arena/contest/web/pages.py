"""Serves the contest's own page, each stage's, its knockout's, and the staff's.

They hold only what anyone may know. Their scripts fetch the rest from the API, with the reader's key.
"""

from flask import Blueprint, Response

from arena.contest.core.scale import MARKS
from arena.contest.core.stages import DEFAULT_GAMES_EACH, NEW_STAGE_LIMITS
from arena.contest.service import knockout_show, stages
from arena.http.context import arena
from arena.service import accounts, uploads
from arena.web.rendering import render
from sdk.api_replies.uploads import SandboxInfo
from sdk.bots import HOUSE_BOTS
from sdk.protocol.spreadsheet import MAX_SHEET_BYTES
from sdk.viewer import STYLESHEETS

routes = Blueprint("contest_pages", __name__)


@routes.app_template_global()
def has_contest() -> bool:
    return accounts.has_teams(arena()) or bool(stages.listed(arena()))


@routes.app_template_global()
def upload_terms() -> SandboxInfo:
    return uploads.terms(arena())


@routes.get("/contest")
def show_contest() -> Response:
    listed, shown = stages.listed(arena()), knockout_show.stages_shown(arena())
    shows = [stage.name for stage in listed if stage.name in shown]
    return render("contest/contest.html", stages=listed, shows=shows)


@routes.get("/contest/stages/<name>")
def show_stage(name: str) -> Response:
    stage = stages.view(stages.find(arena(), name))
    return render("contest/stage.html", stage=stage, has_show=knockout_show.is_shown(arena(), stage.name))


@routes.get("/contest/stages/<name>/games/<id>")
def show_game(name: str, id: str) -> Response:
    """Serve a page that is the same for every id, so that it tells no one whether the game exists."""
    return render("contest/game.html", stage=stages.view(stages.find(arena(), name)), stylesheets=STYLESHEETS)


@routes.get("/contest/stages/<name>/knockout")
def show_knockout(name: str) -> Response:
    """Serve the page for the projector. It is the same whatever has been played or shown."""
    return render("knockout.html", stage=stages.find(arena(), name).name, stylesheets=STYLESHEETS)


@routes.get("/contest/staff")
def show_staff_page() -> Response:
    return render(
        "contest/staff.html",
        limits=NEW_STAGE_LIMITS,
        games_each=DEFAULT_GAMES_EACH,
        max_sheet_bytes=MAX_SHEET_BYTES,
        marks=MARKS,
        opponents=list(HOUSE_BOTS),
    )
