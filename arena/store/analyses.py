"""Keeps the analyses of games for a while. They can be made again, so no backup has them."""

from hashlib import sha256

from msgspec import msgpack

from arena.store import keys
from arena.store.database import DAY_S, Database
from sdk.referee.replay import Replay
from sdk.viewer.analysis import GameAnalysis


class AnalysisStore:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def get(self, replay: Replay) -> GameAnalysis | None:
        packed = self._redis.get(_key_of(replay))
        return msgpack.decode(packed, type=GameAnalysis) if packed else None

    def put(self, replay: Replay, analysis: GameAnalysis) -> None:
        self._redis.set(_key_of(replay), msgpack.encode(analysis), ex=DAY_S)


def _key_of(replay: Replay) -> str:
    """Go by the moves as well as the id: after a restore, a game may be played again and go another way."""
    game = (replay.id, replay.seed, [move.action for move in replay.actions])
    return keys.analysis(sha256(msgpack.encode(game)).hexdigest())
