"""A tournament's options, with their defaults, limits and descriptions.

The arena stores this struct, and makes the API's schema from it. So a new option is added here.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from sdk.protocol.wire import (
    DEFAULT_RESERVE_MS,
    DEFAULT_TIMEOUT_MS,
    MAX_RESERVE_MS,
    MAX_TIMEOUT_MS,
    MIN_TIMEOUT_MS,
)

Format = Literal["round_robin", "gauntlet", "sampled"]

_FORMATS = (
    "Which tables a round has, and how many games that is for n bots at tables of k. `round_robin`: every "
    "combination of bots, C(n, k) * k. `gauntlet`: those with the first bot in them, C(n - 1, k - 1) * k. "
    "`sampled`: tables dealt by the seed, where bots left over take turns to sit out, floor(n / k) * k."
)
_ROUNDS = "A round plays each of its tables once in each rotation of the seats."
_GRACE = "How long to wait for a bot that is down, before withdrawing it."
_SEED = (
    "A 64-bit integer, or text. With the same seed and settings, deterministic bots play the same games. "
    "Left out, it is random. Others see it only at the end."
)
_DUPLICATE = (
    "A table's rotations share one deal and dice, which cuts the variance. The replays are held back until "
    "the tournament ends."
)
_ONE_PER_OWNER = (
    "Of each account's bots, only the one registered last is entered. If that one can't play, no older one "
    "stands in."
)
_RULES = "The options of the rules. What is left out stays standard."


class TournamentOptions(Struct, frozen=True, kw_only=True):
    """What a tournament's owner chooses, but for its name and its bots."""

    table_size: Annotated[int, Meta(ge=2, le=4, description="Players in each game.")] = 2
    format: Annotated[Format, Meta(description=_FORMATS)] = "round_robin"
    rounds: Annotated[int, Meta(ge=1, le=10**8, description=_ROUNDS)] = 10
    timeout_ms: Annotated[
        int, Meta(ge=MIN_TIMEOUT_MS, le=MAX_TIMEOUT_MS, description="The time for each decision.")
    ] = DEFAULT_TIMEOUT_MS
    reserve_ms: Annotated[
        int, Meta(ge=0, le=MAX_RESERVE_MS, description="Each seat's extra time for a whole game.")
    ] = DEFAULT_RESERVE_MS
    grace_s: Annotated[int, Meta(ge=0, le=600, description=_GRACE)] = 60
    seed: Annotated[int | str | None, Meta(description=_SEED)] = None
    duplicate: Annotated[bool, Meta(description=_DUPLICATE)] = False
    one_per_owner: Annotated[bool, Meta(description=_ONE_PER_OWNER)] = False
    rules: Annotated[dict[str, Any], Meta(description=_RULES)] = field(default_factory=dict)
