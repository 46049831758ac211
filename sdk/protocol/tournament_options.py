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

_FORMATS = "Every combination of bots; only those with the first bot; or tables dealt anew each round."


class TournamentOptions(Struct, frozen=True, kw_only=True):
    """What a tournament's owner chooses, but for its name and its bots."""

    table_size: Annotated[int, Meta(ge=2, le=4, description="Players in each game.")] = 2
    format: Annotated[Format, Meta(description=_FORMATS)] = "round_robin"
    rounds: Annotated[int, Meta(ge=1, le=10**8, description="Each seats every table in every rotation.")] = 10
    timeout_ms: Annotated[
        int, Meta(ge=MIN_TIMEOUT_MS, le=MAX_TIMEOUT_MS, description="For each decision.")
    ] = DEFAULT_TIMEOUT_MS
    reserve_ms: Annotated[
        int, Meta(ge=0, le=MAX_RESERVE_MS, description="Each seat's extra time for a whole game.")
    ] = DEFAULT_RESERVE_MS
    grace_s: Annotated[int, Meta(ge=0, le=600, description="How long to wait for a bot that is down.")] = 60
    seed: Annotated[int | str | None, Meta(description="Else random. Others see it only at the end.")] = None
    duplicate: Annotated[bool, Meta(description="A table's rotations share one deal.")] = False
    one_per_owner: Annotated[bool, Meta(description="Only each account's newest bot.")] = False
    rules: Annotated[dict[str, Any], Meta(description="What is left out stays standard.")] = field(
        default_factory=dict
    )
