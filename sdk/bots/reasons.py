"""Actions in plain words, and the facts of a position that speak for one."""

from collections.abc import Sequence

from engine import Action, Card, Kind, Steal, Token, View
from engine.cards import BLAMMO, NANNERS, RANKED, TOKENS

_PLAIN = {
    "roll": "roll again",
    "stop": "stop",
    "bust": "take the bust",
    "match": "match the card",
    "pass": "pass",
    "end_turn": "end the turn",
    "resolve:draw_two": "draw two cards",
    "resolve:draw_or_stash": "draw a card",
}
_FOR_A_CARD = {
    Card.YUM_YUM: "a forced roll may bust, or cost a card to save",
    Card.NANNERS: "the tokens that it saves are worth more than the card",
}
_DRAWING = (Token.DRAW_TWO, Token.BANDIT_MASK)


def in_words(action: Action, names: Sequence[str] = ()) -> str:
    """Say an action as an order, such as "stash Feesh and Nanners". `names` are the seats', if known."""
    if action.id in _PLAIN:
        return _PLAIN[action.id]
    whom = names[action.target] if names and action.target is not None else f"seat {action.target}"
    if action.stash:
        is_pair = len(action.stash) > len(set(action.stash))
        return f"stash {'two ' * is_pair}{' and '.join(map(name_of, dict.fromkeys(action.stash)))}"
    if action.card is Card.SHINY:
        taken = name_of(action.take) if isinstance(action.take, Card) else "a face-down card"
        return f"play Shiny to steal {taken} from {whom}"
    if action.card is Card.FEESH:
        return f"play Feesh to take {name_of(action.take)}"
    if action.card:
        return f"play {name_of(action.card)}" + (
            f" to double {name_of(action.token)}" if action.token else ""
        )
    if action.type == "skip":
        return f"leave {name_of(action.token)} unused"
    if action.token is Token.RECYCLE:
        return f"swap Recycle for {name_of(action.take)}"
    return f"steal from {whom}" if action.token is Token.STEAL else f"use {name_of(action.token)}"


def name_of(piece: str | None) -> str:
    """Write a card or a token as it is printed: `draw_or_stash` is "Draw or Stash"."""
    return str(piece).replace("_", " ").title().replace(" Or ", " or ")


def reason_for(view: View, best: Action, names: Sequence[str] = ()) -> str:
    """Give the action, and the plainest fact in its favour if there is one. The network gives only numbers.

    A fact must be true of the position. Once the deck is empty, nothing can be drawn, and no turn follows.
    """
    order, why = in_words(best, names), _why(view, best)
    return f"{order[0].upper()}{order[1:]}" + (f": {why}" if why else "")


def _why(view: View, action: Action) -> str | None:
    risk = f"{len(view.tokens)} of the die's {len(TOKENS)} faces would bust"
    match action.type:
        case "roll":
            saves = [name_of(card) for card in (NANNERS, BLAMMO) if card in view.hand]
            return (
                f"{risk}, but your {saves[0]} can save you"
                if saves
                else f"another token is worth it, though {risk}"
            )
        case "stop":
            return f"{risk}, and another token is not worth that risk"
        case "bust" if view.deck:
            return "your cards are worth more than the tokens that they could save"
        case "pass":
            return _why_pass(view)
        case "match":
            return "it stashes a card without using a token"
        case "end_turn" if view.deck:
            return "your cards will do more in a later turn"
        case "skip":
            return "no use of it would help you now"
        case "play":
            return _why_play(view, action)
        case "resolve":
            return _why_resolve(view, action)
    return None


def _why_pass(view: View) -> str | None:
    if not view.deck:
        return None
    if view.kind is Kind.BLOCK:
        return "the block is worth more against a later steal"
    if view.kind is Kind.MASK:
        return "matching would give up the card, and give your opponent a draw"
    return "a forced roll would hurt too little to spend a Yum Yum on"


def _why_play(view: View, action: Action) -> str | None:
    match action.card:
        case Card.BLAMMO if view.kind is Kind.BUST:
            return "a new roll can save the turn"
        case Card.BLAMMO:
            return "a new roll may bring a better token"
        case Card.DOGGO:
            return "you keep your card" + {0: "", 1: ", and draw one more"}.get(
                view.deck, ", and draw two more"
            )
        case Card.KITTEH:
            can_steal = isinstance(view.pending, Steal) and view.players[view.pending.thief].hand
            return "you keep your card" + (", and can steal one back" if can_steal else "")
        case Card.MMM_PIE if view.deck or action.token not in _DRAWING:
            return "using that token twice is worth more than the card"
        case Card.SHINY if action.take is BLAMMO:
            return "a stashed Blammo is worth a point to them"
        case Card.SHINY:
            return "one card less in their stash can turn a majority"
        case Card.FEESH if view.kind is Kind.BUST and action.take in (NANNERS, BLAMMO):
            return "that card can save you from this bust"
        case Card.FEESH:
            return "that card is worth more to you now than the Feesh"
    return _FOR_A_CARD.get(action.card) if action.card else None


def _why_resolve(view: View, action: Action) -> str | None:
    for card in RANKED:
        if card in action.stash:
            stashed = view.face_down.get(card, 0) + view.players[view.seat].face_up.get(card, 0)
            count, prize = stashed + action.stash.count(card), view.rules.deck[card].points[0]
            return f"that makes {count} {name_of(card)} in your stash, and the most of them scores {prize}"
    if action.stash:
        return "each stashed Blammo scores a point"
    if action.token is Token.RECYCLE:
        return "of the tokens that are left, that one does the most for you"
    if action.target is not None:
        return "it gains you a card, and costs them one" if view.players[action.target].hand else None
    if not view.deck:
        return None
    if {Token.STASH_TWO, Token.DRAW_OR_STASH} & (set(view.tokens) - {action.token}):
        return "drawing first gives you more to choose from when you stash"
    is_last_draw = view.deck <= (2 if action.token is Token.DRAW_TWO else 1)
    return None if is_last_draw else "more cards give you more to play and to stash"
