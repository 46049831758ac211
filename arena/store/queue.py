"""Games waiting and in play: leases, claims and handing back."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from operator import methodcaller
from typing import NamedTuple

from msgspec import Struct, field, json

from arena.core.model import FORFEITS_TO_GO_DOWN, Connected
from arena.core.queue import ActiveTournament, ChosenGame, QueueSnapshot, bits_of
from arena.core.schedule import schedule_of
from arena.store import keys
from arena.store.bots import BotStore
from arena.store.database import Database, RedisClient, today
from arena.store.scripts import pairs
from arena.store.tournaments import TournamentStore

LEASE_S = 10.0

_WINDOW_BYTES = 1024
_CLEAR_BITS = [[bit for bit in range(8) if not byte & 0x80 >> bit] for byte in range(256)]


class _StoredProgress(Struct):
    left: int
    playing: int
    cursor: int
    wanted: int | None = None
    withdrawn: list[int] = field(default_factory=list)


_decode_progress = json.Decoder(_StoredProgress).decode
_copy_quickly = methodcaller("__copy__")


class _Known(NamedTuple):
    """What a process has read of the queue so far. Threads share it, so it is replaced and never changed."""

    mark: bytes = b""
    """The last of `keys.QUEUE_CHANGES` that it has taken in."""
    tournaments: Mapping[str, ActiveTournament] = {}
    streaks: Mapping[int, int] = {}
    down_bits: int = 0


class GameQueue:
    def __init__(self, database: Database, bots: BotStore, tournaments: TournamentStore) -> None:
        self._database = database
        self._bots = bots
        self._tournaments = tournaments
        self._known = _Known()

    def read(self) -> QueueSnapshot:
        """Give a snapshot that is the caller's to change. Only what has changed is read from Redis."""
        known = self._known
        serial, heats, in_play, mark, are_all, documents, streaks = self._database.run("snapshot", known.mark)
        directory = self._bots.directory(serial)
        known = self._known = self._updated(_Known() if are_all else known, mark, documents, streaks)
        return QueueSnapshot(
            list(map(_copy_quickly, known.tournaments.values())),
            directory.bots,
            Counter({name: int(games) for name, games in pairs(in_play)}),
            known.streaks,
            directory.serial,
            heats,
            down_bits=known.down_bits,
        )

    def playing(self, tournament: str) -> int:
        document = self._database.redis.hget(keys.QUEUE, tournament)
        return _decode_progress(document).playing if document else 0

    def games_played(self, entrants: Sequence[tuple[str, int]]) -> list[int]:
        """Count the recorded games of each pair of a tournament and a bot."""
        pipe = self._database.redis.pipeline(transaction=False)
        for tournament, bot in entrants:
            pipe.llen(keys.tournament_index(tournament, bot, None))
        return list(pipe.execute())

    def out_of_cpu(self, accounts: Sequence[int], quota_s: int) -> set[int]:
        """Find those of the accounts that have spent today's quota for uploaded bots."""
        names = [keys.account_cpu(account, today()) for account in accounts]
        spent = zip(accounts, self._database.redis.mget(names) if names else (), strict=True)
        return {account for account, ms in spent if int(ms or 0) >= quota_s * 1000}

    def unbegun(self, active: ActiveTournament) -> Iterator[int]:
        """Some games not yet begun, from the cursor on and round to it again."""
        cursor, total = active.cursor, active.tournament.games_total
        for start, end in ((cursor, total), (0, cursor)):
            if start == end:
                continue
            offset, bits = self._database.run(
                "unbegun", keys.begun(active.tournament.id), start, _WINDOW_BYTES
            )
            for place, byte in enumerate(bits, offset):
                for bit in _CLEAR_BITS[byte]:
                    if start <= place * 8 + bit < end:
                        yield place * 8 + bit
            if (offset + len(bits)) * 8 < end and bits:
                if active.cursor == cursor:
                    active.cursor = (offset + len(bits)) * 8
                return

    def open_lease(self, heat: str) -> None:
        self._database.run("lease", heat, LEASE_S, "open")

    def renew_lease(self, heat: str) -> bool:
        """Extend a heat's lease. Gives False if it has lapsed: its games are then others' to play."""
        return bool(self._database.run("lease", heat, LEASE_S, "renew"))

    def end_lease(self, heat: str) -> None:
        """Hand back all that the heat has not recorded."""
        self._database.run("lease", heat, -1, "renew")
        self.sweep()

    def sweep(self) -> int:
        """Put back the games of lapsed leases, and say how many there were."""
        games, is_done = 0, False
        while not is_done:
            swept, is_done = self._database.run("sweep")
            games += swept
        return games

    def claim(
        self,
        heat: str,
        snapshot: QueueSnapshot,
        chosen_games: Sequence[ChosenGame],
        moved: Sequence[ActiveTournament],
    ) -> list[ChosenGame]:
        """Claim those chosen games that are still free, and return them.

        The cursors and wanted games of `moved` are stored too.
        """
        games = [
            {
                "id": chosen.id,
                "tournament": chosen.active.tournament.id,
                "number": chosen.number,
                "bots": chosen.may_go_down,
                "limits": chosen.limits,
                "connected": {
                    bot.id: bot.hosting.code_digest
                    for bot in chosen.bots
                    if isinstance(bot.hosting, Connected) and bot.id in chosen.called
                },
            }
            for chosen in chosen_games
        ]
        marks = {active.tournament.id: {"cursor": active.cursor, "wanted": active.wanted} for active in moved}
        taken = self._database.run(
            "claim", heat, snapshot.bots_serial, json.encode(games), json.encode(marks)
        )
        return [chosen_games[place - 1] for place in taken]

    def claimed_by(self, heat: str) -> set[str]:
        return {id.decode() for id in self._database.redis.hkeys(keys.claims(heat))}

    def release(self, heat: str, game: str) -> None:
        """Put one game back, to be played again from its seed."""
        self._database.run("release", heat, game)

    def count_crash(self, tournament: str, number: int) -> int:
        """Note that our own code failed in this game, and give how often it now has."""

        def change(pipe: RedisClient) -> int:
            pipe.multi()
            [crashes] = pipe.hincrby(keys.crashes(tournament), number).execute()
            return int(crashes)

        return self._database.transact(change)

    def _updated(self, old: _Known, mark: bytes, documents: list[bytes], new_streaks: list[bytes]) -> _Known:
        tournaments, streaks, down_bits = dict(old.tournaments), old.streaks, old.down_bits
        for id, document in pairs(documents):
            if not document:
                tournaments.pop(id, None)
                continue
            active = tournaments[id] = copy(tournaments.get(id) or self._unstarted(id))
            at = _decode_progress(document)
            active.left, active.playing, active.cursor = at.left, at.playing, at.cursor
            active.wanted, active.withdrawn = at.wanted, frozenset(at.withdrawn)
        if new_streaks:
            streaks = {**streaks, **{int(bot): int(streak) for bot, streak in pairs(new_streaks)}}
            streaks = {bot: streak for bot, streak in streaks.items() if streak}
            down_bits = bits_of(bot for bot, streak in streaks.items() if streak >= FORFEITS_TO_GO_DOWN)
        return _Known(mark, tournaments, streaks, down_bits)

    def _unstarted(self, id: str) -> ActiveTournament:
        tournament = self._tournaments.get_any(id)
        return ActiveTournament(tournament, schedule_of(tournament), tournament.games_total)
