"""The house bots, weakest first. Each is a pure function of what the protocol has told it."""

from sdk.authoring.bot import BotLike
from sdk.bots.cautious_bot import cautious
from sdk.bots.counting_bot import counting
from sdk.bots.random_bot import random
from sdk.bots.search_bot import search

HOUSE_BOTS: dict[str, BotLike] = {
    "random": random,
    "cautious": cautious,
    "counting": counting,
    "search": search,
}

__all__ = ["cautious", "counting", "random", "search"]
