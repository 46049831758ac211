"""The house bot `cautious`."""

from engine import Action, Card, Kind, Token, View
from sdk.authoring.decision import Decision
from sdk.bots.self_play import also_takes_a_game

_ENOUGH_TOKENS = 3
_PREFERRED_TOKENS = (Token.STASH_TWO, Token.DRAW_TWO, Token.DRAW_OR_STASH, Token.BANDIT_MASK, Token.STEAL)
_RESOLVED_FIRST = (Token.RECYCLE, Token.DRAW_TWO, Token.BANDIT_MASK, Token.STEAL, Token.STASH_TWO)


@also_takes_a_game
def cautious(decision: Decision) -> Action:
    """Rules of thumb: stops at three tokens, saves itself from busts, and stashes its best cards."""
    legal = {action.id: action for action in decision.legal_actions}
    preferences = _resolving(decision) if decision.kind is Kind.RESOLVE else _preferences(decision)
    return next((legal[choice] for choice in preferences if choice in legal), decision.legal_actions[0])


def _preferences(decision: Decision) -> list[str]:
    has_enough = len(decision.state.tokens) >= _ENOUGH_TOKENS
    match decision.kind:
        case Kind.ROLL:
            return ["stop" if has_enough else "roll"]
        case Kind.BUST:
            return ["play:blammo", "play:nanners"]
        case Kind.YUM_YUM:
            return ["play:yum_yum" if has_enough else "pass"]
        case _:
            return ["play:doggo", "play:kitteh", "match"]


def _resolving(decision: Decision) -> list[str]:
    """List the preferred steps. Draws and steals come first, so there is more to choose from to stash."""
    state = decision.state
    token = next((token for token in _RESOLVED_FIRST if token in state.tokens), Token.DRAW_OR_STASH)
    if token is Token.RECYCLE:
        return [*(f"resolve:recycle:{choice}" for choice in _PREFERRED_TOKENS), "skip:recycle"]
    ways = [action for action in decision.legal_actions if action.token is token and not action.card]
    return [max(ways, key=lambda way: _appeal(way, state)).id] if ways else []


def _appeal(action: Action, state: View) -> int:
    if action.target is not None:
        return state.players[action.target].hand
    return sum(_first_prize(card, state) for card in action.stash)


def _first_prize(card: Card, state: View) -> int:
    return max(state.rules.deck[card].points, default=1)
