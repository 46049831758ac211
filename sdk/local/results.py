"""Adds up local games, and tells the author what went wrong in them."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sdk.authoring.loading import LoadError
from sdk.local.runner import LocalGame
from sdk.protocol.wire import Fault, fault_label
from sdk.referee.game import FaultReport, GameResult
from sdk.referee.seat import FAULTS_TO_FORFEIT
from sdk.stats.deals import Deal, deal_of
from sdk.stats.standings import Row, standings

MAX_FAULTS_TOLD = 3
"""For each bot. A fault that repeats an earlier one is not told at all."""


class Mishaps(NamedTuple):
    """What went wrong for one side in some games."""

    faults: int = 0
    forfeits: int = 0

    def plus(self, game: LocalGame, seat: int) -> "Mishaps":
        faults = sum(report.seat == seat for report in game.faults)
        return Mishaps(self.faults + faults, self.forfeits + (seat in game.result.forfeits))


class MatchResults:
    def __init__(
        self, labels: Sequence[str], table_size: int | None = None, is_duplicate: bool = False
    ) -> None:
        """With `is_duplicate`, the games must be added in the order in which `seating` gives them."""
        self._is_duplicate = is_duplicate
        self._deals: Counter[Deal] = Counter()
        self._on_this_deal: list[tuple[list[str], GameResult]] = []
        self._table_size = table_size or len(labels)
        self._yet_to_play = set(labels)
        self.games = 0
        self.decisions = 0
        self._tally: Counter[str] = Counter()
        self._told: dict[str, set[str]] = {label: set() for label in labels}

    def add(self, played: LocalGame) -> None:
        """Count a game, and print its faults. Raises LoadError if a bot can't be reached in its first."""
        self.games += 1
        self.decisions += played.decisions
        self._tally.update(played.tally)
        if self._is_duplicate:
            self._add_to_deal(played)
        if self._yet_to_play:
            _require_reachable(played, self._yet_to_play)
            self._yet_to_play.difference_update(played.labels)
        for report in played.faults:
            self._tell(played.labels[report.seat], report)

    def rows(self) -> list[Row]:
        cut_short = Counter([deal_of(self._on_this_deal)] if self._on_this_deal else [])
        return standings(self._tally, self._table_size, self._told, deals=self._deals + cut_short)

    def mishaps(self) -> dict[str, Mishaps]:
        return {row.bot: Mishaps(row.faults, row.forfeits) for row in self.rows()}

    def _add_to_deal(self, played: LocalGame) -> None:
        self._on_this_deal.append((played.labels, played.result))
        if len(self._on_this_deal) == self._table_size:
            self._deals[deal_of(self._on_this_deal)] += 1
            self._on_this_deal.clear()

    def _tell(self, label: str, report: FaultReport) -> None:
        # Two tracebacks are the same fault if only their last lines, the messages, differ.
        told, gist = self._told[label], report.fault + report.detail.rpartition("\n")[0]
        if gist not in told and len(told) < MAX_FAULTS_TOLD:
            told.add(gist)
            where = f"game {self.games}, seat {report.seat}, decision {report.decision}"
            reply = f"\nIts reply began: {report.reply[:200]!r}" if report.reply else ""
            what = f"{fault_label(report.fault)}: {report.detail}{reply}"
            print(f"{label} had a fault ({where}). {what}\n", file=sys.stderr)


def _require_reachable(played: LocalGame, labels: set[str]) -> None:
    for seat in played.result.forfeits:
        missed = [fault for fault in played.faults if (fault.seat, fault.fault) == (seat, Fault.UNREACHABLE)]
        was_never_reached = missed and missed[-1].decision == len(missed) == FAULTS_TO_FORFEIT
        if was_never_reached and played.labels[seat] in labels:
            raise LoadError(f"{played.labels[seat]} can't be reached. {missed[0].detail}")
