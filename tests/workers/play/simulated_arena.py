"""`choose`, driven by a simulated clock, with bots that only take time."""

import heapq
import random
from collections import Counter

from arena.core.model import (
    ADMIN,
    AtUrl,
    StoredBot,
    StoredEntrant,
    StoredTournament,
    TournamentOptions,
    Uploaded,
)
from arena.core.queue import ActiveTournament, QueueSnapshot
from arena.core.schedule import Schedule
from workers.play.dispatch import choose
from workers.play.process_room import ProcessRoom


class SimulatedArena:
    """Time is in games between quick bots."""

    def __init__(self, capacity=1200, processes=None):
        """With no room for `processes`, its one worker has no sandbox."""
        self.snapshot = QueueSnapshot([], {})
        self.now = 0
        self.played = []
        self.slowness = {}
        self.most_at_once = Counter()
        self.playing = []
        self.starts = 0
        self._capacity, self._processes = capacity, processes
        self._loaded = {}
        self._begun = {}
        self._random = random.Random(1)

    def add_bots(self, how_many=1, owner=1, slowness=1, **fields):
        ids = list(range(len(self.snapshot.bots) + 1, len(self.snapshot.bots) + 1 + how_many))
        for id in ids:
            self.snapshot.bots[id] = StoredBot(
                id=id, name="", owner_id=owner, owner="", created_at=0, **{"hosting": AtUrl("")} | fields
            )
            self.slowness[id] = slowness
        return ids

    def start(self, bots, owner=ADMIN.id, ladder=False, goes_first=False, **settings):
        options = TournamentOptions(**settings)
        schedule = Schedule(bots, options, 1)
        entrants = {id: StoredEntrant.of(self.snapshot.bots[id]) for id in bots}
        tournament = StoredTournament(
            id=f"t{len(self._begun)}", name="", owner_id=owner, owner="", created_at=0, options=options,
            seed=1, entrants=entrants, skipped=[], games_total=schedule.games_total,
            rated=True, rates_teammates=True, ladder=ladder, goes_first=goes_first,
        )  # fmt: skip
        self._begun[tournament.id] = set()
        self.snapshot.tournaments.append(ActiveTournament(tournament, schedule, schedule.games_total))
        return self.snapshot.tournaments[-1]

    def run(self, duration):
        end = self.now + duration
        self._run_while(lambda: self.playing[0][0] <= end)
        self.now = end

    def finish(self, active):
        """How long it took."""
        started = self.now
        self._run_while(lambda: active.left or active.playing)
        assert not (active.left or active.playing), "It is stuck."
        return self.now - started

    def seats_taken(self, bot):
        return self.snapshot.in_play[str(bot)]

    def choose(self, room):
        in_play = [chosen for *_, chosen in self.playing]
        processes = self._processes and ProcessRoom(self._processes, self._loaded, in_play)
        return choose(self.snapshot, room, self._unbegun, "heat", self._capacity, processes)

    def end(self, entry):
        """End one of `playing`."""
        self.playing.remove(entry)
        heapq.heapify(self.playing)
        chosen = entry[-1]
        self.snapshot.in_play.subtract(chosen.limits.keys())
        chosen.active.playing -= 1
        self.played.append(chosen)

    def _run_while(self, goes_on):
        while self._begin_games() and goes_on():
            self.now = self.playing[0][0]
            self.end(self.playing[0])

    def _begin_games(self):
        for chosen in self.choose(self._capacity - len(self.playing)):
            begun = self._begun[chosen.active.tournament.id]
            assert chosen.number not in begun
            begun.add(chosen.number)
            took = (
                sum(self.slowness[bot] for bot in chosen.called)
                / len(chosen.bots)
                * self._random.uniform(0.8, 1.2)
            )
            heapq.heappush(self.playing, (self.now + took, chosen.id, chosen))
            for bot in chosen.called:
                self.most_at_once[bot] = max(self.most_at_once[bot], self.seats_taken(bot))
        if self._processes:
            self._load_processes()
        return self.playing

    def _is_uploaded(self, bot):
        return isinstance(self.snapshot.bots[bot].hosting, Uploaded)

    def _load_processes(self):
        """Do as the pool does: start those that games need, and end those that have been idle longest."""
        in_use = dict.fromkeys(key for *_, chosen in self.playing for key in chosen.processes.values())
        assert len(in_use) <= max(self._processes, 4)
        self.starts += len(in_use.keys() - self._loaded.keys())
        keys = [*(key for key in self._loaded if key not in in_use), *in_use]
        self._loaded = dict.fromkeys(keys[-max(self._processes, len(in_use)) :])

    def _unbegun(self, active):
        cursor, total, begun = active.cursor, active.tournament.games_total, self._begun[active.tournament.id]
        return (number for step in range(total) if (number := (cursor + step) % total) not in begun)
