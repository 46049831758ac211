"""Reads revisions: values that change whenever something happens that a page must show at once.

A game that ends changes no revision. Those come by the hundred, and a page may show them a moment late.
"""

from collections.abc import Iterable
from itertools import product

from arena.store import keys
from arena.store.database import Database
from engine.rules import TABLE_SIZES

Revision = tuple[object, ...]


def read_revisions(database: Database, tournaments: Iterable[str]) -> dict[str | None, Revision]:
    """Give the revision of each of these tournaments, and under None that of the whole arena.

    All change with a bot, the deadline or a restore. A tournament's also changes with its status. The arena's
    changes with the ratings, and when any tournament is made, is cancelled or ends.
    """
    ids = [id for id in tournaments if id.isascii() and id.isalnum()]
    pipe = database.redis.pipeline(transaction=False)
    pipe.hget(keys.SERIALS, keys.BOTS_SERIAL).get(keys.FREEZE)
    for id in ids:
        pipe.hmget(keys.tournament(id), "status", "finished_at")
    pipe.hmget(keys.SERIALS, [keys.fitted_serial(size) for size in TABLE_SIZES]).hlen(keys.QUEUE)
    for ladder, status in product((False, True), (None, "cancelled")):
        pipe.zcard(keys.tournament_list(ladder, status))
    bots, freeze, *rest = pipe.execute()
    revisions: dict[str | None, Revision] = {None: (bots, freeze, *rest[len(ids) :])}
    return revisions | {id: (bots, freeze, state) for id, state in zip(ids, rest, strict=False)}
