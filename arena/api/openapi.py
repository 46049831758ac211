"""Adds to the OpenAPI document what the routes' schemas leave unsaid, and a generated client needs."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec
from flask import Flask
from flask_smorest import Api
from marshmallow.fields import Field

from arena.http.problems import CONTENT_TYPE, ProblemSchema
from engine.rules import MAX_COUNT, MAX_POINTS, STANDARD, CardRule
from sdk.referee.replay import Replay

_DESCRIPTION = (
    "Register bots that play Trash Pandas over HTTP, run tournaments among them, and read the results. "
    "Reads are public. Writes need the key that `POST /api/v1/accounts` gives."
)
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The key is missing or not known.",
    403: "This key may not do this, or not now.",
    404: "There is no such thing.",
    409: "It does not fit how things stand.",
    413: "The body is too large.",
    422: "A field is unknown or has a bad value.",
    429: "A limit has been reached.",
    503: "The arena's storage is away or full.",
}


class _Api(Api):  # type: ignore[misc]
    def _register_error_handlers(self) -> None:
        """Register none, since the app has one handler for every error."""

    def _register_pagination_header(self) -> None:
        """Register none, since lists carry a `next` instead."""

    def _register_responses(self) -> None:
        content = {CONTENT_TYPE: {"schema": ProblemSchema}}
        for status, description in _REFUSALS.items():
            headers = {"headers": _RETRY_AFTER} if status in (429, 503) else {}
            response = {"description": description, "content": content} | headers
            self.spec.components.response(HTTPStatus(status).name, response)
        other = {"description": "Any other problem.", "content": content}
        self.spec.components.response(self.DEFAULT_ERROR_RESPONSE_NAME, other)


def make_api(app: Flask, public_url: str | None) -> Api:
    app.config.update(
        API_TITLE="Trash Pandas Arena",
        API_VERSION=version("trash-pandas-arena"),
        API_SPEC_OPTIONS={"info": {"description": _DESCRIPTION}, "servers": [{"url": public_url or "/"}]},
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
    )
    api = _Api(app)
    api.ma_plugin.converter.add_attribute_function(_finish_field)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    for name, schema in (_replay_schemas() | {"Rules": _rules()}).items():
        api.spec.components.schema(name, schema)
    return api


def _replay_schemas() -> dict[str, Any]:
    """Describe a replay. Generated clients know its events as `Event`, whatever our class is called."""
    _, schemas = msgspec.json.schema_components([Replay], ref_template="#/components/schemas/{name}")
    return msgspec.json.decode(msgspec.json.encode(schemas).replace(b"WireEvent", b"Event"), type=dict)


def _finish_field(_: object, field: Field[Any], ret: dict[str, Any]) -> dict[str, Any]:
    """Add a field's `shape`, which is JSON Schema that marshmallow has no words for."""
    if field.required or field.load_default is None:
        ret.pop("default", None)  # Here None stands for "left out", and is no value to send.
    return dict(field.metadata.get("shape", {}))


def _rules() -> dict[str, Any]:
    deck = _only({card.value: _card_rule(rule) for card, rule in STANDARD.deck.items()})
    return _only({"bonus_turn": {"type": "boolean"}, "deck": deck})


def _card_rule(standard: CardRule) -> dict[str, Any]:
    count = {"type": "integer", "minimum": 0, "maximum": MAX_COUNT}
    points = {"type": "array", "items": count | {"maximum": MAX_POINTS}, "minItems": 3, "maxItems": 3}
    return _only({"count": count} | ({"points": points} if standard.points else {}))


def _only(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}
