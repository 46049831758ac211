"""The routes by which the page /play lets a visitor play against house bots."""

from typing import Any

from flask import Response
from marshmallow import Schema, fields, validate

from arena.api.access import Access, client_address
from arena.api.fields import ReplySchema, WholeNumber, one_of, text
from arena.api.routes import LOCATION_HEADER, Routes
from arena.http.context import arena, link
from arena.service import practice
from sdk.bots import HOUSE_BOTS

routes = Routes("practice", "Anyone may play the house bots. These games are not rated, and expire.")


class NewPracticeGameSchema(Schema):
    opponents = fields.List(
        one_of(tuple(HOUSE_BOTS), "A house bot."),
        required=True,
        validate=validate.Length(1, practice.MAX_OPPONENTS, error="Must name {min} to {max} house bots."),
        metadata={"description": "In the order of their seats. Yours is seat 0.", "examples": [["cautious"]]},
    )


class PracticeMoveSchema(Schema):
    number = WholeNumber(1, 10**6, "The game's `number`, so that no move is made twice.", required=True)
    action = text(80, "One of the game's `legal_actions`.", required=True)


class PracticeResultSchema(ReplySchema):
    scores = fields.List(fields.Integer())
    ranks = fields.List(fields.Integer())


class CostlyMoveSchema(ReplySchema):
    number = fields.Integer()
    turn = fields.Integer()
    frame = fields.Integer(metadata={"description": "Where it is among the `page`'s frames."})
    played = fields.String()
    played_text = fields.String()
    better = fields.String()
    better_text = fields.String()
    points_lost = fields.Float()
    reason = fields.String()


class HintSchema(ReplySchema):
    number = fields.Integer()
    action = fields.String()
    reason = fields.String()


class PracticeGameSchema(ReplySchema):
    id = fields.String(metadata={"description": "Whoever has it can make your moves."})
    opponents = fields.List(fields.String())
    number = fields.Integer(metadata={"description": "Of your next move, from 1."})
    legal_actions = fields.List(fields.String())
    result = fields.Nested(PracticeResultSchema, allow_none=True)
    costliest_moves = fields.List(fields.Nested(CostlyMoveSchema))
    page = fields.Dict(metadata={"description": "What /play draws. Its form may change in any release."})


def _keep_out_of_caches(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response


routes.after_request(_keep_out_of_caches)


@routes.post("/practice-games", access=Access.VISITOR)
@routes.arguments(NewPracticeGameSchema)
@routes.response(201, PracticeGameSchema, headers=LOCATION_HEADER)
def start_practice_game(body: dict[str, Any]) -> tuple[practice.PracticeGameView, dict[str, str]]:
    """Sit down against one to three house bots"""
    game = practice.start(arena(), body["opponents"], client_address())
    return game, {"Location": link(f"/api/v1/practice-games/{game.id}")}


@routes.get("/practice-games/<id>")
@routes.response(200, PracticeGameSchema)
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def get_practice_game(id: str) -> practice.PracticeGameView:
    """A practice game, as your seat sees it"""
    return practice.find(arena(), id, client_address())


@routes.get("/practice-games/<id>/hint")
@routes.response(200, HintSchema)
@routes.alt_response(409, "CONFLICT")
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def get_hint(id: str) -> practice.HintView:
    """The move that `champion` would make in your place, and why"""
    return practice.hint(arena(), id, client_address())


@routes.post("/practice-games/<id>/moves", access=Access.VISITOR)
@routes.arguments(PracticeMoveSchema)
@routes.response(200, PracticeGameSchema)
@routes.alt_response(409, "CONFLICT")
def make_practice_move(body: dict[str, Any], id: str) -> practice.PracticeGameView:
    """Make your move, and have the bots answer it"""
    return practice.move(arena(), id, body["number"], body["action"], client_address())
