"""How `search` resolves its tokens: it takes the first step of the best plan, and then plans again."""

from engine import Action, Card, actions
from engine.cards import (
    BANDIT_MASK,
    DRAW_OR_STASH,
    DRAW_TWO,
    FEESH,
    MMM_PIE,
    RECYCLE,
    SHINY,
    STASH_TWO,
    STEAL,
    Token,
)
from sdk.authoring.decision import Decision
from sdk.bots.forecast import PART, Forecast, Hand, changed
from sdk.bots.plans import Plan, Yield, plans_for
from sdk.bots.rivals import Rival

_MOST_PIES = 2
_FILL_THE_HAND = (DRAW_TWO, BANDIT_MASK, STEAL)
_WORTH_A_CARD_PLAY = 0.05


class TokenResolver:
    def __init__(self, decision: Decision, forecast: Forecast) -> None:
        self._state, self._legal, self._forecast = decision.state, decision.legal_actions, forecast
        self.value, self._yield, self._plan = self._best_plan(forecast.hand)

    def next_step(self) -> Action:
        """Choose the next step. Draws and steals come first, so there is more to choose from to stash."""
        return self._fill_the_hand() or self._play_a_card() or self._stash()

    def _best_plan(self, hand: Hand) -> tuple[float, Yield, Plan]:
        state, pies = self._state, min(hand[PART[MMM_PIE]], _MOST_PIES)
        plans = plans_for(*[tuple(sorted(each)) for each in (state.tokens, state.taken, state.doubled)], pies)
        value, outcome = max([(self._forecast.ending(hand, outcome).value, outcome) for outcome in plans])
        return value, outcome, plans[outcome]

    def _fill_the_hand(self) -> Action | None:
        for token in _FILL_THE_HAND:
            if token in self._state.tokens:
                victim = self._forecast.victim
                steal = actions.STEAL[victim.seat] if victim else actions.SKIP[STEAL]
                return self._doubled_first(token, steal if token is STEAL else actions.RESOLVE[token])
        for token in self._plan.swaps:
            if token in _FILL_THE_HAND or (token is DRAW_OR_STASH and self._plan.draws_one):
                return self._doubled_first(RECYCLE, actions.RECYCLE[token])
        if self._plan.draws_one:
            return self._doubled_first(DRAW_OR_STASH, actions.RESOLVE[DRAW_OR_STASH])
        return None

    def _stash(self) -> Action:
        if self._plan.swaps:
            return self._doubled_first(RECYCLE, actions.RECYCLE[self._plan.swaps[0]])
        if self._plan.doubles:
            return actions.PLAY_MMM_PIE[self._plan.doubles[0]]
        cards = tuple(sorted(self._forecast.ending(self._forecast.hand, self._yield).stash))
        if cards and STASH_TWO in self._state.tokens:
            return actions.STASH_TWO[cards[:2]]
        return actions.STASH_ONE[cards[:1]] if cards else self._legal[0]

    def _doubled_first(self, token: Token, action: Action) -> Action:
        return actions.PLAY_MMM_PIE[token] if token in self._plan.doubles else action

    def _play_a_card(self) -> Action | None:
        hand = self._forecast.hand
        values = {
            way: self._feesh(hand, way.take)
            for way in self._legal
            if way.card is FEESH and isinstance(way.take, Card)
        }
        if SHINY in self._state.hand:
            values |= self._shinies(hand)
        best = max(values, key=values.__getitem__, default=None)
        return best if best and values[best] > self.value + _WORTH_A_CARD_PLAY else None

    def _feesh(self, hand: Hand, card: Card) -> float:
        hand = changed(changed(hand, FEESH, -1), card, 1)
        played_at_once = self._shinies(hand).values() if card is SHINY else ()
        return max([self._best_plan(hand)[0], *played_at_once])

    def _shinies(self, hand: Hand) -> dict[Action, float]:
        hand, values = changed(hand, SHINY, -1), {}
        blocked = self._best_plan(hand)[0] - self._forecast.blocked()
        for rival in self._forecast.rivals:
            face_up = self._state.players[rival.seat].face_up
            stolen: dict[str, float] = {card: self._after_stealing(hand, card, seen=True) for card in face_up}
            if rival.face_down_size:
                stolen["face_down"] = self._after_stealing_face_down(hand, rival)
            for take, value in stolen.items():
                values[actions.PLAY_SHINY[rival.seat, take]] = value + rival.may_block * (blocked - value)
        return values

    def _after_stealing_face_down(self, hand: Hand, rival: Rival) -> float:
        cards = {card: count for card, count in rival.face_down.items() if count > 0}
        stolen = [count * self._after_stealing(hand, card, seen=False) for card, count in cards.items()]
        return sum(stolen) / (sum(cards.values()) or 1)

    def _after_stealing(self, hand: Hand, card: Card, seen: bool) -> float:
        """The value of the turn if we steal this card from a stash.

        An unseen card was one more than we knew of, and a seen one leaves one fewer.
        """
        value, part = self._forecast.value(self._yield.draws), PART[card]
        denied = value.of(part, hand[part], theirs=-seen) - value.of(part, hand[part], theirs=1 - seen)
        return self._best_plan(changed(hand, card, 1))[0] + denied / len(self._forecast.rivals)
