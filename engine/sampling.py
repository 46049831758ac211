"""Samples a whole position that agrees with all that one seat knows.

The seat's history is played again over blank cards. A blank gets its name when it is shown, and the moves
that the seat couldn't see are guessed. When a later event contradicts a guess, one guess is made anew.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from engine.actions import ASK_BLOCK, ASK_MASK, ASK_YUM_YUM, Kind
from engine.cards import CARDS, DOGGO, KITTEH, STASHABLE, YUM_YUM, Card, Pile, added, card_map
from engine.chance import Chance
from engine.events import Event
from engine.hidden_moves import (
    OPEN,
    HiddenMove,
    face_down_of,
    hand_of,
    hidden_moves,
    is_stash,
    out_of_sight,
    sizes_before,
)
from engine.legal import legal_actions
from engine.position import STOPPED, Mask, Position, Steal
from engine.scoring import Result, rank, score
from engine.view import View

_MOST_TRIES = 20_000
_KEEP_WORSE_CHANCE = 0.1
"""How often a guess is kept though it fails sooner: some contradictions take two changes to mend."""
_TRIES_AT_THE_SCORES = 150
_IMPOSSIBLE = "No game leads to this view: its cards, sizes and events contradict one another."

Holder = tuple[int, Card]
Guesses = dict[tuple[int, int], tuple[Card | None, bool]]
"""By move and by card within it: the name of the card moved, and whether it had ever been stashed."""


@dataclass(slots=True, eq=False)
class _Slot:
    """One hidden card."""

    card: Card | None = None
    was_stashed: bool = False


def sample_position(view: View, rng: Random) -> Position:
    """Draw a position that agrees with the view. Raises ValueError if no game could have led to it."""
    evidence = _Evidence(view, rng)
    attempt = _Attempt(evidence, {})
    for _ in range(_MOST_TRIES):
        if attempt.is_consistent:
            return attempt.position()
        retry = _Attempt(evidence, attempt.guesses_but_one())
        if retry.reached >= attempt.reached or rng.random() < _KEEP_WORSE_CHANCE:
            attempt = retry
    raise ValueError(_IMPOSSIBLE)


class _Evidence:
    """What the seat saw, which every attempt must agree with."""

    def __init__(self, view: View, rng: Random) -> None:
        self.view, self.rng = view, rng
        self.moves = hidden_moves(view)
        self.sizes = sizes_before(view, self.moves)
        self.names = out_of_sight(view)
        """How many blanks may get each name."""
        hidden = sum(
            [other.hand + other.face_down for seat, other in enumerate(view.players) if seat != view.seat]
        )
        if min(*self.names.values(), *self.sizes) < 0 or sum(self.names.values()) != view.deck + hidden:
            raise ValueError(_IMPOSSIBLE)
        self.scores = view.events[-1].scores if view.events else None
        self.holders = self._holders() if view.kind is None and self.scores is None else []
        """One of these seats holds its card, or the game would not be waiting where it is."""
        for move in self.moves:
            if move.card:
                self.names[move.card] += 1 if move.target == OPEN else -1
        if min(self.names.values()) < 0:
            raise ValueError(_IMPOSSIBLE)

    def _holders(self) -> list[Holder]:
        view = self.view
        if isinstance(view.pending, Steal):
            holders = [(view.pending.victim, DOGGO), (view.pending.victim, KITTEH)]
        elif isinstance(view.pending, Mask):
            holders = [(seat, view.pending.card) for seat in self._yet_to_match(view.pending)]
        elif view.phase is STOPPED:
            holders = [(seat, YUM_YUM) for seat in self._opponents()]
        elif self._has_choice(()):
            holders = []
        else:
            holders = [(view.active, card) for card in CARDS if self._has_choice((card,))]
        face_down = sum([other.face_down for other in view.players]) - view.players[view.seat].face_down
        can_be_spared = sum([self.names[card] for card in STASHABLE]) > face_down
        return [
            (seat, card)
            for seat, card in holders
            if seat != view.seat and view.players[seat].hand and self.names[card]
            if can_be_spared or card not in STASHABLE
        ]

    def _opponents(self) -> list[int]:
        players = len(self.view.players)
        return [(self.view.active + step) % players for step in range(1, players)]

    def _yet_to_match(self, mask: Mask) -> list[int]:
        seats, events = self._opponents(), self.view.events
        return seats[seats.index(events[-1].seat or 0) + 1 if mask.matched and events else mask.matched :]

    def _has_choice(self, hand: Pile) -> bool:
        """Whether the active player is asked, with this hand. Of the others' piles only the sizes matter."""
        view = self.view
        hands: list[Pile] = [(DOGGO,) * other.hand for other in view.players]
        hands[view.active] = hand
        face_down: list[Pile] = [(YUM_YUM,) * other.face_down for other in view.players]
        return len(legal_actions(_position(view, Chance(""), (), hands, face_down, []))) > 1


