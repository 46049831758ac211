"""The house bot `search`. Its work is bounded by the dice and the kinds of card, never by a clock."""

from engine import Action, Kind, Mask, Token, View, actions
from engine.cards import BANDIT_MASK, BLAMMO, DRAW_TWO, MMM_PIE, NANNERS, TOKENS, YUM_YUM
from sdk.authoring.bot import Reply
from sdk.authoring.decision import Decision
from sdk.bots.dice_tree import DiceTree
from sdk.bots.forecast import ENDGAME, PART, Forecast, changed
from sdk.bots.resolving import TokenResolver
from sdk.bots.self_play import also_takes_a_game
from sdk.bots.value import HAND_SIZE

_TO_AN_OPPONENT = {
    Token.DRAW_TWO: 1.8, Token.STASH_TWO: 1.8, Token.DRAW_OR_STASH: 1.1,
    Token.STEAL: 1.2, Token.BANDIT_MASK: 0.8, Token.RECYCLE: 1.6,
}  # fmt: skip
"""Each token's usual worth, in points: we can't see the hand that it will be used with."""
_A_CARD_TO_AN_OPPONENT = 0.9


@also_takes_a_game
def search(decision: Decision) -> Action | Reply:
    """Searches every roll left in its turn, and judges the endings by values learned in self-play."""
    if obvious := _obvious(decision):
        return obvious
    state, forecast = decision.state, Forecast(decision)
    match decision.kind:
        case Kind.RESOLVE:
            return TokenResolver(decision, forecast).next_step()
        case Kind.ROLL:
            values = DiceTree(state, forecast).after_safe_roll()
        case Kind.BUST:
            values = DiceTree(state, forecast).after_bust()
        case Kind.YUM_YUM:
            values = {actions.PASS: 0.0, actions.PLAY[YUM_YUM]: _forcing_a_roll(state, forecast)}
        case _:
            values = {actions.PASS: 0.0, actions.MATCH: _matching(state, forecast)}
    best, *others = sorted(values, key=values.__getitem__, reverse=True)
    if not others:
        return best
    return Reply(best, note=f"{best} beats {others[0]} by {values[best] - values[others[0]]:.1f} points.")


def _obvious(decision: Decision) -> Action | None:
    """Choices that need no search. The first roll's tree is the largest of all."""
    state = decision.state
    match decision.kind:
        case Kind.BLOCK:
            return decision.legal_actions[1]
        case Kind.ROLL if len(state.tokens) == 1 and state.deck > ENDGAME:
            return actions.ROLL
        case Kind.RESOLVE if DRAW_TWO in state.tokens and MMM_PIE not in state.hand:
            return actions.RESOLVE[DRAW_TWO]
        case Kind.RESOLVE if BANDIT_MASK in state.tokens and DRAW_TWO not in state.tokens:
            return actions.RESOLVE[BANDIT_MASK]
    return None


def _forcing_a_roll(state: View, forecast: Forecast) -> float:
    rival = next(rival for rival in forecast.rivals if rival.seat == state.active)
    held_value = sum([_TO_AN_OPPONENT[token] for token in state.tokens])
    won = sum([_TO_AN_OPPONENT[token] for token in TOKENS if token not in state.tokens]) / len(TOKENS)
    bust_chance = len(state.tokens) / len(TOKENS)
    saved, rerolled = rival.may_hold(NANNERS), rival.may_hold(BLAMMO)
    lost = held_value - _A_CARD_TO_AN_OPPONENT
    rerolling = min(lost, _A_CARD_TO_AN_OPPONENT + bust_chance * lost - won)
    unsaved = lost + rerolled * (rerolling - lost)
    on_a_bust = saved * min(lost, _A_CARD_TO_AN_OPPONENT) + (1 - saved) * unsaved
    cost = forecast.ending(forecast.hand).value - forecast.ending(changed(forecast.hand, YUM_YUM, -1)).value
    return (bust_chance * on_a_bust - won) / len(forecast.rivals) - cost


def _matching(state: View, forecast: Forecast) -> float:
    assert isinstance(state.pending, Mask)
    value, part, size = forecast.value(), PART[state.pending.card], sum(forecast.hand)
    held = forecast.hand[part]
    gain = (
        value.of(part, held - 1, 1)
        - value.of(part, held)
        + value.of(HAND_SIZE, size - 1)
        - value.of(HAND_SIZE, size)
    )
    return gain - (forecast.any_card / len(forecast.rivals) if state.deck else 0)
