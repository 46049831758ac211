"""Does the long work that moderation.py leaves: taking games out of the tallies, or putting them back.

Each step is a small transaction, so the work can be killed, or done by two workers, at any point. A task says
only what to look at, and what should be true of it is read from the records. So doing one twice is harmless.

Steps add their changes to `keys.CORRECTIONS`, and the tallies get them only when no task is left. That is why
no fit ever has half of a tournament.
"""

from collections import Counter
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from arena.core.model import StoredTournament, game_id
from arena.core.names import LADDER_NAME
from arena.core.rated import why_game_is_left_out
from arena.store import erasing, keys
from arena.store.bots import BotStore
from arena.store.database import Database, RedisClient
from arena.store.packing import StoredGame, decode_game, unpack_moves
from arena.store.recording import bot_indexes, tallies_of
from arena.store.tournaments import note_edits, put_tournament, read_tournament
from engine.rules import TABLE_SIZES

_GAMES_AT_ONCE = 200
_TOURNAMENTS_AT_ONCE = 200
_TALLY_FIELDS_AT_ONCE = 10_000


def add_task(pipe: RedisClient, kind: Literal["tournament", "bot", "account"], id: int | str) -> None:
    """Have something looked at again from its start. lua/record.lua adds tournaments too."""
    pipe.hset(keys.RECOUNTS, f"{kind}:{id}", 0)


def apply_corrections(database: Database) -> int:
    """Add any complete corrections to the tallies. Give a serial that changes when the next are added."""
    is_done, serial = False, 0
    while not is_done:
        is_done, serial = database.run("correct", *map(keys.rated_serial, TABLE_SIZES))
    return serial


