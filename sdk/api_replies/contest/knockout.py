"""Replies about a stage's knockout."""

from typing import Annotated, Literal, get_args

from msgspec import Struct

from sdk.api_replies.common import one_of

Settlement = Literal["games", "extra_games", "seed"]


class Contender(Struct):
    alias: str
    seed: int | None
    """Its place in the stage's table. Only staff see it, unless `seeds_public`."""


class MatchResult(Struct, frozen=True):
    """How a match went. A side is a place in its `teams`: 0 for the upper team, and 1 for the lower."""

    winner: int
    """The side that goes on."""
    games: list[int | None]
    """The side that won each game that counts, or null if neither did."""
    settled_by: Annotated[str, one_of(*get_args(Settlement))]
    """`seed` if it was still level after the extra games."""
    deciding_game: int | None
    """Its place in `games`, from 0. Null if the arena's own code failed in all of them."""


class KnockoutMatch(Struct):
    number: int
    """From 1, in the order of the show."""
    round: int
    """From 1."""
    place: int
    """In its round, from 1 at the top. A bye leaves a gap."""
    teams: list[Contender | None]
    """The upper team and the lower. One is null until the match that sends it here has a `result`."""
    result: MatchResult | None
    """Null until it has been played and, except for staff, shown."""


class KnockoutProgress(Struct):
    finished: bool
    games_total: int
    games_played: int
    waiting: list[str]
    """What holds it up, in sentences."""
    outdated: bool
    """The stage has a newer table than the one that seeded it."""


class Knockout(Struct):
    id: str
    stage: str
    teams: int
    """How many were drawn."""
    rounds: int
    """How many the bracket has."""
    games: int
    """In a match that needs no extra ones."""
    shown: int | None
    """How many matches everyone may see. 0 is the draw alone, and null is nothing."""
    seeds_public: bool
    """The table that seeded it is published to all."""
    matches: list[KnockoutMatch]
    progress: KnockoutProgress | None
    """Null, except for staff."""


class MatchViewer(Struct):
    html: str
    """The replay viewer, for the knockout's page. Its markup may change."""
