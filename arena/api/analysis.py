"""The routes that have `champion` analyse a finished game, and review a bot's habits."""

from typing import Any

from marshmallow import Schema

from arena.api.access import Access, account, client_address
from arena.api.fields import WholeNumber
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import analysis, bots, reviews
from sdk.api_replies.games import Analysis
from sdk.api_replies.reviews import Review

routes = Routes("analysis", "A worker judges a game, or a bot's last games, when someone asks for that.")


@routes.post("/games/<id>/analysis", access=Access.VISITOR)
@routes.response(200, Analysis)
@routes.response(202, Analysis, description="It is pending. Ask again.")
@routes.alt_response(409, "CONFLICT")
def analyse_game(id: str) -> tuple[Analysis, int]:
    """A game's chances and mistakes

    The first request starts the work. Send it again until the `status` is `done`. The result is kept for a
    day. It needs no key, and works during a freeze.

    A game that was not played, has over 1,000 moves, or whose analysis failed or took over 60 s in the last
    hour is a 409. With no worker it is a 503.
    """
    found = analysis.ask_for(arena(), id, client_address())
    return found, 202 if found.status == "pending" else 200


class ReviewedVersionSchema(Schema):
    version = WholeNumber(1, 10**9, "By default, the current one.", load_default=None)


@routes.post("/bots/<name>/review", access=Access.READER)
@routes.arguments(ReviewedVersionSchema)
@routes.response(200, Review)
@routes.response(202, Review, description="It is pending. Ask again.")
@routes.alt_response(409, "CONFLICT")
def review_bot(body: dict[str, Any], name: str) -> tuple[Review, int]:
    """A version's costliest habits, and how it plays (its owner)

    The first request starts the work. Send it again until the `status` is `done`. It reads the version's last
    100 games whose replays are public, and is made again only when there are new ones. It works during a
    freeze.

    A review that failed or took over 120 s in the last hour is a 409. With no worker it is a 503.
    """
    found = reviews.ask_for(arena(), bots.find_own(arena(), name, account()), body["version"], account())
    return found, 202 if found.status == "pending" else 200
