"""Replies about finished games, their analyses, and a visitor's practice games."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Struct

from engine import Result
from sdk.api_replies.common import one_of
from sdk.referee.game import GameResult
from sdk.referee.replay import ReplayPlayer
from sdk.viewer.analysis import MarkedMistake


class GameRecord(Struct):
    """A finished game, without its moves."""

    id: str
    tournament: str
    """Its id."""
    players: list[ReplayPlayer]
    """By seat."""
    result: GameResult | None
    """Null if it is `void`."""
    faults: list[int]
    """How many, by seat."""
    void: bool
    """The arena's own code failed in it, so it has no result."""
    unplayed: bool
    """All its bots but one had been withdrawn, so none was called. It has ranks, but meaningless scores."""
    rated: bool
    """Whether it counts for the leaderboard."""
    unrated_reason: str | None
    started_at: datetime
    finished_at: datetime


class Analysis(Struct):
    """What `champion` makes of a game."""

    status: Annotated[str, one_of("pending", "done")]
    """While it is `pending`, the lists are empty."""
    chances: list[list[float]]
    """Each seat's chance of winning, with every card in sight. There is a row for the moment before each of
    the replay's `actions`, and one for the end."""
    mistakes: list[MarkedMistake]
    """Each is judged from what its seat knew."""


class CostlyMove(Struct, frozen=True, kw_only=True):
    """One of the visitor's moves, as `champion` judged it when it was made."""

    number: int
    """The game's `number` at that move."""
    turn: int
    frame: int
    """Which of the `page`'s frames shows the table as it then was."""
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


class PracticeGame(Struct):
    """A practice game, with only what your seat knows. The seed and the bots' hands are never shown."""

    id: str
    """Whoever has it can make your moves."""
    opponents: list[str]
    """The house bots, from seat 1 on."""
    number: int
    """Of your next move, from 1. The others' moves are not counted, since a pass must leave no trace."""
    legal_actions: list[str]
    """The ids of the actions that you may choose."""
    result: Result | None
    """The `scores` and `ranks` by seat, once it is over."""
    costliest_moves: list[CostlyMove]
    """Once it is over, up to three of your moves that cost 0.3 points or more, the worst first."""
    replay_id: str | None
    """Once it is over, `/play/replays/{replay_id}` shows it to anyone for a week. It does not reveal `id`."""
    page: dict[str, Any]
    """What /play draws: the `frames` from `first_frame` on, and the `menu`. It may change in any release."""


class Hint(Struct):
    """What `champion` would do, knowing only what you do."""

    number: int
    """Of the move that it is for."""
    action: str
    """One of the game's `legal_actions`."""
    reason: str
