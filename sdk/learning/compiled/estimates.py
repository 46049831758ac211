"""What `champion` makes of the hidden cards, as sdk/bots/judging/tracking.py and situation.py have it."""

import numpy as np

from sdk.bots.judging import situation as at
from sdk.bots.judging.tracking import FETCHED_WEIGHT
from sdk.learning.compiled import state as s
from sdk.learning.compiled.compiling import compiled
from sdk.learning.compiled.state import Array, Record

ESTIMATE = np.dtype(
    [
        ("seen", np.float64, (2, s.CARDS)),
        ("passed_up", np.float64, s.CARDS),
        ("sizes", np.int64, 2),
        ("fetched", np.int64),
    ]
)
"""One seat's `TrackedSeat` for another. `seen` and `sizes` are for the hand and the face-down stash."""

# Where the parts of a situation begin. Compiled code can't read a slice that is a constant.
_HAND, _STASH, _DISCARD, _UNSEEN = at.HAND.start, at.STASH.start, at.DISCARD.start, at.UNSEEN.start
_HELD, _TAKEN, _DOUBLED, _LAST_TOKEN = at.HELD.start, at.TAKEN.start, at.DOUBLED.start, at.LAST_TOKEN.start
_PHASE, _CARD_AT_STAKE, _THREAT = at.PHASE.start, at.CARD_AT_STAKE.start, at.THREAT.start
_FACE_UP, _PASSED_UP = at.FACE_UP.start, at.PASSED_UP.start
_SEEN_IN_HAND, _SEEN_FACE_DOWN = at.SEEN_IN_HAND.start, at.SEEN_FACE_DOWN.start


@compiled
def follow(estimates: Array, watcher: int, game: Record) -> None:
    """Bring the watcher's estimates, by seat, up to date with the latest step's events."""
    for place in range(game.event_count):
        type, seat, detail = game.events[place, 0], game.events[place, 1], s.whole(game.events[place, 2])
        for other in range(game.players):
            if other == watcher:
                continue
            estimate = estimates[other]
            if type == s.DEALT:
                _forget(estimate)
            elif other == seat:
                if type != s.STOLE:
                    _follow_actor(estimate, type, detail)
            elif type == s.STOPPED_ROLLING:
                estimate.passed_up[s.YUM_YUM] = (1 + estimate.passed_up[s.YUM_YUM]) / 2
            elif type == s.REVEALED:
                estimate.passed_up[detail] = 1
        if type == s.STOLE:
            _follow_steal(estimates[seat], estimates[game.victim], watcher, game, detail)


@compiled
def write_situation(game: Record, estimates: Array, row: Array) -> None:
    """Write the situation of the seat to act into a row of zeros."""
    me = game.seat
    for card in range(s.CARDS):
        hand, discard = game.piles[s.HAND, me, card], game.discard[card]
        stash = game.piles[s.FACE_DOWN, me, card] + game.piles[s.FACE_UP, me, card]
        row[_HAND + card], row[_STASH + card], row[_DISCARD + card] = hand, stash, discard
        row[_UNSEEN + card] = game.all_cards[card] - hand - stash - discard
    for token in range(s.TOKENS):
        row[_HELD + token] = game.held[token]
        row[_TAKEN + token] = game.taken[token]
        row[_DOUBLED + token] = game.doubled[token]
    row[at.OWN_FACE_DOWN], row[at.DECK] = game.sizes[s.FACE_DOWN, me], game.deck_size
    row[_LAST_TOKEN + game.last_roll], row[_PHASE + game.phase] = game.phase == s.ROLLING, 1
    row[at.BONUS], row[at.BONUS_EARNED], row[at.MATCHED] = game.bonus, game.bonus_earned, game.matched
    if game.card_at_stake != s.NONE:
        row[_CARD_AT_STAKE + game.card_at_stake] = 1
    if game.kind == s.ASK_BLOCK:
        row[_THREAT + game.source] = 1
    for steps in range(game.players - 1):
        seat = (me + 1 + steps) % game.players
        estimate, rival = estimates[seat], row[at.OWN_WIDTH + steps * at.RIVAL_WIDTH :]
        rival[at.ACTIVE] = seat == game.active
        rival[at.INVOLVED] = (game.kind == s.ASK_BLOCK) & (seat == game.thief)
        rival[at.HAND_SIZE], rival[at.FACE_DOWN_SIZE] = (
            game.sizes[s.HAND, seat],
            game.sizes[s.FACE_DOWN, seat],
        )
        for card in range(s.CARDS):
            up = rival[_FACE_UP + card] = game.piles[s.FACE_UP, seat, card]
            in_hand = rival[_SEEN_IN_HAND + card] = estimate.seen[s.HAND, card]
            down = rival[_SEEN_FACE_DOWN + card] = estimate.seen[s.FACE_DOWN, card]
            rival[_PASSED_UP + card] = estimate.passed_up[card]
            row[_UNSEEN + card] = max(row[_UNSEEN + card] - up - in_hand - down, 0.0)


