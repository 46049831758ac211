"""Arrange a decision's legal actions as things to touch on the table, so that the browser needs no rules."""

from collections.abc import Sequence

from msgspec import Struct

from engine import Action, Card, Kind, Mask, Token, View
from sdk.viewer.move_words import describe_action, describe_question
from sdk.viewer.narration import CARD_NAMES, TOKEN_NAMES
from sdk.viewer.table import HIDDEN

_TIPS = {
    Kind.ROLL: "Each roll wins the token that it shows. Roll one that you already hold, and you lose all.",
    Kind.BUST: "That is a bust. Unless a card saves you, you lose your tokens and only draw 1.",
    Kind.RESOLVE: "Use your tokens in any order. Only stashed cards score, so draw first and stash last.",
    Kind.YUM_YUM: "They may go bust, or win another token. If you keep your Yum Yum, no one will know of it.",
    Kind.BLOCK: "Doggo and Kitteh never score: blocking is all that they are for.",
    Kind.MASK: "You may stash one card of that kind for free. It lies face up, and they draw 1 for it.",
}
_LAST_CARDS_TIP = "Your tokens are used up, but you can still play a Shiny or a Feesh."
_LAST_TURN_TIP = "The deck is empty, so this is the last turn."
_DECLINES = {
    Kind.YUM_YUM: "Pass: let them stop",
    Kind.BLOCK: "Pass: let them steal",
    Kind.MASK: "Pass: keep your card",
}
_FIRST_STEPS: dict[Card | Token | None, tuple[str, str]] = {
    Card.SHINY: ("Play Shiny: steal from a stash", "Which stashed card will you steal?"),
    Card.FEESH: ("Play Feesh: take a discard", "Which card will you take from the discards?"),
    Card.MMM_PIE: ("Play Mmm Pie: double a token", "Which token will you use twice?"),
    Token.STASH_TWO: ("Stash Two: stash up to 2 cards", "Which card will you stash first?"),
    Token.DRAW_OR_STASH: ("Draw or Stash: draw 1 or stash 1", "Draw a card, or stash one of yours?"),
    Token.STEAL: ("Steal: take a card from a hand", "Whose hand will you steal a random card from?"),
    Token.RECYCLE: ("Recycle: swap it for another token", "Which token will you take instead?"),
}
"""For each card and token that needs a second choice: its own words, and the question that follows."""


class MenuItem(Struct, omit_defaults=True):
    """One choice. It either makes the move `action`, or asks `question` and offers more `items`.

    `text` is a title, perhaps with a colon and an explanation. `piece` is what stands for it on the table:
    `die`, `deck`, `token:T`, `hand:C`, `discard:C`, `seat:N` or `stash:N:C`.
    """

    text: str
    piece: str | None = None
    action: str | None = None
    question: str | None = None
    items: list["MenuItem"] = []


class MoveMenu(Struct):
    question: str
    tip: str
    """The rule that matters now, for someone who has never played."""
    items: list[MenuItem]


def move_menu(view: View, legal_actions: Sequence[Action], names: Sequence[str]) -> MoveMenu:
    """Build the menu for the seat that is asked. Every legal action is in it, and no other."""
    assert view.kind
    groups: dict[Card | Token | str, list[Action]] = {}
    for action in sorted(legal_actions, key=lambda action: (action.type != "roll", action.type == "play")):
        groups.setdefault(action.card or action.token or action.id, []).append(action)
    tip = _LAST_CARDS_TIP if view.kind is Kind.RESOLVE and not view.tokens else _TIPS[view.kind]
    question = describe_question(view, names)
    items = [_first_step(actions, view, names) for actions in groups.values()]
    if len(items) == 1:  # One token is left, so go straight to the ways of using it.
        [only] = items
        question, tip, items = only.question or question, f"Your last token is {only.text}.", only.items
    return MoveMenu(question, tip if view.deck else f"{_LAST_TURN_TIP} {tip}", items)


def _first_step(actions: list[Action], view: View, names: Sequence[str]) -> MenuItem:
    """Make the item for all the actions of one card or token, or for one action that has neither."""
    action = actions[0]
    piece = _piece_of(action, view)
    if len(actions) == 1 and action.card not in _FIRST_STEPS:
        return MenuItem(_words_for(action, view, names), piece, action.id)
    text, question = _FIRST_STEPS[action.card or action.token]
    singles = [action for action in actions if len(action.stash) < 2]
    singles.sort(key=lambda action: action.type == "skip")
    return MenuItem(text, piece, None, question, [_second_step(each, actions, names) for each in singles])


def _piece_of(action: Action, view: View) -> str | None:
    if action.type == "match" and isinstance(view.pending, Mask):
        return f"hand:{view.pending.card}"
    if action.card:
        return f"hand:{action.card}"
    if action.token:
        return f"token:{action.token}"
    return "die" if action.type == "roll" else None


def _words_for(action: Action, view: View, names: Sequence[str]) -> str:
    match action.type, view.pending:
        case "roll", _:
            return f"Roll again: {len(Token) - len(view.tokens)} in 6 to win a token"
        case "stop", _:
            return f"Stop: use your {'token' if len(view.tokens) == 1 else f'{len(view.tokens)} tokens'}"
        case "pass", _ if view.kind:
            return _DECLINES[view.kind]
        case "match", Mask(card=card):
            return f"Stash {CARD_NAMES[card]}: face up, and they draw 1"
    return describe_action(action, names)


def _second_step(action: Action, siblings: list[Action], names: Sequence[str]) -> MenuItem:
    match action:
        case Action(type="skip"):
            return MenuItem("Leave it unused", None, action.id)
        case Action(stash=(card,)):
            return _stash_step(action, card, siblings)
        case Action(card=Card.MMM_PIE, token=Token() as token):
            return MenuItem(f"Double {TOKEN_NAMES[token]}", f"token:{token}", action.id)
        case Action(card=Card.FEESH, take=Card() as card):
            return MenuItem(f"Take {CARD_NAMES[card]}", f"discard:{card}", action.id)
        case Action(take=Token() as token):
            return MenuItem(f"Take {TOKEN_NAMES[token]}", f"token:{token}", action.id)
        case Action(target=int(seat), take=Card() as card):
            return MenuItem(
                f"Steal {CARD_NAMES[card]}: from {names[seat]}", f"stash:{seat}:{card}", action.id
            )
        case Action(target=int(seat), take="face_down"):
            return MenuItem(
                f"Steal a face-down card: from {names[seat]}", f"stash:{seat}:{HIDDEN}", action.id
            )
        case Action(target=int(seat)):
            return MenuItem(f"Steal from {names[seat]}", f"seat:{seat}", action.id)
    return MenuItem("Draw a card", "deck", action.id)


def _stash_step(alone: Action, card: Card, siblings: list[Action]) -> MenuItem:
    """Make the item that stashes a card, which asks for a second one if the token and the hand allow it."""
    name = CARD_NAMES[card]
    seconds = [
        MenuItem(f"Add {CARD_NAMES[second]}", f"hand:{second}", pair.id)
        for pair in siblings
        if len(pair.stash) == 2 and card in pair.stash
        for second in [pair.stash[1 - pair.stash.index(card)]]
    ]
    if not seconds:
        return MenuItem(f"Stash {name}", f"hand:{card}", alone.id)
    items = [*seconds, MenuItem(f"Stash only {name}", None, alone.id)]
    return MenuItem(f"Stash {name}", f"hand:{card}", None, f"Which card will you stash with {name}?", items)
