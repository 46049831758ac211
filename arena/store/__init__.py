"""Reads and writes everything that the arena keeps. This is the only code that knows a Redis key."""

from arena.store.accounts import AccountStore
from arena.store.analyses import AnalysisStore
from arena.store.arrivals import ArrivalStore
from arena.store.bots import BotStore
from arena.store.database import Database
from arena.store.files import FileStore
from arena.store.freeze import FreezeStore
from arena.store.games import GameStore
from arena.store.health import HealthStore
from arena.store.migrations import migrate_live_store
from arena.store.moderation import ModerationStore
from arena.store.practice import PracticeStore
from arena.store.queue import GameQueue
from arena.store.rating_policies import RatingPolicyStore
from arena.store.ratings import RatingStore
from arena.store.recording import GameRecorder
from arena.store.recount import Recount
from arena.store.sandboxes import SandboxStore
from arena.store.staff_log import StaffLog
from arena.store.tournaments import TournamentStore
from arena.store.uploads import UploadStore
from arena.store.workers import WorkerStore


class Store:
    """All that is stored, by subject. Threads may share one. It connects when it is first used."""

    def __init__(self, url: str) -> None:
        self.database = database = Database(url)
        self.accounts = AccountStore(database)
        self.bots = BotStore(database)
        self.files = FileStore(database)
        self.uploads = UploadStore(database)
        self.health = HealthStore(database)
        self.tournaments = TournamentStore(database)
        self.queue = GameQueue(database, self.bots, self.tournaments)
        self.recorder = GameRecorder(database)
        self.games = GameStore(database)
        self.ratings = RatingStore(database)
        self.rating_policies = RatingPolicyStore(database)
        self.moderation = ModerationStore(database, self.bots)
        self.recount = Recount(database, self.bots)
        self.workers = WorkerStore(database)
        self.sandboxes = SandboxStore(database)
        self.staff_log = StaffLog(database)
        self.arrivals = ArrivalStore(database)
        self.analyses = AnalysisStore(database)
        self.practice = PracticeStore(database)
        self.freeze = FreezeStore(database)

    def open(self) -> None:
        """Make the store ready for use, migrating it if it is old. Raises CannotStart if it can't be used."""
        self.database.check()
        migrate_live_store(self.database, lambda: len(self.workers.alive()))
