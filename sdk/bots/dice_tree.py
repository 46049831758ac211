"""Expectimax over all the rolls that are left in a turn."""

from functools import cache

from engine import Action, Card, View, actions
from engine.cards import BLAMMO, FEESH, MMM_PIE, NANNERS, TOKENS, YUM_YUM
from engine.rules import BONUS_TURN_TOKENS
from sdk.bots.forecast import PART, Forecast, Hand, changed
from sdk.bots.plans import Tokens, Yield, plans_for

_FACES = len(TOKENS)
_BIT = {token: 1 << at for at, token in enumerate(TOKENS)}
_BUST = Yield(1, 0, 0, 0, 0)
_BONUS_TURN_VALUE = 2.5
_MOST_REROLLS = 2
_YUM_YUM_FROM = 3
"""The tokens at which we expect an opponent with a `yum_yum` to play it."""


class DiceTree:
    """Values each way to go on rolling. A node is the tokens held, as bits, and the cards spent so far."""

    def __init__(self, state: View, forecast: Forecast) -> None:
        self._state, self._forecast = state, forecast
        self._held = sum([_BIT[token] for token in state.tokens])
        self._limit = BONUS_TURN_TOKENS if state.bonus else _FACES
        self._rerolls = self._payments(BLAMMO)[:_MOST_REROLLS]
        self._saves = self._payments(NANNERS)[:1]
        if self._saves == [FEESH]:  # One feesh can't fetch both.
            self._rerolls = [card for card in self._rerolls if card is BLAMMO]
        self._forced = min(1.0, sum([rival.may_hold(YUM_YUM) for rival in forecast.rivals]))
        self._hands = [
            [_without(forecast.hand, self._rerolls[:rerolls] + self._saves[:saves]) for saves in (0, 1)]
            for rerolls in range(len(self._rerolls) + 1)
        ]
        self._best_plans: dict[int, tuple[float, Yield]] = {}
        self._rolls: dict[tuple[int, int, int], float] = {}
        self._stops: dict[tuple[int, int, int], float] = {}

    def after_safe_roll(self) -> dict[Action, float]:
        ways = {actions.STOP: self._stop(self._held, 0, 0), actions.ROLL: self._roll(self._held, 0, 0)}
        if BLAMMO in self._state.hand:
            ways[actions.PLAY[BLAMMO]] = self._roll(self._held - _BIT[self._state.tokens[-1]], 1, 0)
        return ways

    def after_bust(self) -> dict[Action, float]:
        ways = {actions.BUST: self._forecast.ending(self._forecast.hand, _BUST).value}
        if self._saves:
            ways[_play(NANNERS, self._saves[0])] = self._stop(self._held, 0, 1)
        if self._rerolls:
            ways[_play(BLAMMO, self._rerolls[0])] = self._roll(self._held, 1, 0)
        return ways

    def _payments(self, card: Card) -> list[Card]:
        """The cards that pay for playing this one: itself, then a `feesh` that fetches it."""
        hand = self._state.hand
        return [card] * hand.get(card, 0) + [FEESH] * (FEESH in hand and card in self._state.discard)

    def _roll(self, held: int, rerolls: int, saves: int) -> float:
        if (value := self._rolls.get((held, rerolls, saves))) is not None:
            return value
        can_reroll, count = rerolls < len(self._rerolls), held.bit_count()
        bust = self._forecast.ending(self._hands[rerolls][saves], _BUST).value
        again = self._roll(held, rerolls + 1, saves) if can_reroll else bust
        saved = self._stop(held, rerolls, 1) if count and saves < len(self._saves) else bust
        total = count * max(bust, again, saved)
        for bit in _BIT.values():
            if held & bit:
                continue
            if count + 1 == self._limit:
                total += self._resolve(held | bit, rerolls, saves)
            else:
                total += max(
                    self._stop(held | bit, rerolls, saves), self._roll(held | bit, rerolls, saves), again
                )
        value = self._rolls[held, rerolls, saves] = total / _FACES
        return value

    def _stop(self, held: int, rerolls: int, saves: int) -> float:
        if (value := self._stops.get((held, rerolls, saves))) is None:
            value = self._resolve(held, rerolls, saves)
            if held.bit_count() >= _YUM_YUM_FROM:
                yum_yum_spent = self._forecast.any_card / len(self._forecast.rivals)
                forced = self._roll(held, rerolls, saves) + yum_yum_spent
                value += self._forced * min(0.0, forced - value)
            self._stops[held, rerolls, saves] = value
        return value

    def _resolve(self, held: int, rerolls: int, saves: int) -> float:
        """The value of resolving these tokens. Their plan is chosen once, whatever was spent on them."""
        forecast = self._forecast
        if held not in self._best_plans:
            tokens, pies = _tokens(held), min(1, forecast.hand[PART[MMM_PIE]])
            outcomes = plans_for(tokens, tokens, (), pies)
            self._best_plans[held] = max(
                [(forecast.ending(forecast.hand, way).value, way) for way in outcomes]
            )
        value, outcome = self._best_plans[held]
        if rerolls or saves:
            value = forecast.ending(self._hands[rerolls][saves], outcome).value
        has_bonus = (
            held.bit_count() == _FACES and self._state.rules.bonus_turn and self._state.deck > outcome.draws
        )
        return value + _BONUS_TURN_VALUE * has_bonus


@cache
def _tokens(held: int) -> Tokens:
    return tuple(token for token, bit in _BIT.items() if held & bit)


def _without(hand: Hand, cards: list[Card]) -> Hand:
    for card in cards:
        hand = changed(hand, card, -1)
    return hand


def _play(card: Card, payment: Card) -> Action:
    return actions.PLAY[card] if payment is card else actions.PLAY_FEESH[card]
