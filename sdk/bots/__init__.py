"""The house bots, weakest first. Each is a pure function of what the protocol has told it."""

from sdk.authoring.bot import BotLike
from sdk.bots.card_counting import counting
from sdk.bots.coin_flips import random
from sdk.bots.rules_of_thumb import cautious
from sdk.bots.turn_search import search

HOUSE_BOTS: dict[str, BotLike] = {
    "random": random,
    "cautious": cautious,
    "counting": counting,
    "search": search,
}

__all__ = ["cautious", "counting", "random", "search"]
