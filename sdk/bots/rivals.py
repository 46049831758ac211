"""Estimates of the opponents' hidden cards, from the cards that have been seen."""

from dataclasses import dataclass

from engine.cards import CARDS, DOGGO, KITTEH, STASHABLE, Card
from sdk.authoring.decision import Decision

Odds = dict[Card, float]


@dataclass(frozen=True, slots=True)
class Rival:
    seat: int
    hand_size: int
    face_down_size: int
    stash: dict[Card, int]
    """What is certain to be in its stash."""
    guessed: Odds
    """How many more of each card are expected there."""
    face_down: Odds
    """How many of each card are expected face down, certain or not."""
    hand: Odds
    """How many of each card are expected in its hand."""

    def may_hold(self, *cards: Card) -> float:
        """Roughly the chance that one of these cards is in its hand."""
        expected = sum([self.hand[card] for card in cards])
        if expected >= 1 or not self.hand_size:
            return min(expected, 1.0)
        return 1 - (1 - expected / self.hand_size) ** self.hand_size

    @property
    def may_block(self) -> float:
        return self.may_hold(DOGGO, KITTEH)


def draw_odds(decision: Decision) -> Odds:
    """The chance of each card being the next one drawn."""
    unseen = decision.unseen
    total = sum(unseen.values()) or 1
    return {card: unseen.get(card, 0) / total for card in CARDS}


def rivals_of(decision: Decision, odds: Odds) -> list[Rival]:
    seats = range(len(decision.state.players))
    return [_rival(decision, seat, odds) for seat in seats if seat != decision.seat]


def _rival(decision: Decision, seat: int, odds: Odds) -> Rival:
    player, known = decision.state.players[seat], decision.known[seat]
    in_stash = player.face_down + sum(player.face_up.values()) - sum(known.stash.values())
    in_hand = player.hand - sum(known.hand.values())
    blanks = in_stash + in_hand - sum(known.hand_or_stash.values())
    # Of the cards that we can't place, only some can be stashed; the rest are all in the hand.
    loose = {card: known.hand_or_stash.get(card, 0) + blanks * chance for card, chance in odds.items()}
    stashable = sum([count for card, count in loose.items() if card in STASHABLE])
    share = min(1.0, in_stash / stashable) if stashable > 0 else 0.0
    guessed = {card: count * share if card in STASHABLE else 0.0 for card, count in loose.items()}
    face_down = {
        card: count + known.stash.get(card, 0) - player.face_up.get(card, 0)
        for card, count in guessed.items()
    }
    hand = {card: known.hand.get(card, 0) + count - guessed[card] for card, count in loose.items()}
    return Rival(seat, player.hand, player.face_down, known.stash, guessed, face_down, hand)
