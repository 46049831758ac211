"""The record of a hand-in and its checks, and which of a team's hand-ins counts for a deadline."""

from collections.abc import Sequence

from msgspec import Struct

from arena.contest.core.stages import PlayLimits
from arena.core.model import CheckedRecord, Hosting, Uploaded
from sdk.referee.seat import FAULTS_TO_FORFEIT


class HandInCheck(Struct, frozen=True, kw_only=True):
    """How a hand-in did in a few whole games, under one stage's limits."""

    limits: PlayLimits
    failure: str | None = None
    """Why it would forfeit, if it would."""
    games: int = 0
    faults: int = 0
    first_fault: str = ""
    decision_ms: float = 0
    """The mean time of its decisions."""
    plays_like: str | None = None
    """The house bot that it chose as, if any. It is for staff only."""

    @property
    def about_faults(self) -> str:
        """A sentence that counts its faults."""
        faults, games = (f"{self.faults} fault", f"{self.games} game")
        return (
            f"It had {faults}{'s' * (self.faults != 1)} in the {games}{'s' * (self.games != 1)} of its check."
            f" {FAULTS_TO_FORFEIT} in one game would forfeit it."
        )


class StoredHandIn(CheckedRecord, frozen=True, kw_only=True):
    """What a team handed in, and what came of it. It is no bot, so the team can do nothing to it."""

    team: int
    hosting: Hosting
    """Its files, its URL, or a connection."""
    connected_bot: int | None = None
    """The team's bot whose connection that is."""
    file_name: str | None = None
    appeal_in: str | None = None
    """The stage that staff handed it in to correct. It is the entry in no other."""
    limits: PlayLimits = PlayLimits()
    """Those of its first check, which decides its status."""
    checks: tuple[HandInCheck, ...] = ()
    """One for each of the limits that it has been checked under."""
    decision_ms: float = 0
    is_given_up: bool = False
    """It is in `error`, and will not be tried again."""
    are_files_deleted: bool = False
    """Staff have deleted them, since no stage used it."""
    number: int = 0
    """Its place among the team's, from 1. It is filled in on reading."""

    @property
    def files(self) -> Uploaded | None:
        return self.hosting if isinstance(self.hosting, Uploaded) else None

    @property
    def has_files(self) -> bool:
        """Whether its files are still stored."""
        return self.files is not None and self.status != "failed" and not self.are_files_deleted

    @property
    def awaits_check(self) -> bool:
        return self.status in ("pending", "error") and not self.is_given_up

    @property
    def plays_like(self) -> str | None:
        return next((check.plays_like for check in self.checks if check.plays_like), None)

    def meets(self, deadline: float) -> bool:
        """Say whether it counts for a deadline, if it passes. One for an appeal counts for none."""
        return self.arrived_at <= deadline and self.appeal_in is None

    def check_under(self, limits: PlayLimits) -> HandInCheck | None:
        return next((check for check in self.checks if check.limits == limits), None)

    def warning_for(self, limits: PlayLimits) -> str | None:
        """Say what its team and the staff should know before it plays under these limits."""
        name = f"Hand-in {self.number}"
        if self.are_files_deleted:
            return f"{name} is the entry, but staff have deleted its files. It must be handed in again."
        if check := self.check_under(limits):
            if check.failure:
                return f"{name} is the entry, but failed a check under this stage's limits. {check.failure}"
            return f"{name} passed. {check.about_faults}" if check.faults else None
        if not self.files:
            return None
        if limits.hides_house_bots and not self.limits.hides_house_bots:
            return f"{name} was checked with sdk.bots allowed. It is being checked again without."
        if limits.timeout_ms < self.limits.timeout_ms or limits.reserve_ms < self.limits.reserve_ms:
            return f"{name} was checked with more time than this stage gives. It is being checked again."
        return None


def last_good(hand_ins: Sequence[StoredHandIn], deadline: float) -> StoredHandIn | None:
    """Give a team's entry for a deadline: its last hand-in that arrived in time, and passed."""
    for hand_in in reversed(hand_ins):
        if hand_in.meets(deadline) and hand_in.status == "passed":
            return hand_in
    return None
