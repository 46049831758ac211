"""A Trash Pandas bot. It gives each legal action a value, and plays the best."""

from sdk import Action, Card, Decision, Token

# Try other values with "my_bot.py?max_bust_chance=0.6", or let `panda tune` search for the best.
PARAMS = {"max_bust_chance": 0.4}


def decide(decision: Decision) -> Action:
    return max(decision.legal_actions, key=lambda action: value(action, decision))


def value(action: Action, decision: Decision) -> float:
    """Among equals the first is played, and the first of all never spends a card."""
    if action.type == "roll":
        return 1 if decision.bust_chance <= PARAMS["max_bust_chance"] else -1
    if action.stash:
        return len(action.stash)  # Only stashed cards score. Which ones would win a majority?
    if action.token is Token.RECYCLE and action.take in (Token.STASH_TWO, Token.DRAW_TWO):
        return 4
    if action.type == "resolve":
        return 0.5 if action.token is Token.DRAW_OR_STASH else 3  # Get cards first, then stash.
    if decision.kind == "bust" and action.card in (Card.BLAMMO, Card.NANNERS):
        return 1
    if action.type == "match" or action.card in (Card.DOGGO, Card.KITTEH):
        return 1
    return 0
