"""What can be said of a bot or a tournament. The arena has the defaults and the limits."""

from typing import Any, Literal, TypedDict


class BotSettings(TypedDict, total=False):
    description: str
    secret: str | None
    max_games: int
    min_timeout_ms: int
    entry: Literal["anyone", "owner"]
    ladder: bool


class TournamentSettings(TypedDict, total=False):
    name: str
    table_size: int
    format: Literal["round_robin", "gauntlet", "sampled"]
    rounds: int
    timeout_ms: int
    reserve_ms: int
    grace_s: int
    seed: int | str
    duplicate: bool
    one_per_owner: bool
    rules: dict[str, Any]
