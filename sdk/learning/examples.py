"""A replay as the decisions that its bots faced."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine import Action
from sdk.authoring.decision import Decision
from sdk.authoring.reader import SeatReader
from sdk.referee.replay import Replay
from sdk.referee.replay_requests import requests_of


@dataclass(frozen=True, slots=True)
class Example:
    """A decision, the action taken, and how the game ended for that seat."""

    decision: Decision
    action: Action
    bot: str
    fault: str | None
    """The bot's fault, if any. The action is then the default, and not the bot's choice."""
    score: int
    rank: int
    outcome: float
    """The result, from 1 (ahead of every opponent) to -1 (behind them all)."""


def outcome_of(ranks: Sequence[int], seat: int) -> float:
    return sum([(ranks[seat] < rank) - (ranks[seat] > rank) for rank in ranks]) / (len(ranks) - 1)


def decisions(replay: Replay | Mapping[str, Any] | str | bytes) -> Iterator[Example]:
    """Each decision that a bot was asked, in order. A replay that can't be played back is a ValueError."""
    if isinstance(replay, Mapping):
        replay = json.dumps(dict(replay))
    if isinstance(replay, str | bytes):
        replay = Replay.from_json(replay)
    if not isinstance(replay, Replay):
        raise TypeError(f"Give one replay, as JSON or a dict, not {replay!r:.80}. A file has one a line.")
    return _examples(replay)


def _examples(replay: Replay) -> Iterator[Example]:
    readers, result = [SeatReader() for _ in replay.players], replay.result
    for move, request in requests_of(replay):
        seat = move.seat
        yield Example(
            readers[seat].read(request),
            Action.from_id(move.action),
            replay.players[seat].bot,
            move.fault,
            result.scores[seat],
            result.ranks[seat],
            outcome_of(result.ranks, seat),
        )
