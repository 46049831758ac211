"""Running the ladder: gathering what its planner needs, and starting what it plans."""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from arena.core import clock
from arena.core.errors import Refusal
from arena.core.model import ADMIN, StoredBot, StoredTournament, TournamentOptions, Uploaded
from arena.core.queue import ActiveTournament, QueueSnapshot
from arena.service import freeze, rating_policy, tournaments
from arena.service.context import Arena
from arena.service.leaderboard import leaderboard
from arena.store.redis_errors import REDIS_ERRORS
from sdk.stats.standings import Row
from workers.upkeep.bot_monitor import BotMonitor
from workers.upkeep.ladder.planner import Candidate, Match, games_for, plan, room_for

PLAN_EVERY_S = 1.0
IDLE_S = 10
"""A bot that has not answered for so long is checked before it is scheduled."""
OVERDUE_S = 30
"""A tournament so old keeps only its slowest bots busy, and takes no room while it waits for a bot."""


class Ladder:
    def __init__(self, arena: Arena, monitor: BotMonitor) -> None:
        self._arena = arena
        self._monitor = monitor
        self._random = random.Random()
        self._plan_at = 0.0
        self._has_sandbox = False
        self._starting: dict[asyncio.Task[None], Counter[int]] = {}

    def update(self, snapshot: QueueSnapshot) -> None:
        if time.monotonic() < self._plan_at:
            return
        self._plan_at = time.monotonic() + PLAN_EVERY_S
        policy = rating_policy.in_force(self._arena)
        if not policy.ladder:
            return
        self._follow_sandboxes(snapshot)
        if freeze.in_force(self._arena) or self._arena.store.workers.is_ladder_paused():
            return
        same_owner = None if policy.rates_anyone else _are_teammates
        for table_size in self._arena.settings.ladder_tables:
            if (room := self._room(snapshot)) <= 0:
                return
            candidates = self._candidates(snapshot, table_size)
            for match in plan(candidates, table_size, self._random, room, same_owner):
                games = Counter(games_for(match, table_size))
                starting = asyncio.create_task(self._start(match, table_size, games))
                self._starting[starting] = games
                starting.add_done_callback(self._starting.pop)

    def _room(self, snapshot: QueueSnapshot) -> int:
        """Return how many more tournaments to start.

        Uploaded bots share a worker's sandbox, which more tournaments would not make faster. So their part of
        the games in play makes no room.
        """
        unfinished, games_in_play = len(self._starting), 0.0
        for active in snapshot.tournaments:
            tournament = active.tournament
            if tournament.ladder and not (_is_overdue(tournament) and _waits_for_a_bot(active, snapshot)):
                unfinished += 1
                games_in_play += active.playing * (1 - len(tournament.uploaded) / len(tournament.entrants))
        return room_for(unfinished, games_in_play, self._arena.store.sandboxes.count_working())

    def _follow_sandboxes(self, snapshot: QueueSnapshot) -> None:
        """While no worker has a sandbox, drop uploaded bots' games, which would keep their opponents busy."""
        sandbox = self._arena.store.sandboxes.best()
        self._has_sandbox = bool(sandbox.runtimes)
        for active in () if sandbox.runtimes or sandbox.is_starting else snapshot.tournaments:
            if active.tournament.ladder and active.tournament.uploaded and active.left:
                self._monitor.drop(active)

    def _candidates(self, snapshot: QueueSnapshot, table_size: int) -> list[Candidate]:
        fit = leaderboard(self._arena, table_size).by_version
        spent, busy = self._arena.store.tournaments.ladder_games_today(), Counter[int]()
        for active in snapshot.tournaments:
            if active.tournament.ladder:
                busy.update(_kept_busy(active.tournament, fit))
        for games in self._starting.values():
            spent.update(games)
            busy.update(games.keys())
        candidates = []
        for bot in filter(_can_play, snapshot.bots.values()):
            if isinstance(bot.hosting, Uploaded) and not self._has_sandbox:
                continue
            row = fit.get((bot.id, bot.version))
            rating, margin = (row.rating, row.rating - row.rating_low) if row else (None, None)
            budget = self._arena.settings.ladder_games - spent[bot.id]
            isolated = bool(row and row.isolated)
            candidates.append(Candidate(bot.id, bot.owner_id, rating, margin, budget, busy[bot.id], isolated))
        return candidates

    async def _start(self, match: Match, table_size: int, games: Counter[int]) -> None:
        store = self._arena.store
        with suppress(Refusal, *REDIS_ERRORS):  # It will be planned again.
            idle = [id for id in match.bots if store.health.seen_at(id) < clock.now() - IDLE_S]
            known = store.bots.directory().bots
            are_awake = await asyncio.gather(*(self._monitor.probe(known[id]) for id in idle))
            known = store.bots.directory().bots
            bots = [known[id] for id in match.bots]
            if all(are_awake) and all(map(_can_play, bots)) and not freeze.in_force(self._arena):
                options = TournamentOptions(table_size=table_size, format=match.format, rounds=match.rounds)
                tournaments.start_for_ladder(self._arena, options, bots, games)


def _kept_busy(tournament: StoredTournament, fit: Mapping[tuple[int, int], Row]) -> list[int]:
    def slowness(bot: int) -> float:
        row = fit.get((bot, tournament.entrants[bot].version))
        return row.latency_ms.p95 if row else math.inf

    if not _is_overdue(tournament):
        return list(tournament.entrants)
    slowest = max(tournament.entrants, key=slowness)
    return [
        bot
        for bot in tournament.entrants
        if bot == slowest or slowness(slowest) <= 2 * slowness(bot) < math.inf
    ]


def _waits_for_a_bot(active: ActiveTournament, snapshot: QueueSnapshot) -> bool:
    """Tell whether one of its bots is full or away. If none is, it waits only for room on the workers."""
    bots = snapshot.entrants_of(active).values()
    return any(bot.status != "active" or snapshot.in_play[str(bot.id)] >= bot.max_games for bot in bots)


def _is_overdue(tournament: StoredTournament) -> bool:
    return clock.now() > tournament.created_at + OVERDUE_S


def _can_play(bot: StoredBot) -> bool:
    return bot.joins_ladder and bot.status == "active"


def _are_teammates(one: int, other: int) -> bool:
    return one == other != ADMIN.id
