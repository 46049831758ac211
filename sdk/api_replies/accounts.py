"""Replies about accounts and keys, and the freeze that shuts them all out."""

from datetime import datetime

from msgspec import Struct

from sdk.api_replies.bots import RegisteredBot


class Key(Struct):
    name: str
    """The account's."""
    key: str
    """It is shown this once, since the arena stores only its hash."""

    def __post_init__(self) -> None:
        # Both are written to a line of the keys file, whatever server they came from.
        if any(text.split() != [text] for text in (self.name, self.key)):
            raise ValueError("a name and a key must each be one word")

    def __repr__(self) -> str:
        return f"Key(name={self.name!r}, key=...)"  # Notebooks get shared with their output.


class Account(Struct):
    name: str
    admin: bool
    """The admin's key may change anything."""
    staff: bool
    """Staff run the contest, and can read every team's faults and code. It is true for the admin too."""
    disabled: bool
    """The admin has shut out its key and its bots."""
    created_at: datetime


class Me(Account):
    alias: str | None
    """Its public name in the contest, if it is a team."""
    bots: list[RegisteredBot]
    """Its own, but for the retired."""


class Freeze(Struct):
    frozen: bool
    """Only the admin and staff may write, and the ladder pauses."""
    reason: str | None = None
    """What those who are refused are told."""
    at: datetime | None = None
    """When the arena froze, or when it will."""
    next_at: datetime | None = None
    """While frozen: the deadline that will stand once the arena is thawed."""
