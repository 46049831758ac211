"""Turns a reply, which is one of the structs in sdk/api_replies, into JSON."""

import json
from datetime import datetime

from flask import Response
from msgspec import Struct, to_builtins

from arena.core.model import rfc3339


def to_json(reply: Struct) -> str:
    """Encode a reply. Its times always have milliseconds, where msgspec would write microseconds or none."""
    plain = to_builtins(reply, builtin_types=[datetime])
    return json.dumps(plain, default=rfc3339, separators=(",", ":")) + "\n"


def json_response(reply: Struct, status: int) -> Response:
    return Response(to_json(reply), status, mimetype="application/json")