class Recount:
    def __init__(self, database: Database, bots: BotStore) -> None:
        self._database, self._bots = database, bots

    def is_due(self) -> bool:
        return bool(self._database.redis.exists(keys.RECOUNTS, keys.CORRECTIONS, keys.COMPLETE_CORRECTIONS))

    def compact_if_due(self) -> None:
        erasing.compact_if_due(self._database)

    def step(self) -> None:
        apply_corrections(self._database)
        self._database.transact(self._step, keys.RECOUNTS, keys.CORRECTIONS, keys.EDITS)

    def _step(self, pipe: RedisClient) -> None:
        """Each kind of task calls `multi()`, and gives the place to go on from, or None if it is done."""
        if not (found := pipe.hrandfield(keys.RECOUNTS)):
            if pipe.exists(keys.CORRECTIONS) and not pipe.exists(keys.COMPLETE_CORRECTIONS):
                pipe.multi()
                pipe.rename(keys.CORRECTIONS, keys.COMPLETE_CORRECTIONS)
            return
        (kind, id), place = found.decode().split(":"), int(pipe.hget(keys.RECOUNTS, found) or 0)
        if kind == "tournament":
            next_place = self._recount_tournament(pipe, id, place)
        elif kind == "bot":
            next_place = self._find_tournaments_of(pipe, int(id), place)
        else:
            next_place = 0 if erasing.erase_some_of_account(pipe, int(id)) else None
        if next_place is None:
            pipe.hdel(keys.RECOUNTS, found)
        else:
            pipe.hset(keys.RECOUNTS, found, next_place)

    def _find_tournaments_of(self, pipe: RedisClient, bot: int, place: int) -> int | None:
        """Add a task for each of a bot's tournaments, and keep its name true in those of the ladder."""
        people, ladder = (
            pipe.zrangebyscore(
                keys.bot_tournaments(bot, is_ladder), place, "+inf", 0, _TOURNAMENTS_AT_ONCE, True
            )
            for is_ladder in (False, True)
        )
        end = min(
            (int(found[-1][1]) for found in (people, ladder) if len(found) == _TOURNAMENTS_AT_ONCE),
            default=None,
        )
        name = f"{LADDER_NAME} {self._bots.directory().bots[bot].name}"
        renamed = [
            replace(tournament, name=name)
            for id, _ in ladder
            if (tournament := read_tournament(pipe, id.decode())) and next(iter(tournament.entrants)) == bot
            if tournament.name.startswith(LADDER_NAME) and tournament.name != name
        ]
        pipe.multi()
        for id, _ in (*people, *ladder):
            add_task(pipe, "tournament", id.decode())
        for tournament in renamed:
            put_tournament(pipe, tournament)
        if renamed:
            note_edits(pipe)
        return end and end + 1

    def _recount_tournament(self, pipe: RedisClient, id: str, place: int) -> int | None:
        tournament = read_tournament(pipe, id)
        if tournament is None:
            pipe.multi()
            return None
        if place == 0 and self._recount_by_tally(pipe, tournament):
            return 0
        listed = pipe.lrange(keys.tournament_index(id, None, None), place, place + _GAMES_AT_ONCE - 1)
        if numbers := list(map(int, listed)):
            stored = zip(numbers, pipe.hmget(keys.games(id), numbers), strict=True)
            self._recount_games(
                pipe, tournament, {number: decode_game(game) for number, game in stored if game}
            )
            return place + len(numbers)
        if tournament.is_deleted:
            return place if erasing.erase_some_of_tournament(pipe, tournament) else None
        bots = self._bots.directory().bots
        deleted = {bot: entrant for bot, entrant in tournament.entrants.items() if bots[bot].is_deleted}
        pipe.multi()
        for bot in deleted:  # A game that was in play has left these since.
            pipe.unlink(*keys.bot_details(bot))
        # An upload's entrant has the name of its file, which may be its author's.
        if bare := {bot: replace(each, hosting=None) for bot, each in deleted.items() if each.hosting}:
            put_tournament(pipe, replace(tournament, entrants=tournament.entrants | bare))
            note_edits(pipe)
        return None

    def _recount_by_tally(self, pipe: RedisClient, tournament: StoredTournament) -> bool:
        """Move all a tournament's games at once, if its own tally says what they added. Or give False.

        It does if every game was rated, and each bot played as one version. That saves playing each game
        again, which takes milliseconds.
        """
        id, bots = tournament.id, self._bots.directory().bots
        fields = pipe.hmget(
            keys.tournament(id), "played", "rated", "left_out", "out_of_records", "finished_at"
        )
        played, rated, left_out, is_out_of_records, finished_at = (float(field or 0) for field in fields)
        are_out = tournament.is_taken_out or tournament.is_deleted
        sign = (left_out == rated) - are_out  # 1 puts them back, and -1 takes them out.
        is_whole = finished_at and 0 < rated == played and left_out in (0, rated)
        is_uniform = are_out or not any(bots[bot].disabled for bot in tournament.entrants)
        if is_out_of_records or not (is_whole and is_uniform and (sign or tournament.is_deleted)):
            return False
        if pipe.hlen(keys.tournament_tally(id)) > _TALLY_FIELDS_AT_ONCE:
            return False
        tally = self._database.numbers(keys.tournament_tally(id))
        versions = [field.partition("|version|")[::2] for field in tally if "|version|" in field]
        if len(version_of := dict(versions)) < len(versions):
            return False
        corrections = _corrections_from_tally(tournament, tally, version_of, sign)
        pipe.multi()
        _write_corrections(pipe, corrections)
        pipe.set(keys.left_out(id), b"\xff" * (tournament.games_total // 8 + 1) * are_out)
        pipe.hset(
            keys.tournament(id),
            mapping={"left_out": int(rated) * are_out, "out_of_records": int(tournament.is_deleted)},
        )
        return True

    def _recount_games(
        self, pipe: RedisClient, tournament: StoredTournament, games: dict[int, StoredGame]
    ) -> None:
        id, bots = tournament.id, self._bots.directory().bots
        were_out = pipe.get(keys.left_out(id)) or b""
        leaves_records = tournament.is_deleted and pipe.hget(keys.tournament(id), "out_of_records") != b"1"
        corrections: Counter[tuple[str, str]] = Counter()
        changed: dict[int, bool] = {}
        for number, game in games.items():
            was_out = number // 8 < len(were_out) and bool(were_out[number // 8] & 0x80 >> number % 8)
            is_out = game.rated and bool(why_game_is_left_out(tournament, [bots[bot] for bot in game.bots]))
            if is_out != was_out:
                changed[number] = is_out
            if game.result and (is_out != was_out or leaves_records):
                _add_corrections(corrections, tournament, number, game, was_out - is_out)
        pipe.multi()
        _write_corrections(pipe, corrections)
        if not tournament.is_deleted:
            for number, is_out in changed.items():
                pipe.setbit(keys.left_out(id), number, int(is_out))
            pipe.hincrby(keys.tournament(id), "left_out", sum(1 if out else -1 for out in changed.values()))
        elif games:
            lists = {
                key
                for game in games.values()
                for seat in range(len(game.bots))
                for key in bot_indexes(game, seat)
            }
            pipe.sadd(keys.lists_to_clear(id), *lists).hdel(keys.games(id), *games)


def _write_corrections(pipe: RedisClient, corrections: Counter[tuple[str, str]]) -> None:
    for correction, amount in corrections.items():
        pipe.hincrby(keys.CORRECTIONS, json.encode(correction), amount)


def _corrections_from_tally(
    tournament: StoredTournament, tally: dict[str, int], versions: dict[str, str], sign: int
) -> Counter[tuple[str, str]]:
    """Work out what `_add_corrections` would for all of a tournament's games."""
    corrections: Counter[tuple[str, str]] = Counter()
    for field, amount in tally.items():
        bot, what, *rest = field.split("|")
        if what == "version":
            continue
        if tournament.is_deleted:
            for holder in (bot, *rest) if what == "beat" else (bot,):
                corrections[keys.version_tally(int(holder), int(versions[holder])), field] = -amount
        if what in ("beat", "tied"):
            rest = [f"{other}.{versions[other]}" for other in rest]
        if sign:
            labelled = "|".join([f"{bot}.{versions[bot]}", what, *rest])
            corrections[keys.rated_tally(tournament.options.table_size), labelled] = sign * amount
    return corrections


def _add_corrections(
    corrections: Counter[tuple[str, str]],
    tournament: StoredTournament,
    number: int,
    game: StoredGame,
    sign: int,
) -> None:
    """Add a game to the rated tally `sign` times, and take a deleted one out of its bots' own records too."""
    moves = unpack_moves(game, tournament.setup(game_id(tournament.id, number), game.seed.hex()), {})
    signs = {keys.rated_tally(len(game.bots)): sign}
    if tournament.is_deleted:
        signs |= {keys.version_tally(*player): -1 for player in zip(game.bots, game.versions, strict=True)}
    for key, tally in tallies_of(tournament.id, game, moves).items():
        for field, amount in tally.items() if signs.get(key) else ():
            corrections[key, field] += signs[key] * amount
