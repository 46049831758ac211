"""The `Arena` that every service function is handed."""

from arena.core.errors import CannotStart
from arena.core.settings import Settings
from arena.store import Store


class Arena:
    """One arena's settings and store."""

    def __init__(self, settings: Settings) -> None:
        if settings.redis_url is None:
            raise CannotStart("ARENA_REDIS_URL is not set. `arena up` starts a Redis of its own.")
        self.settings = settings
        self.store = Store(settings.redis_url)
