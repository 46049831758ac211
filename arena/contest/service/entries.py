"""Turns a hand-in into the entry that plays, and readies a table's entries to play again."""

from collections.abc import Mapping

from arena.contest.core.roster import Team
from arena.contest.core.stages import AddressHandIn, Entry
from arena.contest.service import hand_ins
from arena.contest.service.hand_ins import HandIn
from arena.core.model import StoredBot, StoredUpload
from arena.service import accounts
from arena.service.context import Arena
from sdk.protocol.wire import DEFAULT_MAX_GAMES


def entry_of(arena: Arena, team: Team, hand_in: HandIn) -> Entry:
    """Copy what a hand-in is into an entry. A URL becomes the address of the team's entry bot."""
    stored, upload = hand_in.stored, None
    if isinstance(stored, StoredUpload):
        assert stored.bot_id and stored.version
        id, version = stored.bot_id, stored.version
        upload = arena.store.bots.versions(id)[version - 1].upload
    else:
        bot = _bot_at(arena, team, stored)
        arena.store.health.mark(bot.id, is_up=True)  # It has just been checked.
        id, version = bot.id, bot.version
    return Entry(
        id=stored.id,
        number=hand_in.number,
        arrived_at=stored.arrived_at,
        bot=id,
        version=version,
        upload=upload,
    )


def addresses_among(arena: Arena, entries: Mapping[int, Entry]) -> dict[int, HandIn]:
    """Give by team the hand-ins of those entries that are URLs or connected bots."""
    teams = arena.store.roster.get().teams
    return {
        team: hand_ins.find(arena, teams[team], entry.id)
        for team, entry in entries.items()
        if not entry.upload
    }


def restore_addresses(arena: Arena, addresses: Mapping[int, HandIn]) -> None:
    """Point the teams' entry bots at these hand-ins again. Playing another stage may have moved them."""
    teams = arena.store.roster.get().teams
    for team, hand_in in addresses.items():
        if isinstance(hand_in.stored, AddressHandIn):
            _bot_at(arena, teams[team], hand_in.stored)


def _bot_at(arena: Arena, team: Team, address: AddressHandIn) -> StoredBot:
    directory, name = arena.store.bots.directory().bots, hand_ins.entry_bot_name(team.account)
    if address.connected_bot:
        return directory[address.connected_bot]
    fields = hand_ins.ENTRY_BOT_SETTINGS | {"hosting": address.url, "max_games": DEFAULT_MAX_GAMES}
    known = next((bot for bot in directory.values() if bot.name == name), None)
    if known is None:
        return arena.store.bots.create(accounts.find(arena, team.name), name, fields, quota=None)
    return (
        known if known.hosting == address.url else arena.store.bots.update(known.id, fields, new_version=True)
    )
