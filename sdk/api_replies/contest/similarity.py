"""Replies about which of a stage's entries are alike. They are for staff only."""

from typing import Annotated

from msgspec import Struct

from sdk.api_replies.common import one_of
from sdk.api_replies.contest.stages import LeftOut


class SimilarPair(Struct):
    teams: list[str]
    """The names of the two teams' accounts."""
    aliases: list[str]
    files: str | None
    """`identical`, or `same_code` but for file names, comments and white space. Otherwise null."""
    agreement: float | None
    """The share of `positions` in which they choose alike, from 0 to 1. Null if those are too few."""
    positions: int
    """How many both answered."""
    nearest: str | None
    """`starter`, or the house bot, that accounts for most of what they agree on."""
    departures: int
    """The positions in which they agree with each other, and not with `nearest`."""
    explained: bool
    """Starting from `nearest`, and ideas that others in the class had too, would be enough."""


class ComparedEntry(Struct):
    team: str
    alias: str
    positions: int
    """How many it answered."""
    agreement: dict[str, float | None]
    """With `starter` and with each house bot, from 0 to 1."""
    plays_like: str | None
    """The house bot that it chooses as, if any."""


class Similarity(Struct, kw_only=True):
    stage: str
    caution: str
    """A reminder that this is a hint for a person, never a verdict."""
    status: Annotated[str, one_of("idle", "running", "finished")]
    """While it is `idle`, a POST starts it. There are `pairs` and `entries` once it is `finished`."""
    bots_total: int
    """How many bots are to be asked: the entries, `starter` and the house bots."""
    bots_asked: int
    """How many have been."""
    waiting: list[str] = []
    """What holds it up, in sentences."""
    positions: int = 0
    """How many are compared: those in which the field disagrees most."""
    pairs: list[SimilarPair] = []
    """Those that are alike, the most telling first."""
    pairs_left_off: int = 0
    """How many more there are, beyond the first 1,000."""
    entries: list[ComparedEntry] = []
    """How much each is like the bots that everyone was given."""
    not_compared: list[LeftOut]
    """The entries whose choices could not be compared, and why."""
