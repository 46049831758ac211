"""Serves the page that shows a knockout on a projector.

Its HTML is the same whatever has been played or shown. Its script asks the API, with the browser's key.
"""

from flask import Blueprint, Response

from arena.contest.service import stages
from arena.http.context import arena
from arena.web.rendering import render
from sdk.viewer import STYLESHEETS

routes = Blueprint("knockout_page", __name__)


@routes.get("/contest/stages/<stage>/knockout")
def show(stage: str) -> Response:
    return render("knockout.html", stage=stages.find(arena(), stage).name, stylesheets=STYLESHEETS)
