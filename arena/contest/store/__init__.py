"""Reads and writes what the contest keeps."""

from arena.contest.store.erasure import ErasureStore
from arena.contest.store.hand_ins import HandInStore
from arena.contest.store.jobs import ContestJobs
from arena.contest.store.knockouts import KnockoutStore
from arena.contest.store.profiles import ProfileStore
from arena.contest.store.roster import RosterStore
from arena.contest.store.stages import StageStore
from arena.store import Store


class ContestStore:
    """All that the contest stores, by subject. It remembers nothing, so it costs nothing to make."""

    def __init__(self, store: Store) -> None:
        self.roster = RosterStore(store.database)
        self.hand_ins = HandInStore(store.database)
        self.stages = StageStore(store.database)
        self.knockouts = KnockoutStore(store.database)
        self.profiles = ProfileStore(store.database)
        self.erasure = ErasureStore(store.database)
        self.jobs = ContestJobs(store.workers.jobs)
