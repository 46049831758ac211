"""Brings data of an older format up to this release's, in a live store or in a backup being restored.

To change what is stored, raise `database.FORMAT`, and add a step to `_STEPS` that makes the new format from
the one before. A step reads the old keys and writes draft ones, which take their place all at once. So a
step that is killed has changed nothing, and it never runs twice on the same data.
"""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import convert, json

from arena.core.model import StoredTournament, game_id, split_game_id
from arena.store import keys
from arena.store.contest_migration import ContestMigration, with_entrants
from arena.store.database import FORMAT, Database
from arena.store.hold import AlreadyHeld, Hold, holding
from arena.store.packing import StoredGame, decode_game, unpack_moves
from arena.store.recording import bot_indexes, tallies_of, tournament_indexes
from arena.store.tournament_sums import tournament_sums
from engine.rules import TABLE_SIZES

_GAMES_AT_ONCE = 200
_FIELDS_AT_ONCE = 2000
_LOOK_AGAIN_S = 0.2

log = logging.getLogger(__name__)


class Migration:
    """What a step works with. It passes each key through `old` to read it, or `new` to write it."""

    def __init__(self, hold: Hold, root: str) -> None:
        self.redis = hold.database.redis
        self.keep_hold = hold.keep
        """Call this at least every few seconds."""
        self.drafts = f"{hold.drafts}migrated:"
        self._root = root
        self._copied: set[str] = set()

    def old(self, key: str) -> str:
        return self._root + key

    def new(self, key: str) -> str:
        """Name the draft key that will replace this one, whole."""
        return self.drafts + key

    def copy(self, key: str) -> str:
        """Start the new key as a copy of the old, and name it. One that has since been emptied stays so."""
        if key not in self._copied:
            self._copied.add(key)
            self.redis.copy(self.old(key), self.new(key))
        return self.new(key)

    def remove(self, *names: str) -> None:
        """Have old keys removed at the end. One that has been written anew keeps its new value."""
        self.redis.sadd(self.drafts + keys.OBSOLETE, *names)


def migrate_live_store(database: Database, count_workers: Callable[[], int]) -> None:
    """Return once the store has this release's format, whether this process or another migrates it."""
    has_warned = False
    while database.stored_format() < FORMAT:
        try:
            # This release's workers begin only after this, so any that is there would write the old format.
            if not count_workers():
                with holding(database) as hold:
                    migrate(hold, root="")
                return
            if not has_warned:
                log.warning("The arena's data must be upgraded. Waiting for the older workers to stop.")
                has_warned = True
        except AlreadyHeld:
            pass
        time.sleep(_LOOK_AGAIN_S)


def migrate(hold: Hold, root: str) -> None:
    """Run the steps that the store with the prefix `root` lacks."""
    for format in range(int(hold.database.redis.get(root + keys.FORMAT)) + 1, FORMAT + 1):
        log.info("Upgrading the arena's data to format %d.", format)
        migration = Migration(hold, root)
        _STEPS[format](migration)
        migration.redis.set(migration.new(keys.FORMAT), format)
        hold.swap_in(migration.drafts, root)


def _make_format_2(migration: Migration) -> None:
    _give_bots_a_hosting(migration)
    _keep_versions_apart(migration)
    _note_last_numbers(migration)


def _note_last_numbers(migration: Migration) -> None:
    """Start the counters of bots' ids and tournaments' places. Format 1 counted those that there were."""
    redis, lists = migration.redis, [keys.tournament_list(is_ladder, None) for is_ladder in (False, True)]
    last = {keys.BOTS: redis.hlen(migration.old(keys.BOTS))}
    last |= {key: redis.zcard(migration.old(key)) for key in lists}
    redis.hset(migration.new(keys.LAST_NUMBERS), mapping=last)


def _give_bots_a_hosting(migration: Migration) -> None:
    """Move each bot's URL into a `hosting`. Format 1 knew no other way to reach a bot."""
    for id, document in migration.redis.hscan_iter(migration.old(keys.BOTS)):
        bot = json.decode(document)
        bot["hosting"] = {"type": "url"} | {name: bot.pop(name) for name in ("url", "secret", "house")}
        migration.redis.hset(migration.new(keys.BOTS), id, json.encode(bot))
        migration.keep_hold()


def _keep_versions_apart(migration: Migration) -> None:
    """Give each version a tally and lists of games, and each bot a list of its tournaments.

    Format 1 pooled a bot's versions, counted unplayed games in mean scores, and gave a draw to bots that all
    forfeited. So every tally and list is made again from the games themselves.
    """
    for is_ladder in (False, True):
        for id, place in migration.redis.zscan_iter(migration.old(keys.tournament_list(is_ladder, None))):
            _recount_tournament(migration, id.decode(), place)
    for bot in map(int, migration.redis.hkeys(migration.old(keys.BOTS))):
        _relist_games_of(migration, bot)
    serials = migration.copy(keys.SERIALS)
    for table_size in TABLE_SIZES:
        migration.remove(keys.rated_tally(table_size))
        if migration.redis.hexists(serials, rated := keys.rated_serial(table_size)):
            migration.redis.hincrby(serials, rated, 1)  # So that the ratings are refitted.


