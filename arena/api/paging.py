"""Lists, which come a page at a time."""

from typing import Any
from urllib.parse import urlencode

from flask import request
from marshmallow import Schema, fields

from arena.api.fields import QueryNumber, ReplySchema
from arena.core.model import Page
from arena.http.context import link

MAX_PAGE = 500


class PageQuery(Schema):
    limit = QueryNumber(1, MAX_PAGE, "The most items on a page.", load_default=50)
    cursor = QueryNumber(0, 10**12, "Taken from a page's `next`.", load_default=None, allow_none=False)


def list_of(item: type[Schema]) -> type[Schema]:
    """Make the schema of a page of these items."""
    shape: dict[str, fields.Field[Any]] = {
        "items": fields.List(fields.Nested(item)),
        "next": fields.String(allow_none=True, metadata={"description": "The next page's URL."}),
    }
    return ReplySchema.from_dict(shape, name=f"{item.__name__.removesuffix('Schema')}List")


def listing(page: Page[Any]) -> dict[str, object]:
    """Make the reply for a page."""
    return {"items": page.items, "next": next_link(page.cursor)}


def next_link(cursor: int | None) -> str | None:
    query = request.args.to_dict() | {"cursor": str(cursor)}
    return None if cursor is None else f"{link(request.path)}?{urlencode(query)}"
