"""What a seat is sure of, as engine/knowledge.py has it, and the observation of sdk/learning/encoding.py."""

import numpy as np

from sdk.learning.compiled import state as s
from sdk.learning.compiled.compiling import compiled
from sdk.learning.compiled.packed_piles import packed, write_packed
from sdk.learning.compiled.state import Array, Record

KNOWLEDGE = np.dtype(
    [
        ("seen", np.int8, s.CARDS),
        ("owned", np.int8, (s.SEATS, s.CARDS)),
        ("piles", np.int8, (s.SEATS, 2, s.CARDS)),
        ("sizes", np.int16, (s.SEATS, 2)),
    ],
    align=True,
)
"""One seat's lower bounds on each card: in all hidden piles, in a seat's two, and in each of those."""

# Where the parts of an observation begin.
_SEAT, _ACTIVE, _KIND, _PHASE, _LAST_ROLL, _HELD, _TAKEN, _DOUBLED = 0, 4, 8, 14, 18, 24, 30, 36
_BONUS, _BONUS_EARNED, _THIEF, _SOURCE, _CARD_AT_STAKE, _MATCHED, _DECK = 42, 43, 44, 48, 51, 59, 60
_HAND, _FACE_DOWN, _DISCARD, _UNSEEN, _FIRST_SEAT = 61, 69, 77, 85, 93
# And within each seat's part.
_FACE_UP, _KNOWN_STASH, _KNOWN_HAND, _KNOWN_EITHER, _SEAT_WIDTH = 3, 11, 19, 27, 35
WIDTH = _FIRST_SEAT + s.SEATS * _SEAT_WIDTH


@compiled
def follow(known: Record, watcher: int, game: Record) -> None:
    """Bring the watcher's knowledge up to date with the latest step's events."""
    for at in range(game.event_count):
        type, seat, detail = game.events[at, 0], s.whole(game.events[at, 1]), s.whole(game.events[at, 2])
        if type == s.DEALT:
            _forget(known)
        elif type == s.STOLE:
            if game.source != s.FACE_UP and watcher != seat and watcher != game.victim:
                _move_unseen(known, game.victim, game.source, seat, s.HAND, 1)
            elif watcher != seat:
                _gain(known, seat, detail)
            elif game.source != s.FACE_UP:
                _reveal(known, game.victim, game.source, detail)
        elif seat == watcher:
            continue
        elif type == s.DREW:
            known.sizes[seat, s.HAND] += detail
        elif type == s.REVEALED or type == s.FETCHED:
            _gain(known, seat, detail)
        elif type == s.PLAYED or type == s.MATCHED:
            _reveal(known, seat, s.HAND, detail)
        elif type == s.STASHED:
            _move_unseen(known, seat, s.HAND, seat, s.FACE_DOWN, detail)


@compiled
def write_observation(game: Record, known: Record, row: Array) -> None:
    """Write what the seat to act knows."""
    me = game.seat
    for place in range(_DECK):
        row[place] = 0
    row[_SEAT + me] = row[_ACTIVE + game.active] = row[_KIND + game.kind] = 1
    row[_PHASE + game.phase] = row[_LAST_ROLL + game.last_roll] = 1
    for token in range(s.TOKENS):
        row[_HELD + token] = game.held[token]
        row[_TAKEN + token] = game.taken[token]
        row[_DOUBLED + token] = game.doubled[token]
    row[_BONUS], row[_BONUS_EARNED] = game.bonus, game.bonus_earned
    row[_MATCHED], row[_DECK] = game.matched, game.deck_size
    if game.kind == s.ASK_BLOCK:
        row[_THIEF + game.thief] = row[_SOURCE + game.source] = 1
    if game.card_at_stake != s.NONE:
        row[_CARD_AT_STAKE + game.card_at_stake] = 1
    own_hand, own_down = packed(game.piles[s.HAND, me]), packed(game.piles[s.FACE_DOWN, me])
    unseen = packed(game.all_cards) - own_hand - own_down - packed(game.discard) - packed(known.seen)
    for seat in range(s.SEATS):  # An empty seat has no cards, so its part is all 0.
        start, up = _FIRST_SEAT + seat * _SEAT_WIDTH, packed(game.piles[s.FACE_UP, seat])
        hand, down = packed(known.piles[seat, s.HAND]), packed(known.piles[seat, s.FACE_DOWN])
        row[start] = seat < game.players
        row[start + 1], row[start + 2] = game.sizes[s.HAND, seat], game.sizes[s.FACE_DOWN, seat]
        write_packed(row, start + _FACE_UP, up)
        write_packed(row, start + _KNOWN_STASH, up + (own_down if seat == me else down))
        write_packed(row, start + _KNOWN_HAND, own_hand if seat == me else hand)
        write_packed(row, start + _KNOWN_EITHER, packed(known.owned[seat]) - hand - down)
        unseen -= up
    write_packed(row, _HAND, own_hand)
    write_packed(row, _FACE_DOWN, own_down)
    write_packed(row, _DISCARD, packed(game.discard))
    write_packed(row, _UNSEEN, unseen)


