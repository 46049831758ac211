"""What `champion` thinks of a decision, for its own play, for hints and for reviews."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from engine import Action, Game, View
from sdk.authoring.decision import Decision
from sdk.bots.reasons import in_words, reason_for

_ABOUT_EQUAL_POINTS = 0.1


@dataclass(frozen=True, slots=True)
class ActionValue:
    """What an action leads to on average, if everyone plays as `champion` does from then on."""

    action: Action
    win_chance: float
    """From 0 to 1. A shared first place counts as that share of a win."""
    margin: float
    """The seat's final points, less the mean of the others'."""


@dataclass(frozen=True, slots=True)
class Judgement:
    view: View
    values: tuple[ActionValue, ...]
    """One for each legal action, the best first. The order goes by both the chance and the margin."""

    @property
    def best(self) -> ActionValue:
        return self.values[0]

    def reason(self, names: Sequence[str] = ()) -> str:
        """Say in one plain sentence what is best, and why. `names` are the seats', and go in unescaped."""
        best, *others = self.values
        comparison = ""
        if others and self.points_lost(others[0].action) < _ABOUT_EQUAL_POINTS:
            comparison = f"; it is about as good to {in_words(others[0].action, names)}"
        elif others:
            lost = self.points_lost(others[0].action)
            comparison = f", and {lost:.1f} points better than to {in_words(others[0].action, names)}"
        return f"{reason_for(self.view, best.action, names)} ({best.win_chance:.0%} to win{comparison})."

    def of(self, action: Action | str) -> ActionValue:
        """Find a legal action's value. Raises KeyError for any other."""
        return {value.action.id: value for value in self.values}[str(action)]

    def points_lost(self, action: Action | str) -> float:
        """How much lower the margin is after this action than after the best. It is never below 0."""
        return max(0.0, self.best.margin - self.of(action).margin)


def judge(decision: Decision) -> Judgement:
    """Value each legal action, from what the seat knows and nothing else."""
    return judge_view(decision.state, decision.legal_actions)


def judge_view(view: View, legal_actions: Sequence[Action]) -> Judgement:
    """As `judge`, for a caller that has a game: `judge_view(game.view(game.seat), game.legal_actions)`."""
    from sdk.bots.judging.evaluation import ranked_values  # Only now, because numpy is slow to import.

    return Judgement(view, tuple(ActionValue(*row) for row in ranked_values(view, legal_actions)))


@cache
def load_judge() -> None:
    """Load numpy and the weights now, so that no decision has to wait for them."""
    for players in 2, 3, 4:
        game = Game(players)
        judge_view(game.view(game.seat), game.legal_actions)
