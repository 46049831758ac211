"""A page's query: reading it, the part of a list that it asks for, and links that vary it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import request
from marshmallow import ValidationError, fields, validate

from arena.core.errors import Invalid
from arena.core.names import name_key

T = TypeVar("T")

_PLACE = fields.Integer(validate=validate.Range(0, 10**12))
_TEXT = fields.String(validate=validate.Length(max=200))


@dataclass(frozen=True)
class NumberedPage(Generic[T]):
    """One numbered page of a list."""

    rows: Sequence[T]
    total: int
    number: int
    last: int
    parameter: str


def sheet(rows: Sequence[T], size: int, parameter: str = "page") -> NumberedPage[T]:
    """A list may have shrunk since a link was made, so a page past its end is its last."""
    last = max(1, -(-len(rows) // size))
    number = min(place(parameter) or 1, last)
    return NumberedPage(rows[(number - 1) * size : number * size], len(rows), number, last, parameter)


def place(name: str) -> int | None:
    found: int | None = _read(name, _PLACE)
    return found


def text(name: str) -> str | None:
    found: str | None = _read(name, _TEXT)
    return found


def choice(name: str, choices: Sequence[T]) -> T | None:
    by_text = {str(choice): choice for choice in choices}
    return by_text.get(_read(name, fields.String(validate=validate.OneOf(by_text))))


def matches(search: str | None, *names: str) -> bool:
    return not search or any(name_key(search) in name_key(name) for name in names)


def here(**changes: object) -> str:
    """This page's address, with these parameters changed. None takes one out."""
    query = {name: value for name, value in (request.args.to_dict() | changes).items() if value is not None}
    return f"{quote(request.path)}?{urlencode(query)}".removesuffix("?")


def _read(name: str, field: fields.Field[Any]) -> Any:
    """Unlike the API, a page lets unknown parameters pass: mail and chat programs add them to links."""
    given = request.args.get(name, "").strip()
    try:
        return field.deserialize(given) if given else None
    except ValidationError as error:
        raise Invalid(f"Its `{name}` is wrong. {' '.join(error.messages)}") from None
