"""Reads bodies, queries and headers. Nothing that it can't understand is dropped or defaulted."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import IO, Any, NoReturn

from flask import Request, g, request
from marshmallow import Schema, ValidationError
from webargs.flaskparser import FlaskParser

from arena.core.errors import Invalid, Malformed, TooLarge

MAX_BODY_BYTES = 128 * 1024
MAX_BODY_DEPTH = 16
MAX_IDEMPOTENCY_KEY_CHARS = 255

# What the server adds to a request's WSGI environ.
ARRIVED_AT = "arena.arrived_at"
BODY_REFUSAL = "arena.body_refusal"

IDEMPOTENCY_KEY_HEADER = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": (
        "Makes it safe to send the request again. For a day, the same key and body give the same result and "
        "make nothing new. The same key with another body is a 422."
    ),
    "schema": {"type": "string", "maxLength": MAX_IDEMPOTENCY_KEY_CHARS},
}

_UNKNOWN = "Unknown field."


class StrictParser(FlaskParser):
    def load_json(self, req: Request, schema: Schema) -> dict[str, Any]:
        """Read the body as JSON, whatever its content type says: `curl -d` calls everything a form."""
        return _read_json(read_body())

    def load_querystring(self, req: Request, schema: Schema) -> dict[str, str]:
        for name, values in req.args.lists():
            if len(values) > 1:
                raise Invalid.field(name, f"?{name:.40}= is given twice. Give it once.")
        return req.args.to_dict()

    def handle_error(self, error: ValidationError, req: Request, schema: Schema, **_: Any) -> NoReturn:
        [messages] = error.messages_dict.values()  # Under the name of where it was read from.
        assert isinstance(messages, dict)
        errors = {field: list(_flattened(said)) for field, said in messages.items()}
        sentences = [f"{field:.60}: {said[0]}" for field, said in list(errors.items())[:5]]
        if errors.keys() - schema.fields.keys():
            sentences.append(f"This route takes {', '.join(schema.fields)}.")
        raise Invalid(" ".join(sentences), errors)


def idempotency_key() -> str:
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_IDEMPOTENCY_KEY_CHARS:
        raise Invalid(f"The Idempotency-Key is over {MAX_IDEMPOTENCY_KEY_CHARS} characters.")
    return key


def refuse_query() -> None:
    if unread := list(request.args):
        detail = f"This route takes no query, so not ?{unread[0]:.60}=. A write's fields go in its JSON body."
        raise Invalid(detail, {name: [_UNKNOWN] for name in unread})


def refuse_body() -> None:
    if unread := list(_read_json(read_body())):
        detail = f"This route takes no fields, so not {unread[0]!r:.60}. Send no body."
        raise Invalid(detail, {name: [_UNKNOWN] for name in unread})


def read_body() -> bytes:
    """Read the whole of a JSON body. The request keeps it, so it may be asked for again."""
    if "raw_body" in g:
        return b""
    if (request.content_length or 0) > MAX_BODY_BYTES or len(body := request.get_data()) > MAX_BODY_BYTES:
        raise body_too_large(MAX_BODY_BYTES)
    return body


def accept_raw_body(max_bytes: int) -> None:
    """Set the body aside for `raw_body`, so that it is not read as JSON."""
    if (request.content_length or 0) > max_bytes:
        raise body_too_large(max_bytes)
    g.raw_body = request.input_stream


def raw_body() -> IO[bytes]:
    """Give the body of a route that declares a `raw_body`, as a seekable file that lasts for the request."""
    file: IO[bytes] = g.raw_body
    return file


def arrived_at() -> float:
    """Give the Unix time at which the request's last byte arrived. Under a test client, that is now."""
    return float(request.environ.setdefault(ARRIVED_AT, time.time()))


def refuse_unreceived_body() -> None:
    """Refuse a request whose body the server gave up on. An empty body would mean "the defaults"."""
    if refusal := request.environ.get(BODY_REFUSAL):
        raise refusal


def body_too_large(max_bytes: int) -> TooLarge:
    units = {"MiB": 2**20, "MB": 10**6, "KiB": 2**10, "bytes": 1}
    unit = next(unit for unit, size in units.items() if max_bytes % size == 0)
    return TooLarge(f"The body is over {max_bytes // units[unit]:,} {unit}.")


def _read_json(body: bytes) -> dict[str, Any]:
    if not body.strip():
        return {}
    too_deep = Malformed(f"The body's JSON is nested over {MAX_BODY_DEPTH} levels deep.")
    try:
        document = json.loads(
            body,
            parse_int=_read_int,
            parse_float=_read_float,
            parse_constant=_refuse_constant,
            object_pairs_hook=_without_repeats,
        )
        if _depth_of(document) > MAX_BODY_DEPTH:
            raise too_deep
        json.dumps(document, ensure_ascii=False).encode()  # Finds lone surrogates, which are not text.
    except RecursionError:
        raise too_deep from None
    except UnicodeError:
        raise Malformed("The body is not valid Unicode. Send it as UTF-8.") from None
    except ValueError as error:
        raise Malformed(
            f'The body is not JSON ({error}). Send an object, as in {{"name": "rocky"}}.'
        ) from None
    if not isinstance(document, dict):
        raise Invalid('The body must be a JSON object, as in {"name": "rocky"}.')
    return document


def _depth_of(value: object) -> int:
    """Count how many arrays and objects a JSON value has inside one another."""
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [item for box in containers for item in (box.values() if isinstance(box, dict) else box)]
    return depth


def _read_int(digits: str) -> float:
    """Read a whole number. An endless one becomes infinity, which its field refuses as too large."""
    return int(digits) if len(digits) < 400 else float(digits)


def _read_float(digits: str) -> float:
    """Read a number. `2.0` is whole, as in JSON Schema, unless it is large enough to have been rounded."""
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {name!a:.60} is given twice")
    return document


def _flattened(messages: Any, within: str = "") -> Iterator[str]:
    """List marshmallow's nested messages about one field."""
    if isinstance(messages, Mapping):
        for name, inner in messages.items():
            yield from _flattened(inner, f"{within}[{name}]")
    else:
        yield from (f"{within} {said}".lstrip() for said in messages)
