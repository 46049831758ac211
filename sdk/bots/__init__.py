"""The house bots, weakest first. Each is a pure function of what the protocol has told it."""

from typing import TYPE_CHECKING

from sdk.authoring.bot import BotLike
from sdk.bots import champion_bot
from sdk.bots.cautious_bot import cautious
from sdk.bots.champion_values import action_values, position_values
from sdk.bots.counting_bot import counting
from sdk.bots.judge import load_judge
from sdk.bots.random_bot import random
from sdk.bots.search_bot import search

HOUSE_BOTS: dict[str, BotLike] = {
    "random": random,
    "cautious": cautious,
    "counting": counting,
    "search": search,
    "champion": champion_bot.champion,
}

if TYPE_CHECKING:
    from sdk.bots.champion_bot import champion
else:

    def __getattr__(name: str) -> BotLike:
        """Load `champion`'s network as it is imported by name, so that its first decision is not late."""
        if name != "champion":
            raise AttributeError(f"module 'sdk.bots' has no attribute {name!r}")
        load_judge()
        return champion_bot.champion

    def __dir__() -> list[str]:
        return [*globals(), "champion"]


__all__ = ["action_values", "cautious", "champion", "counting", "position_values", "random", "search"]
