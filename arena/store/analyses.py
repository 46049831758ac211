"""Keeps games' analyses and bots' reviews for a day. They can be made again, so no backup has them."""

from hashlib import sha256

from msgspec import Struct, msgpack

from arena.store import keys
from arena.store.database import DAY_S, Database
from sdk.api_replies.reviews import Review
from sdk.referee.replay import Replay
from sdk.review.versions import VersionSummary
from sdk.viewer.analysis import GameAnalysis, MarkedMistake

_AWAITED_S = 60


class StoredReview(Struct):
    games_digest: str
    review: Review
    before_digest: str
    before: VersionSummary | None


class AnalysisStore:
    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def get(self, replay: Replay) -> GameAnalysis | None:
        packed = self._redis.get(_key_of(replay))
        return msgpack.decode(packed, type=GameAnalysis) if packed else None

    def put(self, replay: Replay, analysis: GameAnalysis) -> None:
        self._redis.set(_key_of(replay), msgpack.encode(analysis), ex=DAY_S)

    def review(self, bot: int, version: int) -> StoredReview | None:
        packed = self._redis.get(keys.review(bot, version))
        return msgpack.decode(packed, type=StoredReview) if packed else None

    def put_review(self, bot: int, version: int, review: StoredReview) -> None:
        pipe = self._redis.pipeline().set(keys.review(bot, version), msgpack.encode(review), ex=DAY_S)
        pipe.set(keys.review_awaited(bot, version), 1, ex=_AWAITED_S).execute()

    def take_awaited_mark(self, bot: int, version: int) -> bool:
        """Tell whether a review has just been made, and no one has had it yet. Only one caller is told so."""
        return bool(self._redis.delete(keys.review_awaited(bot, version)))


def _key_of(replay: Replay) -> str:
    """Go by the moves as well as the id: after a restore, a game may be played again and go another way.

    The fields count too, so that an upgrade reads no analysis of another form.
    """
    game = (replay.id, replay.seed, [move.action for move in replay.actions], MarkedMistake.__struct_fields__)
    return keys.analysis(sha256(msgpack.encode(game)).hexdigest())
