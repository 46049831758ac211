"""The routes for a stage's knockout: drawing it, and showing it match by match."""

import re
from typing import Any

from flask import Response
from marshmallow import Schema, fields, validate

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, WholeNumber, text
from arena.api.routes import Routes
from arena.contest.core.knockout import DEFAULT_GAMES, DEFAULT_TEAMS, MAX_GAMES, MAX_TEAMS
from arena.contest.service import knockout, knockout_show
from arena.core.errors import NotFound
from arena.http.context import arena
from arena.http.sharing import shared
from sdk.api_replies.contest.knockout import Knockout, MatchViewer
from sdk.referee.replay import Replay
from sdk.viewer import viewer_markup

routes = Routes("knockouts", "A stage's best teams play a bracket, which staff then show match by match.")

_SHOWN = "How many matches everyone may see. 0 is the draw alone, and null is nothing."


class DrawSchema(Schema):
    top = WholeNumber(2, MAX_TEAMS, f"How many of the table's teams. At first {DEFAULT_TEAMS}.")
    games = WholeNumber(2, MAX_GAMES, f"In a match. At first {DEFAULT_GAMES}. An odd number is rounded up.")
    again = Flag(load_default=False, metadata={"description": "Replace the knockout that the stage has."})


class ShowSchema(Schema):
    shown = fields.Integer(
        strict=True,
        validate=validate.Range(0, MAX_TEAMS - 1),
        required=True,
        allow_none=True,
        metadata={"description": _SHOWN, "examples": [0]},
    )
    id = text(64, "The knockout's. The request is refused if another has been drawn since.")


@routes.post("/contest/stages/<stage>/knockout", access=Access.STAFF)
@routes.arguments(DrawSchema, required=False)
@routes.response(200, Knockout)
@routes.alt_response(409, "CONFLICT")
def draw_knockout(body: dict[str, Any], stage: str) -> Knockout:
    """Draw a stage's knockout, and play it in secret (staff)

    If the stage already has such a knockout, this gives that one.
    """
    knockout.start(arena(), account(), stage, body.get("top"), body.get("games"), body["again"])
    return knockout_show.view_for(arena(), stage, account())


@routes.get("/contest/stages/<stage>/knockout")
@routes.response(200, Knockout)
@shared()
def get_knockout(stage: str) -> Knockout:
    """A stage's knockout, as far as it has been shown. Staff get all of it."""
    return knockout_show.view_for(arena(), stage, viewer())


@routes.post("/contest/stages/<stage>/knockout/show", access=Access.STAFF)
@routes.arguments(ShowSchema)
@routes.response(200, Knockout)
@routes.alt_response(409, "CONFLICT")
def show_knockout(body: dict[str, Any], stage: str) -> Knockout:
    """Show everyone a knockout's draw and its first results, or hide them again (staff)"""
    knockout_show.show(arena(), account(), stage, body["shown"], body.get("id"))
    return knockout_show.view_for(arena(), stage, account())


@routes.get("/contest/stages/<stage>/knockout/matches/<number>/replay")
@routes.response(200, Replay)
@routes.alt_response(409, "CONFLICT")
@shared()
def get_match_replay(stage: str, number: str) -> Response:
    """The replay of a match's deciding game, once the match has been shown"""
    return Response(_deciding_game(stage, number).to_json(), mimetype="application/json")


@routes.get("/contest/stages/<stage>/knockout/matches/<number>/viewer")
@routes.response(200, MatchViewer)
@routes.alt_response(409, "CONFLICT")
@shared()
def get_match_viewer(stage: str, number: str) -> MatchViewer:
    """The same game, in the replay viewer"""
    return MatchViewer(viewer_markup(_deciding_game(stage, number)))


def _deciding_game(stage: str, number: str) -> Replay:
    if not re.fullmatch("[0-9]{1,9}", number):
        raise NotFound("A match goes by its number, as in /matches/1/replay.")
    return knockout_show.deciding_game(arena(), stage, int(number), viewer())
