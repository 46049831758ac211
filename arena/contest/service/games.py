"""Drafts the private tournaments in which entries meet. The stage or the knockout stores them with itself."""

import secrets
from collections.abc import Iterable, Mapping, Sequence

from arena.contest.core.pairings import bots_in
from arena.contest.core.results import Entry, ResultPart
from arena.contest.core.stages import PlayLimits
from arena.contest.core.standard import Standard, new_deals, pairings_against
from arena.contest.service import people
from arena.core import clock
from arena.core.model import ADMIN, BuiltIn, Pairing, StoredEntrant, StoredTournament, TournamentOptions
from arena.service import tournaments
from arena.service.context import Arena
from engine.rules import STANDARD
from sdk.protocol.wire import DEFAULT_MAX_GAMES

_UPLOADED_MAX_GAMES = 16
_BUILT_IN_MAX_GAMES = 1024


class Entrants:
    """Entries as the entrants of the tournaments that are about to start.

    Each gets a new id, so that no other tournament's trouble touches it. A connected one has its bot's.
    """

    def __init__(self, arena: Arena, entries: Mapping[int, Entry]) -> None:
        self._arena, self._entries = arena, entries
        teams, new_ids = people.all_teams(arena), arena.store.bots.reserve_ids(len(entries))
        secrets.SystemRandom().shuffle(new_ids)  # The entries' order may be a secret.
        self.id_of = {team: entry.connected_bot or new_ids.pop() for team, entry in entries.items()}
        """By team."""
        self._by_id = {
            self.id_of[team]: StoredEntrant(
                label=teams[team].alias,
                version=entry.number,
                hosting=entry.hosting,
                is_registered=entry.connected_bot is not None,
                owner_id=team,
                max_games=_UPLOADED_MAX_GAMES if entry.files else DEFAULT_MAX_GAMES,
            )
            for team, entry in entries.items()
        }
        self.tournaments: list[StoredTournament] = []
        """Those that have been drafted."""

    def add_house_bots(self, names: Sequence[str]) -> dict[str, int]:
        """Let house bots be paired too, which the workers play themselves. Give their new ids, by name."""
        ids = dict(zip(names, self._arena.store.bots.reserve_ids(len(names)), strict=True))
        for name, id in ids.items():
            self._by_id[id] = StoredEntrant(
                label=name,
                version=1,
                hosting=BuiltIn(name),
                is_registered=False,
                max_games=_BUILT_IN_MAX_GAMES,
            )
        return ids

    def against(self, standard: Standard, games_each: int) -> list[Pairing]:
        """Pair every entry with the standard's house bots.

        A URL or a connected bot could tell others what it has seen, so each of those gets deals of its own.
        """
        deals = {
            self.id_of[team]: standard.deals if entry.files else new_deals()
            for team, entry in self._entries.items()
        }
        return self._pair(deals, standard, games_each)

    def marks_against(self, standard: Standard, games_each: int, marks: Iterable[int]) -> list[Pairing]:
        """Give house bots that have been added the very games that an uploaded entry gets."""
        return self._pair(dict.fromkeys(marks, standard.deals), standard, games_each)

    def _pair(self, deals_by_bot: Mapping[int, str], standard: Standard, games_each: int) -> list[Pairing]:
        opponents = self.add_house_bots(standard.opponents)
        return [
            pairing
            for bot, deals in deals_by_bot.items()
            for pairing in pairings_against(bot, opponents, games_each, deals)
        ]

    def draft(self, name: str, pairings: Sequence[Pairing], limits: PlayLimits) -> ResultPart:
        """Add a tournament of these pairings, on a new secret seed."""
        entrants = {id: self._by_id[id] for id in bots_in(pairings)}
        tournament = StoredTournament(
            id=tournaments.new_id(),
            name=name,
            owner_id=ADMIN.id,
            owner=ADMIN.name,
            created_at=clock.now(),
            options=TournamentOptions(
                rounds=1, timeout_ms=limits.timeout_ms, reserve_ms=limits.reserve_ms, rules=STANDARD.to_dict()
            ),
            seed=secrets.token_hex(16),
            entrants=entrants,
            skipped=[],
            games_total=sum(pairing.games for pairing in pairings),
            rated=False,
            rates_teammates=False,
            pairings=list(pairings),
            is_private=True,
            goes_first=True,
            hides_house_bots=limits.hides_house_bots,
        )
        self.tournaments.append(tournament)
        return ResultPart(tournament.id, {id: team for team, id in self.id_of.items() if id in entrants})
