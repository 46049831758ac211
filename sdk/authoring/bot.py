"""What a bot is, and what it gives back."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

from msgspec import UNSET

from engine import Action
from sdk.authoring.decision import Decision, GameOver


@dataclass(frozen=True, slots=True)
class Reply:
    """An action, with the protocol's extras."""

    action: Action | str
    _: KW_ONLY
    note: str | None = None
    memory: Any = UNSET
    """Any JSON, handed back with this seat's next decision. Left out, the old value stays."""
    notify: bool = False


Returned = Action | str | Reply


class Bot(ABC):
    """A bot that keeps state: one instance is made, with no arguments, for each game and seat.

    Either method may be `async def`.
    """

    @abstractmethod
    def decide(self, decision: Decision) -> Returned | Awaitable[Returned]: ...

    def game_over(self, game_over: GameOver) -> Awaitable[None] | None:
        """Override this to be told how the game ended."""
        return None


BotLike = Callable[[Decision], Returned | Awaitable[Returned]] | type[Bot]


def require_bot(bot: Any) -> BotLike:
    """Return the bot, or raise TypeError, with advice, if it is not one."""
    if isinstance(bot, Bot):
        raise TypeError(f"Give the class {type(bot).__name__}, not an instance: each game gets its own.")
    if isinstance(bot, type) and (not issubclass(bot, Bot) or inspect.isabstract(bot)):
        raise TypeError(f"The class {bot.__name__} must inherit from sdk.Bot, and have a method `decide`.")
    if not callable(bot):
        raise TypeError(f"A bot is a function or a subclass of sdk.Bot, not {bot!r:.80}.")
    return cast(BotLike, bot)
