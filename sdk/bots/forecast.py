"""The value that a turn will end on, for any hand and any yield of its tokens."""

from functools import cached_property
from typing import NamedTuple

from engine.cards import CARDS, MMM_PIE, STASHABLE, Card, Pile
from sdk.authoring.decision import Decision
from sdk.bots.plans import Yield
from sdk.bots.rivals import Rival, draw_odds, rivals_of
from sdk.bots.value import HAND_SIZE, Value, table_inputs

Hand = tuple[int, ...]
"""How many of each card, in the cards' order."""

PART = {card: part for part, card in enumerate(CARDS)}
NOTHING = Yield(0, 0, 0, 0, 0)
ENDGAME = 9
"""With no more cards than this in the deck, it matters just how many a turn leaves."""

_MOST_SLOTS = 6
_USUAL_DRAWS = 2
_MASK_RISK = 0.15
"""What it costs that the opponents may match a mask's card."""


def changed(hand: Hand, card: Card, by: int) -> Hand:
    at = PART[card]
    return (*hand[:at], hand[at] + by, *hand[at + 1 :])


class Ending(NamedTuple):
    value: float
    stash: Pile


class Forecast:
    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._deck = decision.state.deck
        self._odds = draw_odds(decision)
        self.rivals = rivals_of(decision, self._odds)
        self.hand = tuple([decision.state.hand.get(card, 0) for card in CARDS])
        self._table = table_inputs(decision, self.rivals)
        self._values: dict[int, Value] = {}
        self._prospects: dict[tuple[Hand, Value], _Prospects] = {}
        self._endings: dict[tuple[Hand, Yield], Ending] = {}

    def value(self, draws: int = 0) -> Value:
        left = max(0, self._deck - draws) if self._deck <= ENDGAME else self._deck - _USUAL_DRAWS
        if left not in self._values:
            self._values[left] = Value(self._decision, self._table, left)
        return self._values[left]

    def ending(self, hand: Hand, outcome: Yield = NOTHING) -> Ending:
        """How the turn ends if we stash as well as we can."""
        if (ending := self._endings.get((hand, outcome))) is None:
            draws, slots, steals, masks, pies = outcome
            kept = changed(hand, MMM_PIE, -pies) if pies else hand
            steals *= self.victim is not None
            value, stash = self._prospects_of(kept, draws).ending(min(draws, self._deck) + steals, slots)
            value += steals * self._steal_over_draw - masks * _MASK_RISK
            ending = self._endings[hand, outcome] = Ending(value, stash)
        return ending

    @cached_property
    def any_card(self) -> float:
        """What one more card is worth to us, and so, we take it, to an opponent."""
        prospects = self._prospects_of(self.hand, 0)
        return max(0.1, prospects.ending(1, 0).value - prospects.ending(0, 0).value)

    @cached_property
    def victim(self) -> Rival | None:
        """Whom to steal from, if it pays."""
        best = max([rival for rival in self.rivals if rival.hand_size], key=self._steal, default=None)
        return best if best and self._steal(best) > 0 else None

    def blocked(self) -> float:
        """What it costs to be blocked, over what the opponent pays for blocking."""
        return 0.7 * self.any_card / len(self.rivals)

    def _steal(self, rival: Rival) -> float:
        blocks = rival.may_block
        return (1 - blocks) * self.any_card * (1 + 1 / len(self.rivals)) - blocks * self.blocked()

    @cached_property
    def _steal_over_draw(self) -> float:
        return self._steal(self.victim) - self.any_card if self.victim else 0.0

    def _prospects_of(self, hand: Hand, draws: int) -> "_Prospects":
        key = hand, self.value(draws)
        if key not in self._prospects:
            self._prospects[key] = _Prospects(*key, list(self._odds.values()))
        return self._prospects[key]


class _Prospects:
    """What can be made of one hand."""

    def __init__(self, hand: Hand, value: Value, odds: list[float]) -> None:
        self._hand, self._value, self._odds, self._size = hand, value, odds, sum(hand)
        self._kept = [value.of(part, held) for part, held in enumerate(hand)]
        self._endings: dict[tuple[int, int], Ending] = {}

    def ending(self, draws: int, slots: int) -> Ending:
        if (ending := self._endings.get((draws, slots))) is None:
            size, of = self._size + draws, self._value.of
            stashes = self._stashes[: slots + 1] if slots else [Ending(0.0, ())]
            gain, stash = max([(gain + of(HAND_SIZE, size - len(stash)), stash) for gain, stash in stashes])
            if draws:
                gain += draws * self._drawn[0] + self._better_stashes(draws, slots, size - len(stash))
            ending = self._endings[draws, slots] = Ending(sum(self._kept) + gain, stash)
        return ending

    @cached_property
    def _stashes(self) -> list[Ending]:
        """For each number of cards, the best ones to stash and what that gains."""
        best: list[tuple[float, Pile]] = [(0.0, ())]
        for part, (card, held) in enumerate(zip(CARDS, self._hand, strict=True)):
            without = best[:]
            for copies in range(1, min(held, _MOST_SLOTS) + 1 if card in STASHABLE else 0):
                gain = self._value.of(part, held - copies, copies) - self._kept[part]
                for count, (other, stash) in enumerate(without[: _MOST_SLOTS + 1 - copies], start=copies):
                    if count == len(best):
                        best.append((gain + other, stash + (card,) * copies))
                    elif gain + other > best[count][0]:
                        best[count] = gain + other, stash + (card,) * copies
        return [Ending(*way) for way in best]

    @cached_property
    def _drawn(self) -> tuple[float, list[tuple[float, float]]]:
        """What a drawn card adds if kept, on average; and each one's chance, and what stashing it adds."""
        kept, stashed = 0.0, []
        for part, (card, held, chance) in enumerate(zip(CARDS, self._hand, self._odds, strict=True)):
            if chance:
                in_hand = self._value.of(part, held + 1)
                kept += chance * (in_hand - self._kept[part])
                if card in STASHABLE:
                    stashed.append((chance, self._value.of(part, held, 1) - in_hand))
        return kept, stashed

    def _better_stashes(self, draws: int, slots: int, size: int) -> float:
        """Each drawn card may make better use of a slot than the hand does, the worst used slot first."""
        empty = self._value.of(HAND_SIZE, size + 1) - self._value.of(HAND_SIZE, size)
        gain = 0.0
        for slot in range(slots, max(0, slots - draws), -1):
            stashes = self._stashes
            to_beat = (
                max(empty, stashes[slot].value - stashes[slot - 1].value) if slot < len(stashes) else empty
            )
            gain += sum([chance * (worth - to_beat) for chance, worth in self._drawn[1] if worth > to_beat])
        return gain
