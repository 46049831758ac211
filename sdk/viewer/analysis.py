"""The chances and the mistakes of one game, in the form that the viewer draws and the arena's API gives."""

from msgspec import Struct


class MarkedMistake(Struct, frozen=True, kw_only=True):
    move: int
    """Its place among the replay's `actions`, from 0."""
    seat: int
    played: str
    """The action's id."""
    played_text: str
    """The same in words."""
    better: str
    """The id of the action that `champion` prefers."""
    better_text: str
    """The same in words."""
    points_lost: float
    reason: str
    """The better action as advice to its seat, with a fact in its favour where there is one."""


class GameAnalysis(Struct, frozen=True):
    chances: list[list[float]]
    """Each seat's chance of winning, before each of the replay's `actions` and then at the end."""
    mistakes: list[MarkedMistake]
