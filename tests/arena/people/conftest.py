from tests.arena.api.conftest import admin, bot, settings, visitor

__all__ = ["admin", "bot", "settings", "visitor"]