def _recount_tournament(migration: Migration, id: str, place: float) -> None:
    redis = migration.redis
    stored = migration.copy(keys.tournament(id))
    tournament = convert(
        with_entrants(json.decode(redis.hget(stored, "json"))), StoredTournament, str_keys=True
    )
    pipe = redis.pipeline(transaction=False)
    for bot in tournament.entrants:
        pipe.zadd(migration.new(keys.bot_tournaments(bot, tournament.ladder)), {id: place})
        pipe.hdel(stored, f"version:{bot}")
    migration.remove(*(keys.tournament_index(id, bot, "draw") for bot in tournament.entrants))
    migration.keep_hold()
    for games in _games_of_tournament(migration, id):
        sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for game, packed in games.items():
            for key in tournament_indexes(id, packed):
                pipe.rpush(migration.new(key), split_game_id(game)[1])
            if packed.result:
                moves = unpack_moves(packed, tournament.setup(game, packed.seed.hex()), {})
                for key, tally in tallies_of(id, packed, moves).items():
                    sums[key].update(tally)
        for key, tally in sums.items():
            for field, amount in tally.items():
                pipe.hincrby(migration.new(key), field, amount)
        pipe.execute()
    pipe.execute()


def _relist_games_of(migration: Migration, bot: int) -> None:
    redis = migration.redis
    migration.remove(f"arena:bot:{bot}:tally", keys.bot_index(bot, None, "draw"))
    migration.keep_hold()
    ids = [id.decode() for id in redis.lrange(migration.old(keys.bot_index(bot, None, None)), 0, -1)]
    for games in _games_in_batches(migration, ids):
        pipe = redis.pipeline(transaction=False)
        for id, game in games.items():
            for key in bot_indexes(game, game.bots.index(bot)):
                pipe.rpush(migration.new(key), id)
        pipe.execute()


def _make_format_3(migration: Migration) -> None:
    _split_fits_by_bot(migration)
    contest = ContestMigration(migration)
    _upgrade_tournaments(migration, contest)
    contest.run()
    _leave_out_disabled_accounts(migration)


def _leave_out_disabled_accounts(migration: Migration) -> None:
    """Have disabled accounts' games taken out of the ratings. Format 2 didn't disable their retired bots."""
    redis, bots = migration.redis, migration.new(keys.BOTS)
    accounts = map(json.decode, redis.hvals(migration.old(keys.ACCOUNTS)))
    disabled = {account["id"] for account in accounts if account.get("disabled")}
    migration.copy(keys.BOTS)  # It does nothing if an earlier step has written them.
    for bot in map(json.decode, redis.hvals(bots)):
        if bot.get("disabled", False) != (bot["owner_id"] in disabled):
            redis.hset(bots, bot["id"], json.encode(bot | {"disabled": bot["owner_id"] in disabled}))
        if bot["owner_id"] in disabled:
            redis.hset(migration.new(keys.RECOUNTS), f"bot:{bot['id']}", 0)
        migration.keep_hold()


def _split_fits_by_bot(migration: Migration) -> None:
    """Make a hash of each fit that is one list of rows. Format 2 kept format 1's so, until a refit."""
    for key in map(keys.rated_rows, TABLE_SIZES):
        if migration.redis.type(migration.old(key)) != b"string":
            continue
        rows = json.decode(migration.redis.get(migration.old(key)))
        by_bot = defaultdict(list)
        for row in sorted(rows, key=lambda row: [int(number) for number in row["bot"].split(".")]):
            by_bot[row["bot"].partition(".")[0]].append({"row": row})
        fields = by_bot | {"newest": [versions[-1]["row"] for versions in by_bot.values()]}
        migration.redis.hset(migration.new(key), mapping={name: json.encode(fields[name]) for name in fields})


def _upgrade_tournaments(migration: Migration, contest: ContestMigration) -> None:
    """Give each tournament its entrants, and count its rated and unplayed games, walkovers and deals."""
    public = [keys.tournament_list(is_ladder, None) for is_ladder in (False, True)]
    for listed in (*public, keys.private_list(None)):
        for id in migration.redis.zrange(migration.old(listed), 0, -1):
            stored = migration.copy(keys.tournament(id.decode()))
            upgraded = contest.upgraded_tournament(json.decode(migration.redis.hget(stored, "json")))
            tournament = convert(upgraded, StoredTournament, str_keys=True)
            migration.redis.hset(stored, "json", json.encode(tournament))
            _sum_up_tournament(migration, tournament)


def _sum_up_tournament(migration: Migration, tournament: StoredTournament) -> None:
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for games in _games_of_tournament(migration, tournament.id):
        for game in games.values():
            for key, amounts in tournament_sums(tournament, game).items():
                sums[key].update(amounts)
    for key, fields in sums.items():
        unwritten = iter(fields.items())
        while batch := dict(islice(unwritten, _FIELDS_AT_ONCE)):
            migration.redis.hset(migration.new(key), mapping=batch)
            migration.keep_hold()
    migration.keep_hold()


def _games_of_tournament(migration: Migration, id: str) -> Iterator[dict[str, StoredGame]]:
    numbers = migration.redis.lrange(migration.old(keys.tournament_index(id, None, None)), 0, -1)
    return _games_in_batches(migration, [game_id(id, int(number)) for number in numbers])


def _games_in_batches(migration: Migration, ids: list[str]) -> Iterator[dict[str, StoredGame]]:
    for start in range(0, len(ids), _GAMES_AT_ONCE):
        batch, pipe = ids[start : start + _GAMES_AT_ONCE], migration.redis.pipeline(transaction=False)
        for tournament, number in map(split_game_id, batch):
            pipe.hget(migration.old(keys.games(tournament)), number)
        yield dict(zip(batch, map(decode_game, pipe.execute()), strict=True))
        migration.keep_hold()


_STEPS: dict[int, Callable[[Migration], None]] = {2: _make_format_2, 3: _make_format_3}
"""By the format that each makes."""
