"""The routes by which the page /play lets a visitor play against house bots."""

from typing import Any

from flask import Response
from marshmallow import Schema, fields, validate

from arena.api.access import Access, client_address
from arena.api.fields import WholeNumber, one_of, text
from arena.api.routes import LOCATION_HEADER, Routes
from arena.http.context import arena, link
from arena.service import practice
from sdk.api_replies.games import Hint, PracticeGame
from sdk.bots import HOUSE_BOTS

routes = Routes(
    "practice",
    "Anyone may play the house bots, with no key, even during a freeze or a backup. These games are not "
    "rated, listed or backed up, and each is kept for a day after its last move.",
)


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


def _keep_out_of_caches(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    return response


routes.after_request(_keep_out_of_caches)


@routes.post("/practice-games", access=Access.VISITOR)
@routes.arguments(NewPracticeGameSchema)
@routes.response(201, PracticeGame, headers=LOCATION_HEADER)
def start_practice_game(body: dict[str, Any]) -> tuple[PracticeGame, dict[str, str]]:
    """Sit down against one to three house bots"""
    game = practice.start(arena(), body["opponents"], client_address())
    return game, {"Location": link(f"/api/v1/practice-games/{game.id}")}


@routes.get("/practice-games/<id>")
@routes.response(200, PracticeGame)
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def get_practice_game(id: str) -> PracticeGame:
    """A practice game, as your seat sees it"""
    return practice.find(arena(), id, client_address())


@routes.get("/practice-games/<id>/hint")
@routes.response(200, Hint)
@routes.alt_response(409, "CONFLICT")
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def get_hint(id: str) -> Hint:
    """The move that `champion` would make in your place, and why"""
    return practice.hint(arena(), id, client_address())


@routes.post("/practice-games/<id>/moves", access=Access.VISITOR)
@routes.arguments(PracticeMoveSchema)
@routes.response(200, PracticeGame)
@routes.alt_response(409, "CONFLICT")
def make_practice_move(body: dict[str, Any], id: str) -> PracticeGame:
    """Make your move, and have the bots answer it

    The reply comes when you are asked again. Any other `number` is a 409, so no move is made twice or taken
    back.
    """
    return practice.move(arena(), id, body["number"], body["action"], client_address())
