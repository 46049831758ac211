"""What a seat can be sure of about the cards that it can't see now, from what it saw earlier."""

from dataclasses import dataclass

from engine.cards import STASHABLE, Card
from engine.hidden_moves import (
    OPEN,
    HiddenMove,
    face_down_of,
    hand_of,
    hidden_moves,
    is_stash,
    other_pile_of,
    out_of_sight,
    owner_of,
    sizes_before,
)
from engine.view import View

Counts = dict[Card, int]


@dataclass(frozen=True, slots=True)
class Known:
    """The cards that a seat certainly has, as card maps. It may have more."""

    hand: Counts
    stash: Counts
    """Face up and face down together."""
    hand_or_stash: Counts
    """Further cards that it was seen to get, and has either kept or stashed face down."""


@dataclass(frozen=True, slots=True)
class Knowledge:
    seats: tuple[Known, ...]
    unseen: Counts
    """The cards that may still be in the deck."""


def knowledge_of(view: View) -> Knowledge:
    return KnowledgeKeeper().update(view)


class KnowledgeKeeper:
    """Keeps one seat's knowledge as a game goes on, so that each event is followed only once."""

    def __init__(self) -> None:
        self._tracker: _Tracker | None = None
        self._followed = 0

    def update(self, view: View) -> Knowledge:
        """Give the knowledge in this view, whose events must begin with those of the last one."""
        moves = hidden_moves(view, self._followed)
        tracker = self._tracker = self._tracker or _Tracker(sizes_before(view, moves))
        for move in moves:
            tracker.follow(move)
        self._followed = len(view.events)
        seats = [
            Known(dict(view.hand), _plus(view.face_down, player.face_up), {})
            if seat == view.seat
            else tracker.known(seat, player.face_up)
            for seat, player in enumerate(view.players)
        ]
        return Knowledge(tuple(seats), _minus(out_of_sight(view), tracker.seen))


class _Tracker:
    """Lower bounds on each card: for each hidden pile, for each seat's two piles, and for all of them."""

    def __init__(self, sizes: list[int]) -> None:
        self.sizes = sizes
        self.piles: list[Counts] = [{} for _ in sizes]
        self.owned: list[Counts] = [{} for _ in sizes[::2]]
        self.seen: Counts = {}

    def known(self, seat: int, face_up: Counts) -> Known:
        hand, face_down = self.piles[hand_of(seat)], self.piles[face_down_of(seat)]
        either = _minus(self.owned[seat], _plus(hand, face_down))
        return Known(hand.copy(), _plus(face_down, face_up), either)

    def follow(self, move: HiddenMove) -> None:
        _, source, target, cards, card = move
        if card is None and source != OPEN:
            self._move_unseen(source, target, cards)
        elif card is not None and source != OPEN:
            self._reveal(source, card)
        elif card is not None:
            for counts in (self.piles[target], self.owned[owner_of(target)], self.seen):
                counts[card] = counts.get(card, 0) + 1
        if target != OPEN:
            self.sizes[target] += cards
        if source != OPEN:
            self.sizes[source] -= cards
            self._infer_piles(owner_of(source))

    def _reveal(self, source: int, card: Card) -> None:
        """Follow a hidden card into the open. It may be the very one that we knew of."""
        if card in self.seen:
            _set(self.piles[source], card, self.piles[source].get(card, 0) - 1)
            self._lower_owned(source, card)
            _set(self.seen, card, max(self.seen[card] - 1, sum(own.get(card, 0) for own in self.owned)))

    def _move_unseen(self, source: int, target: int, cards: int) -> None:
        """Follow unseen cards between hidden piles. Known copies that can't all have stayed have moved."""
        pile, staying = self.piles[source], self.sizes[source] - cards
        movable = {card: count for card, count in pile.items() if card in STASHABLE or not is_stash(target)}
        staying -= sum(pile.values()) - sum(movable.values())
        moved = {card: count - staying for card, count in movable.items() if count > staying}
        for card, count in movable.items():
            _set(pile, card, count - cards)
        self.piles[target] = _plus(self.piles[target], moved)
        if owner_of(source) != owner_of(target):
            self.owned[owner_of(target)] = _plus(self.owned[owner_of(target)], moved)
            for card in list(self.owned[owner_of(source)]):
                self._lower_owned(source, card)

    def _lower_owned(self, source: int, card: Card) -> None:
        owned, placed = self.owned[owner_of(source)], self.piles[source].get(card, 0)
        placed += self.piles[other_pile_of(source)].get(card, 0)
        _set(owned, card, max(owned.get(card, 0) - 1, placed))

    def _infer_piles(self, seat: int) -> None:
        """Deduce where a seat's known cards are: what one of its piles has no room for is in the other."""
        for card, count in self.owned[seat].items():
            for pile in (hand_of(seat), face_down_of(seat)):
                other = self.piles[other_pile_of(pile)]
                room = self.sizes[other_pile_of(pile)] - sum(other.values()) + other.get(card, 0)
                if count - room > self.piles[pile].get(card, 0):
                    self.piles[pile][card] = count - room


def _set(counts: Counts, card: Card, count: int) -> None:
    if count > 0:
        counts[card] = count
    else:
        counts.pop(card, None)


def _plus(counts: Counts, more: Counts) -> Counts:
    total = counts.copy()
    for card, count in more.items():
        total[card] = total.get(card, 0) + count
    return total


def _minus(counts: Counts, fewer: Counts) -> Counts:
    return {card: left for card, count in counts.items() if (left := count - fewer.get(card, 0)) > 0}
