"""Records a game: stores it, and adds it to every tally and list, in one atomic step."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, json, msgpack

from arena.core.queue import PlayedGame, cpu_payer
from arena.core.rated import is_game_rated
from arena.store import keys
from arena.store.database import DAY_S, Database, today
from arena.store.packing import StoredGame, compress, pack_moves
from arena.store.tournament_sums import tournament_sums
from engine.rules import RULES_VERSION
from sdk.referee.game import FaultReport, Move, Outcome
from sdk.stats.tally import count_game, placing

NOTE_BYTES_PER_BOT = 1024 * 1024
FAULTS_PER_BOT = 200
LATENCY_BOUNDS_MS = (1, 5, 25, 100, 250, 1000, 5000, 30_000)


class StoredFault(Struct):
    game: str
    at: float
    report: FaultReport


class GameRecorder:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, heat: str, played: PlayedGame) -> bool:
        """Record a game. Gives False, and changes nothing, if the heat no longer has the claim on it."""
        writes = _Writes(played)
        return bool(
            self._database.run("record", heat, played.chosen.id, json.encode(writes.plan), *writes.blobs)
        )


def tournament_indexes(tournament: str, game: StoredGame) -> list[str]:
    """Name the tournament's lists of games that this game belongs in."""
    lists = [(None, result) for result in ((None, "fault") if game.faults else (None,))]
    by_bot = [(bot, result) for seat, bot in enumerate(game.bots) for result in _results_of(game, seat)]
    return [keys.tournament_index(tournament, bot, result) for bot, result in (*lists, *by_bot)]


def bot_indexes(game: StoredGame, seat: int) -> list[str]:
    """Name the lists of games, of the bot in this seat, that this game belongs in."""
    return [
        keys.bot_index(game.bots[seat], version, result)
        for version in (None, game.versions[seat])
        for result in _results_of(game, seat)
    ]


def tallies_of(tournament: str, game: StoredGame, moves: list[Move]) -> dict[str, Mapping[str, int]]:
    """Work out what a game that has a result adds to each tally, by the tally's key."""
    assert game.result
    players = list(zip(game.bots, game.versions, strict=True))
    tally = count_game([str(bot) for bot in game.bots], moves, game.result)
    versions = {f"{bot}|version|{version}": 1 for bot, version in players}
    tallies: dict[str, Mapping[str, int]] = {keys.tournament_tally(tournament): {**tally, **versions}}
    for bot, version in players:
        own, lost = f"{bot}|", f"|beat|{bot}"
        tallies[keys.version_tally(bot, version)] = {
            name: count for name, count in tally.items() if name.startswith(own) or name.endswith(lost)
        }
    if game.rated:
        labels = [f"{bot}.{version}" for bot, version in players]
        tallies[keys.rated_tally(len(players))] = count_game(labels, moves, game.result)
    return tallies


def _results_of(game: StoredGame, seat: int) -> list[str | None]:
    """List the filters of games that this seat's game passes. None stands for no filter."""
    placed = [placing(game.ranks, seat, game.forfeits)] if game.result else []
    return [None, *placed, "fault"] if game.faults_of(seat) else [None, *placed]


class _Writes:
    """What lua/record.lua is to do. JSON can't carry bytes, so the plan names blobs by their place."""

    def __init__(self, played: PlayedGame) -> None:
        self._played = played
        self._chosen = chosen = played.chosen
        tournament, game, outcome = chosen.active.tournament.id, self._stored_game(), played.outcome
        lists = dict.fromkeys(tournament_indexes(tournament, game), str(chosen.number))
        # A private tournament's results stay out of the bots' own records.
        self._private = tournament if chosen.active.tournament.is_private else None
        for seat in () if self._private else range(len(game.bots)):
            lists |= dict.fromkeys(bot_indexes(game, seat), chosen.id)
        self.blobs = [msgpack.encode(game)]
        self.plan: dict[str, Any] = {
            "at": int(played.finished_at),
            "sums": {
                **tournament_sums(chosen.active.tournament, game),
                keys.METRICS: _metrics(outcome, is_secret=bool(self._private)),
            },
            "lists": lists,
            "bots": [] if self._private else game.bots,
            "forfeited": {},
            "notes": [],
            "faults": [],
            "note_bytes": NOTE_BYTES_PER_BOT,
            "faults_kept": FAULTS_PER_BOT,
        }
        if outcome:
            self.plan["sums"] |= {} if self._private else tallies_of(tournament, game, outcome.moves)
            self.plan["forfeited"] = {
                bot: game.bots.index(bot) in game.forfeits for bot in chosen.may_go_down
            }
            self._add_details(outcome)
        if played.cpu_ms and (payer := cpu_payer(chosen.active.tournament)):
            self.plan["cpu"] = {"key": keys.account_cpu(payer, today()), "ms": played.cpu_ms, "kept_s": DAY_S}
        if game.rated:
            self.plan["sums"][keys.SERIALS] = {keys.rated_serial(len(game.bots)): 1}

    def _stored_game(self) -> StoredGame:
        played, chosen, outcome = self._played, self._chosen, self._played.outcome
        moves = outcome.moves if outcome else []
        return StoredGame(
            rules_version=RULES_VERSION,
            seed=bytes.fromhex(chosen.active.schedule.seed(chosen.number)),
            bots=tuple(bot.id for bot in chosen.bots),
            versions=tuple(bot.version for bot in chosen.bots),
            started_ms=int(played.started_at * 1000),
            took_ms=max(0, int((played.finished_at - played.started_at) * 1000)),
            rated=outcome is not None and is_game_rated(chosen),
            scores=outcome.result.scores if outcome else (),
            ranks=outcome.result.ranks if outcome else (),
            forfeits=outcome.result.forfeits if outcome else (),
            faults={place: (move.seat, move.fault) for place, move in enumerate(moves) if move.fault},
            moves=pack_moves(outcome.choices, moves) if outcome else b"",
        )

    def _add_details(self, outcome: Outcome) -> None:
        bots = self._chosen.bots
        notes: dict[int, dict[int, str]] = {}
        for place, move in enumerate(outcome.moves):
            if move.note:
                notes.setdefault(move.seat, {})[place] = move.note
        for seat, written in notes.items():
            key, order_key = keys.bot_notes(bots[seat].id), keys.bot_notes_order(bots[seat].id)
            self.plan["notes"].append({"key": key, "order_key": order_key, "blob": self._blob(written)})
        for report in outcome.faults:
            blob = self._blob(StoredFault(self._chosen.id, self._played.finished_at, report))
            self.plan["faults"].append(
                {"key": keys.bot_faults(bots[report.seat].id, self._private), "blob": blob}
            )

    def _blob(self, value: object) -> int:
        self.blobs.append(compress(value))
        return len(self.blobs)


def _metrics(outcome: Outcome | None, is_secret: bool) -> Counter[str]:
    """Give what a game adds to the public metrics.

    A secret game is only counted. Its faults and times would tell how far a clumsy or slow entry has got.
    """
    if outcome is None:
        return Counter(games=1, void=1)
    if is_secret:
        return Counter(games=1)
    times = [move.ms for move in outcome.moves if move.asked]
    sums = Counter(games=1, decisions=len(times), latency_ms=sum(times))
    for ms, calls in Counter(times).items():
        sums[f"latency:{bisect_left(LATENCY_BOUNDS_MS, ms)}"] += calls
    sums.update(f"fault:{report.fault}" for report in outcome.faults)
    return sums
