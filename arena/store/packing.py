"""Packs a finished game into a few hundred bytes. Its events come from playing it again."""

import zlib
from typing import Any

from msgspec import Struct, msgpack

from arena.core.errors import Conflict
from engine import Game
from engine.rules import RULES_VERSION
from sdk.protocol.wire import Fault
from sdk.referee.game import GameResult, Move
from sdk.referee.seat import GameSetup

_RAW_DEFLATE = -15


class StoredGame(Struct, array_like=True):
    """A finished game. It is stored as an array, so fields may only be added at the end, with defaults."""

    rules_version: int
    seed: bytes
    bots: tuple[int, ...]
    versions: tuple[int, ...]
    started_ms: int
    took_ms: int
    rated: bool
    scores: tuple[int, ...]
    """Empty for a void game, as are the ranks."""
    ranks: tuple[int, ...]
    forfeits: tuple[int, ...]
    faults: dict[int, tuple[int, Fault]]
    """The seat and the fault, by the move's place."""
    moves: bytes
    """See `pack_moves`. Lists of games leave it packed."""

    @property
    def result(self) -> GameResult | None:
        return GameResult(self.scores, self.ranks, self.forfeits) if self.scores else None

    @property
    def withdrawn_seats(self) -> list[int]:
        """The seats that forfeited without a fault, because their bots had left the tournament."""
        return [seat for seat in self.forfeits if not self.faults_of(seat)]

    @property
    def is_unplayed(self) -> bool:
        """Whether so many had withdrawn that no bot was called."""
        return len(self.bots) - len(self.withdrawn_seats) < 2

    def was_calling(self, seat: int, place: int) -> bool:
        """Whether the seat's bot was still being called at this move, and had not yet forfeited."""
        if seat in self.forfeits:
            return any(faulty == seat and at >= place for at, (faulty, _) in self.faults.items())
        return not self.is_unplayed

    def faults_of(self, seat: int) -> int:
        return sum(faulty == seat for faulty, _ in self.faults.values())


decode_game = msgpack.Decoder(StoredGame).decode


def pack_moves(choices: bytearray, moves: list[Move]) -> bytes:
    """Compress each move's place among the legal actions, and its time: -1 if the seat was not asked."""
    return compress((choices, [move.ms if move.asked else -1 for move in moves]))


def unpack_moves(stored: StoredGame, setup: GameSetup, notes: dict[int, str]) -> list[Move]:
    """Play a stored game again, to get its moves back. Raises Conflict if it had other rules than ours."""
    if stored.rules_version != RULES_VERSION:
        raise Conflict(
            f"This game was played under version {stored.rules_version} of the rules, and this release has "
            f"version {RULES_VERSION}. The arena's admin must upgrade trash-pandas-arena."
        )
    choices, times = msgpack.decode(decompress(stored.moves), type=tuple[bytes, list[int]])
    game = Game(len(stored.bots), setup.seed, setup.rules)
    moves = []
    for place, (choice, ms) in enumerate(zip(choices, times, strict=True)):
        action = game.legal_actions[choice]
        fault = stored.faults[place][1] if place in stored.faults else None
        asked = ms >= 0 or stored.was_calling(game.seat, place)  # Some stored decisions have a negative time.
        moves.append(Move(game.seat, action.id, max(ms, 0), fault, notes.get(place), asked))
        game.apply(action)
    return moves


def compress(value: Any) -> bytes:
    return zlib.compress(msgpack.encode(value), wbits=_RAW_DEFLATE)


def decompress(compressed: bytes) -> bytes:
    """Give back the MessagePack that `compress` made."""
    return zlib.decompress(compressed, _RAW_DEFLATE)
