"""The replay file: making one, and reading and checking one."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from engine import Game, Rules
from engine.game import play_back
from sdk.protocol import wire
from sdk.referee.game import GameResult, Move, with_forfeits
from sdk.referee.seat import GameSetup

REPLAY_FORMAT = 1


class ReplayError(ValueError):
    """The data is not a replay that can be played back."""


class ReplayPlayer(Struct):
    bot: str
    version: int = 1


class Replay(Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]
    id: str
    seed: str
    rules: dict[str, Any]
    players: list[ReplayPlayer]
    actions: list[Move]
    events: list[wire.WireEvent]
    result: GameResult
    timeout_ms: int = wire.DEFAULT_TIMEOUT_MS
    reserve_ms: int = wire.DEFAULT_RESERVE_MS

    @classmethod
    def from_json(cls, data: bytes | str) -> "Replay":
        """Read a replay, and make sure that it plays back as it says. Raises ReplayError."""
        try:
            # Windows shells save a download as UTF-16, or with a byte order mark.
            text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
            document = msgspec.json.decode(text.removeprefix("\ufeff"))
            format = document.get("format") if isinstance(document, dict) else None
            if isinstance(format, int) and format > REPLAY_FORMAT:
                raise ValueError(f"it has format {format}, so it needs a newer trash-pandas-arena")
            replay = msgspec.convert(document, cls)
            replay._check_against_the_rules()
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise ReplayError(f"This replay can't be read: {str(error).rstrip('.')}.") from None
        return replay

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    def play_back(self) -> Game:
        """Play the game again, and return it at its end."""
        actions = [move.action for move in self.actions]
        return play_back(len(self.players), self.seed, actions, Rules.from_dict(self.rules))

    def _check_against_the_rules(self) -> None:
        """Raise ValueError unless the replay follows from its seed, so that viewers can trust all of it."""
        end = self.play_back()
        if end.result is None:
            raise ValueError("its actions stop before the game's end")
        game = Game(end.players, self.seed, end.rules)
        for number, move in enumerate(self.actions, start=1):
            if move.seat != game.seat:
                raise ValueError(f"action {number} belongs to seat {game.seat}, not {move.seat}")
            game.apply(move.action)
        if self.events != list(map(wire.event_to_wire, end.events)):
            raise ValueError("its events are not those that its seed and actions lead to")
        forfeits = set(self.result.forfeits) & set(range(end.players))
        if self.result != with_forfeits(end.result.scores, forfeits):
            raise ValueError("its result is not the one that its seed and actions lead to")


def make_replay(
    setup: GameSetup, players: Sequence[ReplayPlayer], moves: list[Move], result: GameResult
) -> Replay:
    game = play_back(len(players), setup.seed, [move.action for move in moves], setup.rules)
    events = [wire.event_to_wire(event) for event in game.events]
    return Replay(
        REPLAY_FORMAT, setup.id, setup.seed, setup.rules.to_dict(), list(players), moves, events, result,
        setup.timeout_ms, setup.reserve_ms,
    )  # fmt: skip


def replay_of_actions(id: str, seed: str, names: Sequence[str], actions: Iterable[str]) -> Replay:
    """Make the replay of a whole game that had no referee, and so no times or faults."""
    game, moves = Game(len(names), seed), []
    for action in actions:
        moves.append(Move(game.seat, action))
        game.apply(action)
    assert game.result
    result = GameResult(game.result.scores, game.result.ranks)
    return make_replay(GameSetup(id, seed), list(map(ReplayPlayer, names)), moves, result)


def setup_of(replay: Replay) -> GameSetup:
    return GameSetup(
        replay.id, replay.seed, Rules.from_dict(replay.rules), replay.timeout_ms, replay.reserve_ms
    )
