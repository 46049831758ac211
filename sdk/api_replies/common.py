"""What every part of the API has: lists, errors, and fields that hold one of a few words."""

from typing import Generic, TypeVar

from msgspec import Meta, Struct

T = TypeVar("T")


def one_of(*words: str) -> Meta:
    """Document a string's values. Unlike a Literal, this lets the client read one that a later arena adds."""
    return Meta(extra_json_schema={"enum": list(words)})


class Listing(Struct, Generic[T]):
    """One page of a list."""

    items: list[T]
    next: str | None
    """The next page's URL, or null on the last page."""


class Problem(Struct, omit_defaults=True):
    """An error, in the form of RFC 9457."""

    title: str
    """The HTTP status, in words."""
    status: int
    """The HTTP status."""
    detail: str
    """What went wrong, and what to do."""
    errors: dict[str, list[str]] = {}
    """The problems by field, if any field is to blame."""
