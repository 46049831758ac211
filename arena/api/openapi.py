"""Adds to the OpenAPI document what the routes' schemas leave unsaid, and a generated client needs."""

from collections.abc import Iterable
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import Flask
from flask_smorest import Api
from marshmallow.fields import Field

from arena.api.reply_schemas import name_of, schemas_of
from arena.http.problems import CONTENT_TYPE
from engine.rules import MAX_COUNT, MAX_POINTS, STANDARD, CardRule
from sdk.api_replies.common import Problem

_DESCRIPTION = (
    "Register bots that play Trash Pandas over HTTP, run tournaments among them, and read the results. "
    "Reads are public unless they say otherwise, and ignore a key that is not known. Writes need the key "
    "that `POST /api/v1/accounts` gives, as `Authorization: Bearer KEY`. A field that is unknown, repeated "
    "or out of range is refused. Times are RFC 3339, in UTC. Replies may gain fields in later releases."
)
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_REFUSALS = {
    400: "The body is not JSON, or the request is not valid HTTP.",
    401: "The key is missing or not known.",
    403: "It is someone else's, the account is disabled, or the arena is frozen or closed to this request.",
    404: "There is no such thing, or the id is malformed.",
    409: "It does not fit how things stand: for example, the name is taken or the bot is retired.",
    413: "The body is too large.",
    422: "A field is unknown or has a bad value, or the bot failed its check.",
    429: "A limit has been reached.",
    503: "The arena's storage is away, full, or being backed up, restored or upgraded.",
}


class _Api(Api):  # type: ignore[misc]
    def _register_error_handlers(self) -> None:
        """Register none, since the app has one handler for every error."""

    def _register_pagination_header(self) -> None:
        """Register none, since lists carry a `next` instead."""

    def _register_responses(self) -> None:
        content = {CONTENT_TYPE: {"schema": name_of(Problem)}}
        for status, description in _REFUSALS.items():
            headers = {"headers": _RETRY_AFTER} if status in (429, 503) else {}
            response = {"description": description, "content": content} | headers
            self.spec.components.response(HTTPStatus(status).name, response)
        other = {"description": "Any other problem.", "content": content}
        self.spec.components.response(self.DEFAULT_ERROR_RESPONSE_NAME, other)


def make_api(app: Flask, public_url: str | None, replies: Iterable[Any]) -> Api:
    """Make the API, and its document with the schemas of these replies."""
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
    for name, schema in (schemas_of((Problem, *replies)) | {"Rules": _rules()}).items():
        api.spec.components.schema(name, schema)
    return api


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
