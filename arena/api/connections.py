"""The route by which a connected bot opens its WebSocket."""

from http import HTTPStatus
from typing import Any

from flask import Response, request
from marshmallow import Schema, fields, validate

from arena.api.access import Access, account
from arena.api.fields import text
from arena.api.routes import Routes
from arena.core.errors import Malformed
from arena.http.context import arena
from arena.service import connections

ADMISSION = "arena.admission"
"""Where in the WSGI environ the route leaves its Admission, for the server."""

_PATH = "/bots/<name>/connect"

routes = Routes("connections", "A connected bot needs no address: it opens a WebSocket to the arena.")


class ConnectQuery(Schema):
    code_digest = text(128, "The code that this client runs. It must be the bot's, if that has one.")
    resume = fields.String(
        validate=validate.Regexp(r"[0-9a-f]{16}\Z", error="Must be the session of an earlier hello."),
        metadata={
            "description": "On reconnecting, the `session` of your last `hello`.",
            "shape": {"pattern": "^[0-9a-f]{16}$"},
        },
    )
    draining = fields.Boolean(metadata={"description": "True on reconnecting after a `drain`."})


@routes.get(_PATH, access=Access.KEY)
@routes.arguments(ConnectQuery, location="query")
@routes.response(101, description="The WebSocket is open.")
@routes.alt_response(400, "BAD_REQUEST")
@routes.alt_response(409, "CONFLICT")
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def connect_bot(query: dict[str, Any], name: str) -> Response:
    """Open a connected bot's WebSocket (its owner)

    The manual's protocol.md describes its frames. Each attempt counts as a write, and is allowed during a
    freeze.

    A plain GET is refused for any reason that the handshake would be, and otherwise with 400, so a client
    whose library hides a refusal's body can read it that way.
    """
    admission = connections.admit(arena(), name, account(), **query)
    if request.headers.get("Upgrade", "").lower() != "websocket":
        raise Malformed(
            "This address takes only a WebSocket handshake. If you sent one, a proxy on the way has dropped "
            "its Upgrade header."
        )
    request.environ[ADMISSION] = admission
    return Response(status=HTTPStatus.SWITCHING_PROTOCOLS)


# Werkzeug matches a rule either to handshakes or to plain requests, so the route needs a second one.
routes.record(lambda state: state.add_url_rule(_PATH, connect_bot.__name__, websocket=True))
