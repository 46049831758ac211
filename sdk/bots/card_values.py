"""What cards and tokens are worth to `counting`, in points of lead over the table."""

from functools import cached_property, lru_cache
from math import exp, factorial

from engine.actions import RECYCLE
from engine.cards import (
    BANDIT_MASK,
    BLAMMO,
    DRAW_OR_STASH,
    DRAW_TWO,
    STASH_TWO,
    STASHABLE,
    STEAL,
    Card,
    Pile,
    Token,
)
from sdk.authoring.decision import Decision
from sdk.bots.plans import Tokens
from sdk.bots.rivals import draw_odds, rivals_of

_PLAYED = {
    Card.SHINY: 1.2, Card.YUM_YUM: 1.0, Card.FEESH: 1.3, Card.MMM_PIE: 2.0,
    Card.NANNERS: 1.3, Card.BLAMMO: 1.4, Card.DOGGO: 2.1, Card.KITTEH: 2.1,
}  # fmt: skip
"""The value of having a card to play, early in the game."""
_DRAWING_A_CARD = 2.1
"""The value of a draw. It is more than most cards are worth, since no opponent will get that card."""
_EACH_FURTHER_COPY = 0.9
_DRAWS = {DRAW_TWO: 2.0, BANDIT_MASK: 0.9, STEAL: 1.1}
"""What each of these tokens is worth, in cards drawn."""
_STASHING_A_DRAWN_CARD = 0.3
_STASHED_LATER = 0.3
_OUR_SHARE_STASHED = 0.59
_THEIR_SHARE_STASHED = 0.75
_CARDS_TO_PLAY_OUT_A_HAND = 5
_MOST_STASHED_IN_A_TURN = 6


class CardValues:
    def __init__(self, decision: Decision) -> None:
        self._state = state = decision.state
        self._odds = draw_odds(decision)
        self._stash = decision.known[decision.seat].stash
        self._rules = state.rules.deck
        self._cards_to_come = state.deck / len(state.players)
        self._game_left = min(1.0, max(0, self._cards_to_come - 1) / _CARDS_TO_PLAY_OUT_A_HAND)
        self._leads: dict[tuple[Card, int], float] = {}
        self.rivals = {rival.seat: rival for rival in rivals_of(decision, self._odds)}
        self.draw = _DRAWING_A_CARD * (0.3 + 0.7 * self._game_left) if state.deck else 0.0

    def lead(self, card: Card, copies: int = 1) -> float:
        """What stashing so many copies adds to the lead that we expect at the end."""
        if card is BLAMMO or card not in STASHABLE:
            return copies * (card is BLAMMO)
        return self._final_lead(card, copies) - self._final_lead(card, 0)

    def to_play(self, card: Card) -> float:
        spares = max(0, self._state.hand.get(card, 0) - 1)
        return _PLAYED[card] * self._game_left * _EACH_FURTHER_COPY**spares

    def cost(self, card: Card) -> float:
        """The cost of playing a card now, which can then be neither played nor stashed later."""
        return max(self.to_play(card), _STASHED_LATER * self.lead(card))

    def stashing(self, cards: Pile) -> float:
        leads = [self.lead(card, cards.count(card)) for card in dict.fromkeys(cards)]
        return sum(leads) - sum(map(self.to_play, cards))

    @cached_property
    def worth_stashing(self) -> list[tuple[float, Card]]:
        """The cards in the hand that gain by being stashed, with their gains, the best first."""
        gains = [
            (self.lead(card, copy + 1) - self.lead(card, copy) - self.to_play(card), card)
            for card, count in self._state.hand.items()
            for copy in range(min(count, _MOST_STASHED_IN_A_TURN))
        ]
        return sorted([(gain, card) for gain, card in gains if gain > 0], reverse=True)

    def stopping(self, tokens: Tokens) -> float:
        """The value of stopping with these tokens."""
        swaps = [swap for swap in RECYCLE if swap not in tokens] if Token.RECYCLE in tokens else []
        return max([self.resolving((*tokens, swap)) for swap in swaps] or [self.resolving(tokens)])

    def resolving(self, tokens: Tokens) -> float:
        draws = sum([_DRAWS.get(token, 0) for token in tokens])
        gains = [gain for gain, _ in self.worth_stashing] + [_STASHING_A_DRAWN_CARD] * int(draws)
        gains.sort(reverse=True)
        slots = 2 * tokens.count(STASH_TWO)
        either = max([self.draw, *gains[slots : slots + 1]]) if DRAW_OR_STASH in tokens else 0
        return draws * self.draw + sum(gains[:slots]) + either

    def _final_lead(self, card: Card, copies: int) -> float:
        if (card, copies) not in self._leads:
            drawn = self._cards_to_come * self._odds[card]
            race = []
            for rival in self.rivals.values():
                to_come = _THEIR_SHARE_STASHED * (drawn + rival.hand[card] * self._game_left)
                # Tenths are fine enough, and let decisions share their sums.
                race.append((rival.stash.get(card, 0), round(rival.guessed[card] + to_come, 1)))
            count, more = self._stash.get(card, 0) + copies, round(_OUR_SHARE_STASHED * drawn, 1)
            self._leads[card, copies] = expected_lead(count, more, tuple(race), self._rules[card].points)
        return self._leads[card, copies]


# What one more stashed card is worth, given how the opponents' stashes may end.

Race = tuple[tuple[int, float], ...]
"""For each opponent: the copies of a card that it has for certain, and how many more it may end with."""


@lru_cache(maxsize=1024)
def expected_lead(count: int, more: float, race: Race, points: tuple[int, ...]) -> float:
    """What a card adds to our lead, with `count` stashed and about `more` to come."""
    return sum([chance * _lead(count + extra, race, points) for extra, chance in enumerate(_poisson(more))])


@lru_cache(maxsize=1024)
def _lead(count: int, race: Race, points: tuple[int, ...]) -> float:
    if not count:
        return 0.0
    beaten_by = [1.0] + [0.0] * len(race)
    alone = 1.0
    for certain, more in race:
        chances = _poisson(more)
        below, above = sum(chances[: max(0, count - certain)]), sum(chances[max(0, count - certain + 1) :])
        alone *= below
        beaten_by = [
            same * (1 - above) + fewer * above
            for same, fewer in zip(beaten_by, [0, *beaten_by], strict=False)
        ]
    tied = beaten_by[0] - alone
    won = sum([chance * prize for chance, prize in zip(beaten_by, points, strict=False)]) - tied
    denied = alone * (points[0] - points[1]) + tied
    return won + denied / len(race)


@lru_cache(maxsize=1024)
def _poisson(mean: float) -> tuple[float, ...]:
    return tuple(exp(-mean) * mean**count / factorial(count) for count in range(int(2 * mean) + 4))
