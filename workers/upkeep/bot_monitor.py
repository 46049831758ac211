"""Bots that are down or gone: probing them, waiting for them, and withdrawing them."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from arena.core import clock
from arena.core.model import Connected, StoredBot, Uploaded
from arena.core.queue import ActiveTournament, QueueSnapshot
from arena.service import rating_policy
from arena.service.context import Arena
from arena.store.health import Probes
from arena.store.redis_errors import REDIS_ERRORS
from arena.transports.connections import BotConnections
from sdk.referee.check import probe
from sdk.referee.player import Player, RefereeError
from workers.upkeep.connection_watch import Absences, ConnectionWatch

FIRST_PROBES_S = (0, 1, 2, 4, 8)
PROBE_EVERY_S = 10
LADDER_PROBES_UP_TO_S = 3600

_COUNT_EVERY_S = 0.5


def probe_delay_s(failed: int, is_waited_for: bool, is_on_ladder: bool) -> float | None:
    """Return the seconds from a down bot's last probe to its next, or None if no more are due."""
    if failed < len(FIRST_PROBES_S):
        return FIRST_PROBES_S[failed]
    if is_waited_for:
        return PROBE_EVERY_S
    if is_on_ladder:
        return min(PROBE_EVERY_S << min(failed - len(FIRST_PROBES_S), 16), LADDER_PROBES_UP_TO_S)
    return None


class BotMonitor:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._store = arena, arena.store
        self._connections: BotConnections | None = None
        """Open only during probes, because their clock ticks a hundred times a second."""
        self._watch = ConnectionWatch(arena.store)
        self._absences = Absences()
        self._probes: dict[int, asyncio.Task[bool]] = {}
        self._counted_at = 0.0
        self._uncharged_s: dict[tuple[str, int], float] = {}
        """For each tournament and each bot that it waits for, the wait that is not yet stored."""
        self._bots_serial = 0

    def update(self, snapshot: QueueSnapshot) -> None:
        since_s = time.monotonic() - self._counted_at
        if since_s < _COUNT_EVERY_S and snapshot.bots_serial == self._bots_serial:
            return
        self._counted_at, self._bots_serial = time.monotonic(), snapshot.bots_serial
        probes = self._store.health.probes()
        # A longer gap is the arena's own absence, which no bot is charged for.
        seconds = min(since_s, 2 * _COUNT_EVERY_S)
        self._absences = self._watch.update(snapshot, seconds)
        self._count_waiting(snapshot, probes, seconds)
        self._probe_down_bots(snapshot, probes)

    def probe(self, bot: StoredBot) -> asyncio.Task[bool]:
        """Ask whether the bot answers, and mark it up or down. A bot has one probe at a time."""
        if bot.id not in self._probes:
            self._probes[bot.id] = asyncio.create_task(self._probe(bot))
        return self._probes[bot.id]

    def _count_waiting(self, snapshot: QueueSnapshot, probes: Mapping[int, Probes], seconds: float) -> None:
        """Add to the time that tournaments have waited for absent bots, and withdraw those past `grace_s`.

        If a bot answers its first probe, that wait doesn't count. Anyone can put a bot down by giving it too
        little time in a tournament of their own, and that must not use up its grace in other people's.
        """
        before, self._uncharged_s = self._uncharged_s, {}
        charges_s: dict[tuple[str, int], float] = {}
        graces_s: dict[str, float] = {}
        for active, bots in self._absent_bots(snapshot):
            id = active.tournament.id
            if active.tournament.ladder and any(isinstance(bot.hosting, Connected) for bot in bots):
                self.drop(active)
                continue
            graces_s[id] = active.tournament.options.grace_s
            for bot in bots:
                if bot.has_left:
                    self._store.tournaments.withdraw(id, bot.id)
                elif bot.id not in self._absences.excused:
                    wait_s = before[id, bot.id] + seconds if (id, bot.id) in before else 0
                    is_charged = bot.id in probes or bot.id in self._absences.bots
                    charges_s[id, bot.id] = wait_s if is_charged else 0
                    self._uncharged_s[id, bot.id] = 0 if is_charged else wait_s
        for (id, bot_id), waited_s in self._store.tournaments.add_waits(charges_s).items():
            if waited_s + self._uncharged_s[id, bot_id] >= graces_s[id]:
                self._store.tournaments.withdraw(id, bot_id)

    def drop(self, active: ActiveTournament) -> None:
        """Drop a ladder's games that have not begun. It doesn't wait: a laptop may stay shut for days."""
        unplayed = Counter(
            bot for number in self._store.queue.unbegun(active) for bot in active.schedule.seats(number)
        )
        self._store.tournaments.cancel(active.tournament.id)
        self._store.tournaments.refund_ladder_games(active.tournament, unplayed)

    def _absent_bots(self, snapshot: QueueSnapshot) -> list[tuple[ActiveTournament, list[StoredBot]]]:
        """Return the tournaments with bots that have games left but can't play, each with those bots."""
        # A bot whose hosting has changed since a tournament's start may have to leave it, active or not.
        inactive = {id for id, bot in snapshot.bots.items() if bot.status != "active"}.union(snapshot.streaks)
        uploaded = {id for id, bot in snapshot.bots.items() if isinstance(bot.hosting, Uploaded)}
        absent = [
            (active, bot)
            for active in snapshot.tournaments
            if active.left
            for id, entrant in active.tournament.entrants.items()
            if id in inactive
            or (isinstance(entrant.hosting, Connected) if entrant.hosting else id in uploaded)
            if id not in active.withdrawn and (bot := snapshot.entrant(active, id)).status != "active"
        ]
        played = self._store.queue.games_played([(active.tournament.id, bot.id) for active, bot in absent])
        found: dict[str, tuple[ActiveTournament, list[StoredBot]]] = {}
        for (active, bot), games in zip(absent, played, strict=True):
            if games < active.schedule.games_of(bot.id):
                found.setdefault(active.tournament.id, (active, []))[1].append(bot)
        return list(found.values())

    def _probe_down_bots(self, snapshot: QueueSnapshot, probes: Mapping[int, Probes]) -> None:
        down = [bot for bot in map(snapshot.find_bot, snapshot.streaks) if bot and bot.status == "down"]
        waited_for = {bot for _, bot in self._uncharged_s}
        has_ladder = bool(down) and rating_policy.in_force(self._arena).ladder
        for bot in down:
            if bot.id in self._absences.bots:
                continue  # It comes back by connecting.
            failed, last_at = probes.get(bot.id, Probes())
            delay_s = probe_delay_s(failed, bot.id in waited_for, has_ladder and bot.joins_ladder)
            if delay_s is not None and clock.now() >= last_at + delay_s:
                self.probe(bot)

    async def _probe(self, bot: StoredBot) -> bool:
        try:
            with suppress(RefereeError, *REDIS_ERRORS):
                # An upload is never away. It can be down only from when it had another hosting.
                is_up = isinstance(bot.hosting, Uploaded) or (await probe(self._player(bot))).ok
                # Its owner may have moved it meanwhile, and then this says nothing of it.
                if self._store.bots.directory().bots.get(bot.id, bot).hosting == bot.hosting:
                    self._store.health.mark(bot.id, is_up)
                    return is_up
            return False
        finally:
            del self._probes[bot.id]
            if not self._probes and (connections := self._connections):
                self._connections = None
                await connections.close()

    def _player(self, bot: StoredBot) -> Player:
        if not self._connections:
            settings = self._arena.settings
            self._connections = BotConnections(settings.allowed_networks, settings.redis_url)
        return self._connections.player(bot)