@compiled
def _forget(estimate: Record) -> None:
    estimate.sizes[s.HAND], estimate.sizes[s.FACE_DOWN], estimate.fetched = 0, 0, s.NONE
    for card in range(s.CARDS):
        estimate.seen[s.HAND, card] = estimate.seen[s.FACE_DOWN, card] = estimate.passed_up[card] = 0


@compiled
def _follow_actor(actor: Record, type: int, detail: int) -> None:
    if type == s.BEGAN_TURN:
        actor.fetched = s.NONE
    elif type == s.DREW:
        _gain(actor, detail)
    elif type == s.WENT_BUST:
        actor.passed_up[s.NANNERS] = actor.passed_up[s.BLAMMO] = 1
    elif type == s.REVEALED or type == s.FETCHED:
        _gain(actor, 1)
        actor.seen[s.HAND, detail] += 1
        if type == s.FETCHED:
            actor.fetched = detail
    elif type == s.PLAYED or type == s.MATCHED:
        _lose(actor, s.HAND, detail)
    elif type == s.STASHED:
        weights = actor.sizes[s.HAND] + (FETCHED_WEIGHT - 1) * (actor.fetched != s.NONE)
        for card in range(s.STASHABLE_CARDS):
            share = min(1.0, detail * (FETCHED_WEIGHT if card == actor.fetched else 1) / weights)
            actor.seen[s.FACE_DOWN, card] += _take(actor, s.HAND, card, share * actor.seen[s.HAND, card])
        actor.sizes[s.HAND] -= detail
        actor.sizes[s.FACE_DOWN] += detail
        actor.fetched = s.NONE
        _fit(actor, s.HAND)


@compiled
def _follow_steal(thief: Record, victim: Record, watcher: int, game: Record, card: int) -> None:
    pile = game.source
    victim.passed_up[s.DOGGO] = victim.passed_up[s.KITTEH] = 1
    if watcher != game.thief:
        _gain(thief, 1)
    if pile != s.FACE_UP and watcher != game.thief and watcher != game.victim:
        for each in range(s.CARDS):
            thief.seen[s.HAND, each] += _take(
                victim, pile, each, victim.seen[pile, each] / victim.sizes[pile]
            )
        victim.sizes[pile] -= 1
        return
    if watcher != game.thief:
        thief.seen[s.HAND, card] += 1
        if pile != s.HAND:
            thief.fetched = card
    elif pile != s.FACE_UP:
        _lose(victim, pile, card)


@compiled
def _gain(estimate: Record, count: int) -> None:
    share = estimate.sizes[s.HAND] / (estimate.sizes[s.HAND] + count)
    for card in range(s.CARDS):
        estimate.passed_up[card] *= share
    estimate.sizes[s.HAND] += count


@compiled
def _take(estimate: Record, pile: int, card: int, most: float) -> float:
    taken: float = min(most, estimate.seen[pile, card])
    estimate.seen[pile, card] -= taken
    return taken


@compiled
def _lose(estimate: Record, pile: int, card: int) -> None:
    _take(estimate, 1 - pile, card, 1 - _take(estimate, pile, card, 1.0))
    estimate.sizes[pile] -= 1
    _fit(estimate, pile)


@compiled
def _fit(estimate: Record, pile: int) -> None:
    """Move to the other pile what this one has no room for."""
    total, size = 0.0, estimate.sizes[pile]
    for card in range(s.CARDS):
        total += estimate.seen[pile, card]
    if total > size:
        for card in range(s.CARDS):
            excess = _take(estimate, pile, card, estimate.seen[pile, card] * (1 - size / total))
            if card < s.STASHABLE_CARDS:
                estimate.seen[1 - pile, card] += excess
