"""The only code that knows a Redis key."""

from arena.store.accounts import Accounts
from arena.store.board import Boards
from arena.store.bots import Bots
from arena.store.database import Database
from arena.store.freeze import Freezer
from arena.store.games import Games
from arena.store.health import Health
from arena.store.ratings import Ratings
from arena.store.recording import Recorder
from arena.store.tournaments import Tournaments
from arena.store.workers import Workers


class Store:
    """Threads may share one. It connects when it is first used."""

    def __init__(self, url: str) -> None:
        self.database = database = Database(url)
        self.accounts = Accounts(database)
        self.bots = Bots(database)
        self.health = Health(database)
        self.tournaments = Tournaments(database)
        self.board = Boards(database, self.bots, self.tournaments)
        self.recorder = Recorder(database)
        self.games = Games(database)
        self.ratings = Ratings(database)
        self.workers = Workers(database)
        self.freeze = Freezer(database)
