"""The routes for a stage's knockout: drawing it, and showing it match by match."""

import re
from typing import Any, get_args

from flask import Response
from marshmallow import Schema, fields, validate

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, ReplySchema, WholeNumber, one_of, text
from arena.api.routes import Routes
from arena.core.errors import NotFound
from arena.core.knockout import DEFAULT_GAMES, DEFAULT_TEAMS, MAX_GAMES, MAX_TEAMS, Settlement
from arena.http.context import arena
from arena.service.contest import knockout, knockout_show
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


class ContenderSchema(ReplySchema):
    alias = fields.String()
    seed = fields.Integer(allow_none=True, metadata={"description": "For staff, unless `seeds_public`."})


class MatchResultSchema(ReplySchema):
    winner = fields.Integer(metadata={"description": "0 or 1: its place in `teams`."})
    games = fields.List(
        fields.Integer(allow_none=True), metadata={"description": "Each one's winner, if any."}
    )
    settled_by = one_of(get_args(Settlement), "`seed` if it was still level after the extra games.")
    deciding_game = fields.Integer(allow_none=True, metadata={"description": "Its place in `games`, from 0."})


class MatchSchema(ReplySchema):
    number = fields.Integer(metadata={"description": "From 1, in the order of the show."})
    round = fields.Integer()
    place = fields.Integer(metadata={"description": "In its round, from 1 at the top. A bye leaves a gap."})
    teams = fields.List(fields.Nested(ContenderSchema, allow_none=True))
    result = fields.Nested(MatchResultSchema, allow_none=True)


class KnockoutProgressSchema(ReplySchema):
    finished = fields.Boolean()
    games_total = fields.Integer()
    games_played = fields.Integer()
    waiting = fields.List(fields.String())
    outdated = fields.Boolean(metadata={"description": "The stage's table has changed since the draw."})


class KnockoutSchema(ReplySchema):
    id = fields.String()
    stage = fields.String()
    teams = fields.Integer()
    rounds = fields.Integer()
    games = fields.Integer(metadata={"description": "In a match that needs no extra ones."})
    shown = fields.Integer(allow_none=True, metadata={"description": _SHOWN})
    seeds_public = fields.Boolean(metadata={"description": "The table that seeded it is published to all."})
    matches = fields.List(fields.Nested(MatchSchema))
    progress = fields.Nested(KnockoutProgressSchema, allow_none=True, metadata={"description": "For staff."})


class ViewerSchema(ReplySchema):
    html = fields.String(metadata={"description": "For the knockout's page. Its markup may change."})


@routes.post("/contest/stages/<stage>/knockout", access=Access.STAFF)
@routes.arguments(DrawSchema, required=False)
@routes.response(200, KnockoutSchema)
@routes.alt_response(409, "CONFLICT")
def draw_knockout(body: dict[str, Any], stage: str) -> knockout_show.KnockoutView:
    """Draw a stage's knockout, and play it in secret (staff)

    If the stage already has such a knockout, this gives that one.
    """
    knockout.start(arena(), account(), stage, body.get("top"), body.get("games"), body["again"])
    return knockout_show.view_for(arena(), stage, account())


@routes.get("/contest/stages/<stage>/knockout")
@routes.response(200, KnockoutSchema)
def get_knockout(stage: str) -> knockout_show.KnockoutView:
    """A stage's knockout, as far as it has been shown. Staff get all of it."""
    return knockout_show.view_for(arena(), stage, viewer())


@routes.post("/contest/stages/<stage>/knockout/show", access=Access.STAFF)
@routes.arguments(ShowSchema)
@routes.response(200, KnockoutSchema)
@routes.alt_response(409, "CONFLICT")
def show_knockout(body: dict[str, Any], stage: str) -> knockout_show.KnockoutView:
    """Show everyone a knockout's draw and its first results, or hide them again (staff)"""
    knockout_show.show(arena(), account(), stage, body["shown"], body.get("id"))
    return knockout_show.view_for(arena(), stage, account())


@routes.get("/contest/stages/<stage>/knockout/matches/<number>/replay")
@routes.response(200, "Replay")
@routes.alt_response(409, "CONFLICT")
def get_match_replay(stage: str, number: str) -> Response:
    """The replay of a match's deciding game, once the match has been shown"""
    return Response(_deciding_game(stage, number).to_json(), mimetype="application/json")


@routes.get("/contest/stages/<stage>/knockout/matches/<number>/viewer")
@routes.response(200, ViewerSchema)
@routes.alt_response(409, "CONFLICT")
def get_match_viewer(stage: str, number: str) -> dict[str, str]:
    """The same game, in the replay viewer"""
    return {"html": viewer_markup(_deciding_game(stage, number))}


def _deciding_game(stage: str, number: str) -> Replay:
    if not re.fullmatch("[0-9]{1,9}", number):
        raise NotFound("A match goes by its number, as in /matches/1/replay.")
    return knockout_show.deciding_game(arena(), stage, int(number), viewer())
