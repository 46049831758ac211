"""A seat's position as a few lines of text, for the terminal and for a language model's prompt."""

from collections.abc import Mapping, Sequence

from engine import Card, Kind, View
from sdk.authoring.decision import Decision
from sdk.viewer.move_words import describe_question
from sdk.viewer.narration import CARD_NAMES, TOKEN_NAMES, listed


def decision_text(decision: Decision) -> str:
    """Give a decision as the short text that `panda replay --decision` prints, with the legal ids."""
    names = [f"Seat {seat}" for seat in range(decision.game.players)]
    return "\n".join(decision_lines(decision, decision.number, names, "You"))


def decision_lines(decision: Decision, number: int, names: Sequence[str], own_name: str) -> list[str]:
    state = decision.state
    lines = [
        f"Decision {number}: `{decision.kind}`, for seat {decision.seat} ({own_name}) in turn {state.turn}.",
        *table_lines(state, names, own_name),
    ]
    if state.pending or decision.kind is Kind.YUM_YUM:  # The table doesn't show what the opponent just did.
        lines.append(f"  {describe_question(state, names)}")
    return [*lines, f"Legal:  {', '.join(action.id for action in decision.legal_actions)}"]


def table_lines(state: View, names: Sequence[str], own_name: str) -> list[str]:
    """List all that one seat can see: the deck, the discards, the hands, the stashes and the tokens."""
    lines = [f"  Deck: {state.deck}. Discards: {cards_text(state.discard)}."]
    for seat, player in enumerate(state.players):
        is_own = seat == state.seat
        hand = cards_text(state.hand) if is_own else player.hand
        face_down = cards_text(state.face_down) if is_own else player.face_down
        stash = f"Stashed face down: {face_down}. Face up: {cards_text(player.face_up)}."
        lines.append(f"  {own_name if is_own else names[seat]}. Hand: {hand}. {stash}")
    return [*lines, f"  Tokens: {tokens_text(state)}."]


def cards_text(cards: Mapping[Card, int]) -> str:
    return ", ".join(f"{count} {CARD_NAMES[card]}" for card, count in cards.items()) or "none"


def tokens_text(state: View) -> str:
    return listed([TOKEN_NAMES[token] for token in state.tokens]) or "none"
