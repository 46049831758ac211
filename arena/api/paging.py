"""Lists, which come a page at a time."""

from typing import TypeVar
from urllib.parse import urlencode

from flask import request
from marshmallow import Schema

from arena.api.fields import QueryNumber
from arena.core.model import Page
from arena.http.context import link
from sdk.api_replies.common import Listing

MAX_PAGE = 500

T = TypeVar("T")


class PageQuery(Schema):
    limit = QueryNumber(1, MAX_PAGE, "The most items on a page.", load_default=50)
    cursor = QueryNumber(0, 10**12, "Taken from a page's `next`.", load_default=None, allow_none=False)


def listing(page: Page[T]) -> Listing[T]:
    """Make the reply for a page."""
    query = request.args.to_dict() | {"cursor": str(page.cursor)}
    return Listing(page.items, None if page.cursor is None else f"{link(request.path)}?{urlencode(query)}")
