"""The route by which a connected bot opens its WebSocket."""

from http import HTTPStatus
from typing import Any

from flask import Response, request
from flask.blueprints import BlueprintSetupState
from marshmallow import Schema, fields, validate

from arena.api.access import Access, account
from arena.api.fields import text
from arena.api.routes import Routes
from arena.core.errors import Malformed
from arena.http.context import arena
from arena.service import connections

ADMISSION = "arena.admission"
"""Where in the WSGI environ the route leaves its Admission, for the server."""

routes = Routes("connections", "A connected bot needs no address: it opens a WebSocket to the arena.")


class ConnectQuery(Schema):
    code_digest = text(128, "The code that this client runs. It must be the bot's, if that has one.")
    resume = fields.String(
        validate=validate.Regexp(r"[0-9a-f]{16}\Z", error="Must be the session of an earlier hello."),
    )
    draining = fields.Boolean()


@routes.arguments(ConnectQuery, location="query")
def connect_bot(query: dict[str, Any], name: str) -> Response:
    """Open a connected bot's WebSocket.

    docs/protocol.md describes its frames. A plain GET is refused for any reason that the handshake would be,
    and otherwise with 400, so a client whose library hides a refusal's body can read it that way.
    """
    admission = connections.admit(arena(), name, account(), **query)
    if request.headers.get("Upgrade", "").lower() != "websocket":
        raise Malformed(
            "This address takes only a WebSocket handshake. If you sent one, a proxy on the way has dropped "
            "its Upgrade header."
        )
    request.environ[ADMISSION] = admission
    return Response(status=HTTPStatus.SWITCHING_PROTOCOLS)


def _add_rules(state: BlueprintSetupState) -> None:
    """Add the route past flask-smorest, since OpenAPI can't describe a WebSocket.

    It takes two rules, because Werkzeug matches each either to handshakes or to plain requests.
    """
    connect_bot.__dict__["access"] = Access.KEY
    for websocket in (True, False):
        state.add_url_rule("/bots/<name>/connect", view_func=connect_bot, websocket=websocket)


routes.record(_add_rules)
