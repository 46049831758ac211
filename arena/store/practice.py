"""Keeps the games that visitors play against house bots.

They expire by themselves, and no backup has them. So the hold doesn't stop them, and a restore can't take a
move back.
"""

from msgspec import Struct, msgpack

from arena.store import keys
from arena.store.database import DAY_S, Database, RedisClient
from sdk.api_replies.games import CostlyMove

KEPT_S = DAY_S
"""How long a game is kept after its last move."""
REPLAY_KEPT_S = 7 * DAY_S


class StoredPracticeGame(Struct, frozen=True):
    opponents: list[str]
    seed: str
    actions: list[str] = []
    """Of every seat."""
    costliest_moves: list[CostlyMove] = []
    """So far, the worst first."""


class PracticeStore:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def get(self, id: str) -> StoredPracticeGame | None:
        return _read(self._redis, keys.practice_game(id))

    def create(self, id: str, game: StoredPracticeGame) -> None:
        self._redis.set(keys.practice_game(id), msgpack.encode(game), ex=KEPT_S)

    def shared(self, replay_id: str) -> StoredPracticeGame | None:
        return _read(self._redis, keys.practice_replay(replay_id))

    def replace(
        self, id: str, before: StoredPracticeGame, after: StoredPracticeGame, replay_id: str | None = None
    ) -> bool:
        """Store a move, unless another has been stored since `before` was read. Returns whether it was.

        The last move comes with the id under which the game can be shared.
        """

        def change(pipe: RedisClient) -> bool:
            is_unchanged = _read(pipe, keys.practice_game(id)) == before
            pipe.multi()
            if is_unchanged:
                pipe.set(keys.practice_game(id), msgpack.encode(after), ex=KEPT_S)
                if replay_id:
                    pipe.set(keys.practice_replay(replay_id), msgpack.encode(after), ex=REPLAY_KEPT_S)
            return is_unchanged

        return bool(self._redis.transaction(change, keys.practice_game(id), value_from_callable=True))


def _read(redis: RedisClient, key: str) -> StoredPracticeGame | None:
    packed = redis.get(key)
    return msgpack.decode(packed, type=StoredPracticeGame) if packed else None
