"""The house bot `counting`."""

from engine import Action, Card, Kind, score
from sdk.authoring.decision import Decision
from sdk.bots.rules_of_thumb import cautious


def counting(decision: Decision) -> Action:
    """Tracks the cards, and weighs each roll and each majority."""
    choice = cautious(decision)
    if decision.kind is not Kind.RESOLVE or not choice.stash:
        return choice
    ways = [way for way in decision.legal_actions if way.token is choice.token and way.stash]
    return max(ways, key=lambda way: (_points(decision, way.stash), len(way.stash)))


def _points(decision: Decision, cards: tuple[Card, ...]) -> int:
    state = decision.state
    stashes = [dict(player.face_up) for player in state.players]
    own = stashes[state.seat]
    for card in Card:
        own[card] = own.get(card, 0) + state.face_down.get(card, 0) + cards.count(card)
    return score(stashes, state.rules)[state.seat]
