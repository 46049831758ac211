"""The replay file."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from engine import Game, Rules, play_back
from sdk.play.referee import GameResult, Move
from sdk.play.seat import Terms
from sdk.protocol import wire

REPLAY_FORMAT = 1


class ReplayError(ValueError):
    """This is no replay that we can play back."""


class ReplayPlayer(Struct):
    bot: str
    version: int = 1


class Replay(Struct):
    format: int
    id: str
    seed: str
    rules: dict[str, Any]
    players: list[ReplayPlayer]
    actions: list[Move]
    events: list[wire.Event]
    result: GameResult
    timeout_ms: int = wire.DEFAULT_TIMEOUT_MS
    reserve_ms: int = wire.DEFAULT_RESERVE_MS

    @classmethod
    def from_json(cls, data: bytes | str) -> "Replay":
        """Read a replay, and make sure that it plays back to the end. Raises ReplayError."""
        try:
            # json.loads takes byte order marks and UTF-16, as Windows shells save a download.
            document = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
            format = document.get("format") if isinstance(document, dict) else None
            if isinstance(format, int) and format > REPLAY_FORMAT:
                raise ValueError(f"it has format {format}, so it needs a newer trash-pandas-arena")
            replay = msgspec.convert(document, cls)
            if replay.play_back().result is None:
                raise ValueError("its actions stop before the game's end")
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise ReplayError(f"This replay can't be read: {str(error).rstrip('.')}.") from None
        return replay

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    def play_back(self) -> Game:
        """The game at its end."""
        actions = [move.action for move in self.actions]
        return play_back(len(self.players), self.seed, actions, Rules.from_dict(self.rules))


def make_replay(
    terms: Terms, players: Sequence[ReplayPlayer], moves: list[Move], result: GameResult
) -> Replay:
    game = play_back(len(players), terms.seed, [move.action for move in moves], terms.rules)
    events = [wire.event_to_wire(event) for event in game.events]
    return Replay(
        REPLAY_FORMAT, terms.id, terms.seed, terms.rules.to_dict(), list(players), moves, events, result,
        terms.timeout_ms, terms.reserve_ms,
    )  # fmt: skip


def terms_of(replay: Replay) -> Terms:
    return Terms(replay.id, replay.seed, Rules.from_dict(replay.rules), replay.timeout_ms, replay.reserve_ms)
