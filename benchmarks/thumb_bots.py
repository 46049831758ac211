"""Rule-of-thumb bots that share no code with the house bots, to measure those against.

Each is a list of preferences, and plays the first that is legal.
"""

from engine import Card, Kind, Token

# Stashed copies that usually win a card at a table of two.
ENOUGH = {Card.NANNERS: 6, Card.MMM_PIE: 3, Card.FEESH: 2, Card.YUM_YUM: 2, Card.SHINY: 1}
RECYCLED = ["draw_two", "stash_two", "draw_or_stash", "steal", "bandit_mask"]
ENDGAME = 8


def majority(decision):
    """Rolls to three tokens, saves itself from busts and stashes towards majorities."""
    return _first_legal(decision, _preferences(decision, enough=3, tricks=False))


def trickster(decision):
    """As `majority`, and plays every card: doubles its draws, steals, and fishes for more."""
    return _first_legal(decision, _preferences(decision, enough=3, tricks=True))


def daredevil(decision):
    """As `trickster`, but rolls on to a fourth token while it holds a card that can save it."""
    hand = decision.state.hand
    enough = 4 if Card.BLAMMO in hand or Card.NANNERS in hand else 3
    return _first_legal(decision, _preferences(decision, enough, tricks=True))


THUMB_BOTS = {"majority": majority, "trickster": trickster, "daredevil": daredevil}


def _first_legal(decision, preferences):
    legal = {action.id for action in decision.legal_actions}
    return next((choice for choice in preferences if choice in legal), decision.legal_actions[0].id)


def _preferences(decision, enough, tricks):
    tokens = len(decision.state.tokens)
    if decision.kind is Kind.ROLL:
        return ["roll" if tokens < enough else "stop"]
    if decision.kind is Kind.BUST:
        rescues = ["blammo", "nanners"] if tokens < 4 else ["nanners", "blammo"]
        fished = [f"play:feesh:{card}" for card in rescues] if tricks else []
        return [f"play:{card}" for card in rescues] + fished
    if decision.kind is Kind.RESOLVE:
        return _gathering(decision, tricks) + _stashing(decision, tricks)
    return ["play:doggo", "play:kitteh", "match", "play:yum_yum" if tokens >= 4 else "pass"]


def _gathering(decision, tricks):
    state = decision.state
    preferences = [f"resolve:recycle:{token}" for token in RECYCLED]
    if state.deck <= ENDGAME:
        preferences.insert(0, "resolve:recycle:stash_two")
    elif tricks:
        preferences.append("play:mmm_pie:draw_two")
    preferences += ["resolve:draw_two", "resolve:bandit_mask"]
    rivals = sorted(range(len(state.players)), key=lambda seat: -state.players[seat].hand)
    preferences += [f"resolve:steal:{seat}" for seat in rivals]
    if tricks:
        preferences += [action.id for action in decision.legal_actions if action.card is Card.SHINY]
        preferences.append("play:feesh:shiny")
    return preferences


def _stashing(decision, tricks):
    state = decision.state
    preferences = ["play:mmm_pie:stash_two"] if tricks and sum(state.hand.values()) >= 5 else []
    for token in (Token.STASH_TWO, Token.DRAW_OR_STASH):
        ways = [action for action in decision.legal_actions if action.token is token and action.stash]
        best = max(ways, key=lambda way: _stash_value(state, way.stash), default=None)
        if best and _stash_value(state, best.stash) > 0:
            preferences.append(best.id)
    return preferences


def _stash_value(state, cards):
    """Score a stash. Cards that a majority still needs come first, and the rest wait for the endgame."""
    value, mine = 0, state.players[state.seat]
    for at, card in enumerate(cards):
        have = state.face_down.get(card, 0) + mine.face_up.get(card, 0) + cards[:at].count(card)
        shown = max(other.face_up.get(card, 0) for other in state.players if other is not mine)
        if card is not Card.BLAMMO and have < max(ENOUGH[card], shown + 1):
            value += 1 + state.rules.deck[card].points[0] / (have + 2)
        elif state.deck <= ENDGAME:
            value += 1 if card is Card.BLAMMO else 0.5
        else:
            value -= 0.5
    return value
