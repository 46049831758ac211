"""Recording a game: all that it adds to the store, in one atomic step."""

from bisect import bisect_left
from collections import Counter
from typing import Any

from msgspec import Struct, json, msgpack

from arena.core.model import ADMIN
from arena.core.queue import ChosenGame, PlayedGame
from arena.store import keys
from arena.store.database import Database
from arena.store.packing import StoredGame, compress, pack_moves
from engine.rules import RULES_VERSION
from sdk.referee.game import FaultReport, Outcome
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
        """False, with nothing changed, if the game is not the heat's: recorded already, or handed on."""
        writes = _Writes(played)
        return bool(
            self._database.run("record", heat, played.chosen.id, json.encode(writes.plan), *writes.blobs)
        )


class _Writes:
    """What lua/record.lua is to do. JSON can't carry bytes, so the plan names blobs by their place."""

    def __init__(self, played: PlayedGame) -> None:
        self._played = played
        self._chosen = chosen = played.chosen
        self._tournament = tournament = chosen.active.tournament
        self._is_rated = played.outcome is not None and _is_rated(chosen)
        self.blobs = [msgpack.encode(self._stored_game())]
        self.plan: dict[str, Any] = {
            "at": int(played.finished_at),
            "sums": {keys.tournament(tournament.id): {"played": 1} | ({} if played.outcome else {"void": 1})},
            "lists": {},
            "versions": {
                bot.id: bot.version for bot in chosen.bots if bot.version != tournament.entrants[bot.id]
            },
            "forfeited": {},
            "notes": [],
            "faults": [],
            "note_bytes": NOTE_BYTES_PER_BOT,
            "faults_kept": FAULTS_PER_BOT,
        }
        for bot in (None, *[bot.id for bot in chosen.bots]):
            self._index(bot, None)
        if played.outcome:
            self._add_results(played.outcome)
            self._add_tallies(played.outcome)
            self._add_details(played.outcome)
        self.plan["sums"][keys.METRICS] = _metrics(played.outcome)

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
            rated=self._is_rated,
            scores=outcome.result.scores if outcome else (),
            ranks=outcome.result.ranks if outcome else (),
            forfeits=outcome.result.forfeits if outcome else (),
            faults={place: (move.seat, move.fault) for place, move in enumerate(moves) if move.fault},
            moves=pack_moves(outcome.choices, moves) if outcome else b"",
        )

    def _index(self, bot: int | None, result: str | None) -> None:
        self.plan["lists"][keys.game_index(self._tournament.id, bot, result)] = str(self._chosen.number)
        if bot:
            self.plan["lists"][keys.game_index(None, bot, result)] = self._chosen.id

    def _add_results(self, outcome: Outcome) -> None:
        bots = self._chosen.bots
        for seat, bot in enumerate(bots):
            self._index(bot.id, placing(outcome.result.ranks, seat))
            if bot.id in self._chosen.called:
                self.plan["forfeited"][bot.id] = seat in outcome.result.forfeits
        for report in outcome.faults:
            self._index(bots[report.seat].id, "fault")
            self._index(None, "fault")

    def _add_tallies(self, outcome: Outcome) -> None:
        bots, sums = self._chosen.bots, self.plan["sums"]
        tally = count_game([str(bot.id) for bot in bots], outcome.moves, outcome.result)
        sums[keys.tournament_tally(self._tournament.id)] = tally
        for bot in bots:
            own, lost = f"{bot.id}|", f"|beat|{bot.id}"
            sums[keys.bot_tally(bot.id)] = {
                name: count for name, count in tally.items() if name.startswith(own) or name.endswith(lost)
            }
        if self._is_rated:
            labels = [f"{bot.id}.{bot.version}" for bot in bots]
            sums[keys.rated_tally(len(bots))] = count_game(labels, outcome.moves, outcome.result)
            sums[keys.SERIALS] = {f"rated:{len(bots)}": 1}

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
            self.plan["faults"].append({"key": keys.bot_faults(bots[report.seat].id), "blob": blob})

    def _blob(self, value: object) -> int:
        self.blobs.append(compress(value))
        return len(self.blobs)


def _is_rated(chosen: ChosenGame) -> bool:
    tournament = chosen.active.tournament
    owners = [bot.owner_id for bot in chosen.bots if bot.owner_id != ADMIN.id]
    has_teammates = len(set(owners)) < len(owners)
    return (
        tournament.rated
        and len(chosen.called) == len(chosen.bots)
        and (tournament.rates_teammates or not has_teammates)
    )


def _metrics(outcome: Outcome | None) -> Counter[str]:
    if outcome is None:
        return Counter(games=1, void=1)
    times = [move.ms for move in outcome.moves if move.asked]
    sums = Counter(games=1, decisions=len(times), latency_ms=sum(times))
    for ms, calls in Counter(times).items():
        sums[f"latency:{bisect_left(LATENCY_BOUNDS_MS, ms)}"] += calls
    sums.update(f"fault:{report.fault}" for report in outcome.faults)
    return sums