@compiled
def _forget(known: Record) -> None:
    for seat in range(s.SEATS):
        known.sizes[seat, s.HAND] = known.sizes[seat, s.FACE_DOWN] = 0
        for card in range(s.CARDS):
            known.seen[card] = known.owned[seat, card] = 0
            known.piles[seat, s.HAND, card] = known.piles[seat, s.FACE_DOWN, card] = 0


@compiled
def _gain(known: Record, seat: int, card: int) -> None:
    known.piles[seat, s.HAND, card] += 1
    known.owned[seat, card] += 1
    known.seen[card] += 1
    known.sizes[seat, s.HAND] += 1


@compiled
def _reveal(known: Record, seat: int, pile: int, card: int) -> None:
    """Follow a hidden card into the open. It may be the very one that we knew of."""
    if known.seen[card]:
        known.piles[seat, pile, card] = max(known.piles[seat, pile, card] - 1, 0)
        _lower_owned(known, seat, card)
        owned = 0
        for each in range(s.SEATS):
            owned += known.owned[each, card]
        known.seen[card] = max(known.seen[card] - 1, owned)
    known.sizes[seat, pile] -= 1
    _infer_piles(known, seat)


@compiled
def _move_unseen(known: Record, seat: int, pile: int, to_seat: int, to_pile: int, count: int) -> None:
    """Follow unseen cards between hidden piles. Known copies that can't all have stayed have moved."""
    source, movable = known.piles[seat, pile], s.STASHABLE_CARDS if to_pile == s.FACE_DOWN else s.CARDS
    staying = known.sizes[seat, pile] - count
    for card in range(movable, s.CARDS):
        staying -= source[card]
    for card in range(movable):
        moved = max(source[card] - staying, 0)
        source[card] = max(source[card] - count, 0)
        known.piles[to_seat, to_pile, card] += moved
        if seat != to_seat:
            known.owned[to_seat, card] += moved
            _lower_owned(known, seat, card)
    known.sizes[seat, pile] -= count
    known.sizes[to_seat, to_pile] += count
    _infer_piles(known, seat)


@compiled
def _lower_owned(known: Record, seat: int, card: int) -> None:
    placed = known.piles[seat, s.HAND, card] + known.piles[seat, s.FACE_DOWN, card]
    known.owned[seat, card] = max(known.owned[seat, card] - 1, placed)


@compiled
def _infer_piles(known: Record, seat: int) -> None:
    """Deduce where a seat's known cards are: what one of its piles has no room for is in the other."""
    hand, down = known.piles[seat, s.HAND], known.piles[seat, s.FACE_DOWN]
    room_in_hand, room_down = s.whole(known.sizes[seat, s.HAND]), s.whole(known.sizes[seat, s.FACE_DOWN])
    for card in range(s.CARDS):
        room_in_hand -= hand[card]
        room_down -= down[card]
    for card in range(s.CARDS):
        unplaced = known.owned[seat, card] - hand[card] - down[card]
        hand[card] += max(unplaced - room_down, 0)
        down[card] += max(unplaced - room_in_hand, 0)
