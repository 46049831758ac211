"""Put a decision and its legal actions into plain words, for the terminal and the browser alike."""

from collections.abc import Sequence

from engine import Action, Card, Kind, Mask, Source, Steal, Token, View
from sdk.viewer.narration import CARD_NAMES, TOKEN_NAMES, listed

_PLAIN = {
    "stop": "Stop, and use your tokens",
    "roll": "Roll again",
    "bust": "Go bust: lose your tokens and draw 1",
    "pass": "Pass",
    "match": "Stash a matching card face up, which lets them draw 1",
    "end_turn": "End your turn",
    "play:blammo": "Play Blammo: ignore the last roll and roll again",
    "play:nanners": "Play Nanners: cancel the bust and stop",
    "play:yum_yum": "Play Yum Yum: force another roll",
    "play:doggo": "Play Doggo: block, and draw 2",
    "play:kitteh": "Play Kitteh: block, and steal from the thief's hand",
    "resolve:draw_two": "Draw Two: draw 2",
    "resolve:draw_or_stash": "Draw or Stash: draw 1",
    "resolve:bandit_mask": "Bandit Mask: draw 1 and show it",
}


def describe_question(view: View, names: Sequence[str]) -> str:
    """Ask a seat the decision that it faces."""
    active = names[view.active]
    match view.kind, view.pending:
        case _, Steal(thief=thief, source=source):
            pile = "hand" if source is Source.HAND else "stash"
            return f"{names[thief]} is stealing from your {pile}. Block it?"
        case _, Mask(card=card):
            return f"{active} shows {CARD_NAMES[card]}. Match it?"
        case Kind.YUM_YUM, _:
            return f"{active} has stopped. Force another roll?"
        case Kind.ROLL, _:
            return f"The chance of a bust is {len(view.tokens)} in 6. Roll or stop?"
        case Kind.BUST, _:
            return "You rolled a token that you hold. What now?"
    return "Which token will you use next?" if view.tokens else "Play a card, or end your turn?"


def describe_action(action: Action, names: Sequence[str]) -> str:
    """Offer an action to the seat that may take it. No two actions have the same words."""
    if action.id in _PLAIN:
        return _PLAIN[action.id]
    token = TOKEN_NAMES[action.token] if action.token else ""
    target = "" if action.target is None else names[action.target]
    taken = CARD_NAMES[action.take] if isinstance(action.take, Card) else "a face-down card"
    match action:
        case Action(type="skip"):
            return f"{token}: leave it unused"
        case Action(card=Card.MMM_PIE):
            return f"Play Mmm Pie: double {token}"
        case Action(card=Card.FEESH):
            return f"Play Feesh: take {taken} from the discards"
        case Action(card=Card.SHINY):
            return f"Play Shiny: steal {taken} from {target}'s stash"
        case Action(token=Token.STEAL):
            return f"Steal: take a random card from {target}'s hand"
        case Action(take=Token() as swapped):
            return f"Recycle: swap it for {TOKEN_NAMES[swapped]}"
    return f"{token}: stash {listed([CARD_NAMES[card] for card in action.stash])}"
