"""Reads a page's query string, cuts lists into numbered pages, and makes links that vary the query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import request
from marshmallow import ValidationError, fields, validate

from arena.core.errors import Invalid
from arena.core.names import name_key

T = TypeVar("T")

_WHOLE_NUMBER = fields.Integer(validate=validate.Range(0, 10**12))
_TEXT = fields.String(validate=validate.Length(max=200))


@dataclass(frozen=True)
class NumberedPage(Generic[T]):
    """One numbered page of a list."""

    rows: Sequence[T]
    total: int
    number: int
    last: int
    parameter: str


def numbered_page(rows: Sequence[T], size: int, parameter: str = "page") -> NumberedPage[T]:
    """Cut out the page that the query asks for. One past the end gives the last: the list may have shrunk."""
    last = max(1, -(-len(rows) // size))
    number = min(whole_number(parameter) or 1, last)
    return NumberedPage(rows[(number - 1) * size : number * size], len(rows), number, last, parameter)


def whole_number(name: str) -> int | None:
    found: int | None = _read(name, _WHOLE_NUMBER)
    return found


def text(name: str) -> str | None:
    found: str | None = _read(name, _TEXT)
    return found


def choice(name: str, choices: Sequence[T]) -> T | None:
    by_text = {str(choice): choice for choice in choices}
    return by_text.get(_read(name, fields.String(validate=validate.OneOf(by_text))))


def matches(search: str | None, *names: str) -> bool:
    """Tell whether the search is part of any of the names. An empty search matches all."""
    return not search or any(name_key(search) in name_key(name) for name in names)


def url_with(**changes: object) -> str:
    """Give this page's URL with these parameters changed. None takes one out."""
    query = {name: value for name, value in (request.args.to_dict() | changes).items() if value is not None}
    return f"{quote(request.path)}?{urlencode(query)}".removesuffix("?")


def _read(name: str, field: fields.Field[Any]) -> Any:
    """Read one parameter. Unknown ones are ignored, since mail and chat programs add them to links."""
    given = request.args.get(name, "").strip()
    try:
        return field.deserialize(given) if given else None
    except ValidationError as error:
        raise Invalid(f"Its `{name}` is wrong. {' '.join(error.messages)}") from None
