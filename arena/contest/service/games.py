"""Starts the tournaments in which entries meet.

They are in no list, and their games are in no bot's record. Only the contest's own routes show them.
"""

import secrets
import time
from collections.abc import Iterable, Mapping, Sequence

from arena.contest.core.pairings import bots_in
from arena.contest.core.stages import Entry, PlayLimits, TablePart
from arena.core.model import ADMIN, Pairing, StoredTournament, TournamentOptions
from arena.service import tournaments
from arena.service.context import Arena
from engine.rules import STANDARD


def start(
    arena: Arena, name: str, entries: Mapping[int, Entry], pairings: Sequence[Pairing], limits: PlayLimits
) -> TablePart:
    """Start games among entries, given by team, on a new secret seed. Other bots in them play as they are."""
    by_bot, directory = {entry.bot: entry for entry in entries.values()}, arena.store.bots.directory().bots
    bots = bots_in(pairings)
    tournament = StoredTournament(
        id=tournaments.new_id(),
        name=name,
        owner_id=ADMIN.id,
        owner=ADMIN.name,
        created_at=time.time(),
        options=TournamentOptions(
            rounds=1, timeout_ms=limits.timeout_ms, reserve_ms=limits.reserve_ms, rules=STANDARD.to_dict()
        ),
        seed=secrets.token_hex(16),
        entrants={bot: (by_bot.get(bot) or directory[bot]).version for bot in bots},
        skipped=[],
        games_total=sum(pairing.games for pairing in pairings),
        rated=False,
        rates_teammates=False,
        pinned={bot: entry.upload for bot in bots if (entry := by_bot.get(bot)) and entry.upload},
        pairings=list(pairings),
        is_contest=True,
        hides_house_bots=limits.hides_house_bots,
    )
    arena.store.tournaments.create(tournament)
    tournaments.call_workers(arena)
    return TablePart(tournament.id, {entry.bot: team for team, entry in entries.items() if entry.bot in bots})


def cancel(arena: Arena, parts: Iterable[TablePart]) -> None:
    for part in parts:
        arena.store.tournaments.cancel(part.tournament)
