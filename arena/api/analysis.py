"""The route that has `champion` analyse a finished game."""

from arena.api.access import Access, client_address
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service import analysis
from sdk.api_replies.games import Analysis

routes = Routes("analysis", "A worker works out a game's chances and mistakes when someone asks for them.")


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
