"""Registers the house bots, which the admin owns."""

import inspect
import logging

from arena.core.model import ADMIN, AtUrl
from arena.service.context import Arena
from sdk.bots import HOUSE_BOTS

HOUSE_MAX_GAMES = 16

log = logging.getLogger(__name__)


def register_house_bots(arena: Arena, base_url: str) -> None:
    """Register each at its name under `base_url`. One that is known only moves, and keeps its rating."""
    bots = arena.store.bots
    for name, code in HOUSE_BOTS.items():
        address = {"hosting": AtUrl(f"{base_url}/{name}", house=True)}
        known = bots.directory().named(name)
        if known is None:
            description = (inspect.getdoc(code) or "").partition("\n")[0]
            fields = {"description": description, "max_games": HOUSE_MAX_GAMES}
            bots.create(ADMIN, name, address | fields, quota=None)
        elif known.house:
            bots.update(known.id, address)
            arena.store.health.mark(known.id, is_up=True)
        else:
            log.warning("The house bot %s is not registered: another bot has its name.", name)


def put_house_bots_down(arena: Arena) -> None:
    """Mark them down when no one serves them, so that they forfeit no rated game."""
    for bot in arena.store.bots.directory().bots.values():
        if bot.house:
            arena.store.health.mark(bot.id, is_up=False)
