"""Lets a route say that all who ask for it without a key may be given one reply.

arena/server/shared_replies.py does the sharing.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

_View = TypeVar("_View", bound=Callable[..., object])

Followed = Literal["arena", "tournament"]


class SharingRule(NamedTuple):
    keep_s: float
    """How long a reply is kept. With 0, it goes only to those who were waiting when it was begun."""
    follows: Followed | None
    """Whose revision must not have changed meanwhile. A tournament is the one that the path's `id` names."""


def shared(keep_s: float = 0, follows: Followed | None = None) -> Callable[[_View], _View]:
    """Mark a route as shared. It must not stream, or read a header or the client's address.

    The API's routes keep nothing, because programs compare one route's answer with another's.
    """

    def mark(view: _View) -> _View:
        view.__dict__["sharing"] = SharingRule(keep_s, follows)
        return view

    return mark
