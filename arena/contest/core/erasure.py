"""What erasing a person takes out of each of the contest's records. No score or share changes."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from msgspec.structs import replace

from arena.contest.core.results import Entry, StoredResult
from arena.contest.core.roster import Person, Roster, Team
from arena.contest.core.stages import StoredStage
from arena.core.model import Connected, StaffLogLine, StoredTournament
from sdk.protocol.spreadsheet import folded

ERASED = "(erased)"

_SHORTEST_ID = 3
"""In a sentence, a shorter one can't be told from an ordinary word or number."""
_WORD = r"[^\W_]+"


@dataclass(frozen=True)
class Erasure:
    person: Person
    teams: Mapping[int, Team]
    """Every team that they have been in, by account."""
    own_teams: Collection[int]
    """Those of them that no one else has been in. These lose their code and their accounts."""

    @classmethod
    def of(cls, person: Person, roster: Roster, placements: Iterable[Mapping[int, int]]) -> Self:
        """`placements` are the stages' corrections and the results' members: each number's team."""
        teams_of = {
            each.number: {each.team, *each.former_teams, *(move.team for move in each.moves if move.team)}
            for each in roster.people.values()
        }
        for placed in placements:
            for number, team in placed.items():
                teams_of.setdefault(number, set()).add(team)
        theirs = teams_of.pop(person.number)
        own_teams = theirs.difference(*teams_of.values())
        return cls(person, {team: roster.teams[team] for team in sorted(theirs)}, own_teams)

    def without_name(self, text: str) -> str:
        """Take their ids, and each word of their name, out of a sentence."""
        words = self._name_words
        return re.sub(
            _WORD, lambda word: ERASED if folded(word[0]) in words else word[0], self._without_ids(text)
        )

    def without_mention(self, text: str) -> str:
        """Take them out of a sentence about others, in which one word of their name may be another's."""
        has_whole_name = self._name_words <= set(re.findall(_WORD, folded(text)))
        return self.without_name(text) if has_whole_name else self._without_ids(text)

    def is_named_in(self, name: str) -> bool:
        """Say whether a team or a file may be named after them. Its words may be run together."""
        parts = [word for word in (*self._name_words, *map(folded, self._ids)) if len(word) > _SHORTEST_ID]
        return self.without_name(name) != name or any(part in folded(name) for part in parts)

    def team(self, team: Team) -> Team:
        """A group is often named after its members. The next import gives it to those who are left."""
        is_own = team.account in self.own_teams
        alias = team.name if is_own or self.is_named_in(team.alias) else team.alias
        return replace(team, alias=alias, group="", is_erased=is_own)

    def is_about_them(self, line: StaffLogLine) -> bool:
        return line.person == self.person.number or any(line.team == t.name for t in self.teams.values())

    def log_line(self, line: StaffLogLine) -> StaffLogLine:
        if not self.is_about_them(line):
            return replace(line, reason=self.without_mention(line.reason))
        names_their_bot = line.action.startswith("read ") and self.is_named_in(line.action)
        return replace(
            line,
            action=f"read {ERASED}" if names_their_bot else line.action,
            reason=line.reason and ERASED,
            person=None if line.person == self.person.number else line.person,
        )

    def stage(self, stage: StoredStage) -> StoredStage:
        return replace(
            stage,
            extensions={team: at for team, at in stage.extensions.items() if team not in self.own_teams},
            corrections=self._without_number(stage.corrections),
            erasures=stage.erasures + 1,
        )

    def result(self, result: StoredResult, reasons: Collection[str]) -> StoredResult:
        """`reasons` are those that the log has about their teams. Only it says whom a correction was for."""
        return replace(
            result,
            reason=ERASED if result.reason in reasons else self.without_mention(result.reason),
            members=self._without_number(result.members),
            entries=self.entries(result.entries),
            left_out={team: self._why_left_out(result, team) for team in result.left_out},
            appeals={team: chosen for team, chosen in result.appeals.items() if team not in self.own_teams},
        )

    def entries(self, entries: Mapping[int, Entry]) -> dict[int, Entry]:
        """An erased entry keeps its place, so that the games against it still count for its opponents."""
        return {
            team: replace(entry, hosting=Connected(), connected_bot=None, is_erased=True)
            if team in self.own_teams
            else entry
            for team, entry in entries.items()
        }

    def tournament(self, tournament: StoredTournament) -> StoredTournament:
        """The contest's have each entry's alias and address. A practice one has a name that was typed."""
        if not tournament.is_private:
            is_theirs = tournament.owner_id in self.own_teams or (
                tournament.owner_id in self.teams and self.is_named_in(tournament.name)
            )
            return replace(tournament, name=ERASED) if is_theirs else tournament
        entrants = dict(tournament.entrants)
        for id, entrant in tournament.entrants.items():
            if team := self.teams.get(entrant.owner_id):
                hosting = Connected() if team.account in self.own_teams else entrant.hosting
                entrants[id] = replace(entrant, label=team.name, hosting=hosting)
        return replace(tournament, entrants=entrants)

    @property
    def _name_words(self) -> set[str]:
        return {word for word in re.findall(_WORD, folded(self.person.name)) if len(word) > 1}

    @property
    def _ids(self) -> list[str]:
        """The longest first, since an email address may hold a login."""
        ids = {self.person.id, *self.person.other_ids}
        return sorted((id for id in ids if len(id) >= _SHORTEST_ID), key=len, reverse=True)

    def _without_ids(self, text: str) -> str:
        for id in self._ids:
            text = re.sub(rf"(?<![^\W_]){re.escape(id)}(?![^\W_])", ERASED, text, flags=re.IGNORECASE)
        return text

    def _without_number(self, teams: Mapping[int, int]) -> dict[int, int]:
        return {number: team for number, team in teams.items() if number != self.person.number}

    def _why_left_out(self, result: StoredResult, team: int) -> str:
        if team in self.own_teams:
            return "It has been erased."
        if team in self.teams and result.appeals.get(team, "") is None:
            return "It was excluded."
        return self.without_mention(result.left_out[team])