class _Attempt:
    """One try at filling in the hidden cards: it follows the history as far as its first contradiction."""

    def __init__(self, evidence: _Evidence, guesses: Guesses) -> None:
        self._evidence, self._rng, self._guesses = evidence, evidence.rng, guesses
        self._names = evidence.names.copy()
        self._piles = [
            [_Slot(None, is_stash(pile)) for _ in range(size)] for pile, size in enumerate(evidence.sizes)
        ]
        self._blanks = [slot for pile in self._piles for slot in pile]
        self._moved: dict[int, list[_Slot]] = {}
        self._free: list[tuple[int, int]] = []
        """The guesses that could have been otherwise."""
        self._asked = evidence.view.active if evidence.view.kind is None else evidence.view.seat
        self._deck: list[_Slot] = []
        self.reached = 0
        self.is_consistent = (
            self._follow_moves()
            and self._deal_to_a_holder()
            and self._name_the_rest()
            and self._match_the_scores()
        )

    def guesses_but_one(self) -> Guesses:
        """Return the guesses with one dropped: most often a late one that touches the contradiction."""
        moves, guesses = self._evidence.moves, self._guesses.copy()
        if self._free:
            failed = moves[self.reached] if self.reached < len(moves) else None
            suspects = [key for key in self._free if failed and self._touches(key, failed)]
            keys = suspects if suspects and self._rng.random() < 0.8 else self._free
            del guesses[keys[-1 - int(len(keys) * self._rng.random() ** 2)]]
        return guesses

    def position(self) -> Position:
        view = self._evidence.view
        hands, face_down = self._cards(hand_of, view.hand), self._cards(face_down_of, view.face_down)
        chance = Chance(str(self._rng.getrandbits(128)))
        position = _position(view, chance, _names(self._deck), hands, face_down, self._events())
        if kind := _reaction(view):
            position.seat, position.kind = self._asked, kind
        if scores := self._evidence.scores:
            position.result = Result(scores, rank(scores))
        return position

    def _touches(self, key: tuple[int, int], failed: HiddenMove) -> bool:
        move = self._evidence.moves[key[0]]
        return failed.source in (move.source, move.target) or self._guesses[key][0] == failed.card

    def _follow_moves(self) -> bool:
        for move in self._evidence.moves:
            for nth in range(move.cards):
                if (slot := self._take(move, nth)) is None:
                    return False
                if move.card is None:
                    self._moved.setdefault(move.event, []).append(slot)
                if move.target != OPEN:
                    slot.was_stashed |= is_stash(move.target)
                    self._piles[move.target].append(slot)
            self.reached += 1
        return True

    def _take(self, move: HiddenMove, nth: int) -> _Slot | None:
        if move.source == OPEN:
            self._blanks.append(_Slot(move.card))
            return self._blanks[-1]
        pile = self._piles[move.source]
        slot = self._show(pile, move.card) if move.card else self._guess(pile, move, (self.reached, nth))
        if slot:
            pile.remove(slot)
        return slot

    def _show(self, pile: list[_Slot], card: Card) -> _Slot | None:
        """Find this card in the pile, or else give its name to a blank.

        Naming as few blanks as we can, and the least free ones, never makes a later event impossible.
        """
        for slot in pile:
            if slot.card == card:
                return slot
        blanks = [slot for slot in pile if slot.card is None and (card in STASHABLE or not slot.was_stashed)]
        if not blanks or self._names[card] <= 0:
            return None
        slot = max(blanks, key=lambda blank: blank.was_stashed)
        slot.card = card
        self._names[card] -= 1
        return slot

    def _guess(self, pile: list[_Slot], move: HiddenMove, key: tuple[int, int]) -> _Slot | None:
        if is_stash(move.target):
            pile = [slot for slot in pile if slot.card is None or slot.card in STASHABLE]
        if not pile:
            return None
        kinds = {(slot.card, slot.was_stashed): slot for slot in pile}
        slot = kinds[guess] if (guess := self._guesses.get(key)) in kinds else self._rng.choice(pile)
        self._guesses[key] = slot.card, slot.was_stashed
        if len(kinds) > 1:
            self._free.append(key)
        return slot

    def _deal_to_a_holder(self) -> bool:
        holders = self._evidence.holders
        for seat, card in self._rng.sample(holders, len(holders)):
            if self._show(self._piles[hand_of(seat)], card):
                self._asked = seat
                return True
        return not holders

    def _name_the_rest(self) -> bool:
        self._blanks = [slot for slot in self._blanks if slot.card is None]
        self._deck = [_Slot() for _ in range(self._evidence.view.deck)]
        stashed = [slot for slot in self._blanks if slot.was_stashed]
        others = [slot for slot in self._blanks if not slot.was_stashed] + self._deck
        stashable = [card for card in CARDS if card in STASHABLE for _ in range(self._names[card])]
        if len(stashable) < len(stashed):
            return False
        self._rng.shuffle(stashable)
        rest = stashable[len(stashed) :] + [DOGGO] * self._names[DOGGO] + [KITTEH] * self._names[KITTEH]
        self._rng.shuffle(rest)
        for slot, card in zip(stashed + others, stashable[: len(stashed)] + rest, strict=True):
            slot.card = card
        return True

    def _match_the_scores(self) -> bool:
        """Swap the names of blanks until a finished game has its real scores, which are public."""
        if self._evidence.scores is None:
            return True
        error = self._score_error(self._evidence.scores)
        for _ in range(_TRIES_AT_THE_SCORES if len(self._blanks) > 1 else 0):
            if not error:
                break
            one, other = self._rng.sample(self._blanks, 2)
            if (one.was_stashed or other.was_stashed) and {one.card, other.card} <= STASHABLE:
                one.card, other.card = other.card, one.card
                if (after := self._score_error(self._evidence.scores)) <= error:
                    error = after
                else:
                    one.card, other.card = other.card, one.card
        return not error

    def _score_error(self, scores: tuple[int, ...]) -> int:
        view = self._evidence.view
        piles = zip(self._cards(face_down_of, view.face_down), view.players, strict=True)
        stashes = [card_map(added(down, _pile(player.face_up))) for down, player in piles]
        return sum([abs(got - due) for got, due in zip(score(stashes, view.rules), scores, strict=True)])

    def _cards(self, pile_of: Callable[[int], int], own: dict[Card, int]) -> list[Pile]:
        view = self._evidence.view
        piles = [tuple(sorted(_names(self._piles[pile_of(seat)]))) for seat in range(len(view.players))]
        piles[view.seat] = _pile(own)
        return piles

    def _events(self) -> list[Event]:
        """The history with its gaps filled, so that every seat's view of the sample has one."""
        events = self._evidence.view.events[:]
        for at, slots in self._moved.items():
            event, cards = events[at], _names(slots)
            if event.type == "steal":
                events[at] = replace(event, card=cards[0])
            else:
                events[at] = replace(event, cards=tuple(sorted(cards)) if event.type == "stash" else cards)
        return events


def _names(slots: list[_Slot]) -> tuple[Card, ...]:
    return tuple([slot.card for slot in slots if slot.card])


def _pile(cards: dict[Card, int]) -> Pile:
    return tuple(sorted(Counter(cards).elements()))


def _reaction(view: View) -> Kind | None:
    if view.pending:
        return ASK_BLOCK if isinstance(view.pending, Steal) else ASK_MASK
    return ASK_YUM_YUM if view.phase is STOPPED else None


def _position(
    view: View, chance: Chance, deck: Pile, hands: list[Pile], face_down: list[Pile], events: list[Event]
) -> Position:
    face_up = [_pile(player.face_up) for player in view.players]
    position = Position(
        view.rules, chance, deck, hands, face_down, face_up, events, _pile(view.discard),
        view.turn, view.active, view.phase, view.bonus, view.bonus_earned, view.last_roll,
        view.tokens, view.taken, view.doubled,
    )  # fmt: skip
    if view.phase is not STOPPED:
        position.ask_active(view.phase)
    position.pending = view.pending
    return position
