"""`choose`, driven by a simulated clock, with bots that only take time."""

import heapq
import random
from collections import Counter
from itertools import count

from arena.core.model import ADMIN, Bot, Options, Tournament
from arena.core.queue import Board, Entry
from arena.core.schedule import Schedule
from workers.dispatch import choose


class SimulatedArena:
    """Time is in games between quick bots."""

    def __init__(self, capacity=1200):
        self.board = Board([], {})
        self.now = 0
        self.played = []
        self.slowness = {}
        self.most_at_once = Counter()
        self.playing = []
        self._capacity = capacity
        self._begun = {}
        self._random = random.Random(1)
        self._serials = count()

    def add_bots(self, how_many=1, owner=1, slowness=1, **fields):
        ids = list(range(len(self.board.bots) + 1, len(self.board.bots) + 1 + how_many))
        for id in ids:
            self.board.bots[id] = Bot(
                id=id, name="", owner_id=owner, owner="", created_at=0, url="", **fields
            )
            self.slowness[id] = slowness
        return ids

    def start(self, bots, owner=ADMIN.id, ladder=False, **settings):
        options = Options(**settings)
        schedule = Schedule(bots, options, 1)
        tournament = Tournament(
            id=f"t{next(self._serials)}", name="", owner_id=owner, owner="", created_at=0, options=options,
            seed=1, entrants=dict.fromkeys(bots, 1), skipped=[], games_total=schedule.games_total,
            rated=True, rates_teammates=True, ladder=ladder,
        )  # fmt: skip
        self._begun[tournament.id] = set()
        self.board.entries.append(Entry(tournament, schedule, schedule.games_total))
        return self.board.entries[-1]

    def run(self, duration):
        end = self.now + duration
        self._run_while(lambda: self.playing[0][0] <= end)
        self.now = end

    def finish(self, entry):
        """How long it took."""
        started = self.now
        self._run_while(lambda: entry.left or entry.playing)
        assert not (entry.left or entry.playing), "It is stuck."
        return self.now - started

    def seats_taken(self, bot):
        return self.board.in_play[str(bot)]

    def _run_while(self, goes_on):
        while self._begin_games() and goes_on():
            self.now, _, pick = heapq.heappop(self.playing)
            self.board.in_play.subtract(pick.limits.keys())
            pick.entry.playing -= 1
            self.played.append(pick)

    def _begin_games(self):
        room = self._capacity - len(self.playing)
        for pick in choose(self.board, room, self._unbegun, "heat", self._capacity):
            begun = self._begun[pick.entry.tournament.id]
            assert pick.number not in begun
            begun.add(pick.number)
            took = (
                sum(self.slowness[bot] for bot in pick.called)
                / len(pick.bots)
                * self._random.uniform(0.8, 1.2)
            )
            heapq.heappush(self.playing, (self.now + took, next(self._serials), pick))
            for bot in pick.called:
                self.most_at_once[bot] = max(self.most_at_once[bot], self.seats_taken(bot))
        return self.playing

    def _unbegun(self, entry):
        cursor, total, begun = entry.cursor, entry.tournament.games_total, self._begun[entry.tournament.id]
        return (number for step in range(total) if (number := (cursor + step) % total) not in begun)
