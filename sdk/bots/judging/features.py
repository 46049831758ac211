"""The network's inputs: an afterstate's numbers on a common scale, and how each race for a majority stands.

Every array has a column for each afterstate. The opponents' arrays have a first axis for the opponent.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Rules
from engine.cards import BLAMMO, CARDS, RANKED, STASHABLE
from sdk.bots.judging import situation as at
from sdk.bots.judging.situation import Floats

_RANKED, _STASHABLE, _BLAMMO = slice(len(RANKED)), slice(len(STASHABLE)), CARDS.index(BLAMMO)
_DECK_STEPS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 46], np.float32)[:, None]
_COUNT_STEPS = np.arange(5, dtype=np.float32)[:, None]
_TINY = 1e-3
_LARGEST = 4
"""No input goes beyond this, however unusual the rules."""


def features(after: Floats, rules: Rules) -> Floats:
    rivals = after[at.OWN_WIDTH :].reshape(-1, at.RIVAL_WIDTH, after.shape[1])
    odds = after[at.UNSEEN] / (after[at.UNSEEN].sum(0) + _TINY)
    parts = [*_own_cards(after), odds * 4, *_turn(after, rivals), *_table(after, rivals, odds, rules)]
    inputs: Floats = np.concatenate([part.reshape(-1, after.shape[1]) for part in parts], dtype=np.float32)
    return np.clip(inputs, -_LARGEST, _LARGEST, out=inputs)


def _own_cards(after: Floats) -> list[NDArray[Any]]:
    hand, stash, discard = after[at.HAND], after[at.STASH], after[at.DISCARD]
    return [
        hand / 2,
        np.minimum(hand, 1),
        hand[_STASHABLE] >= 2,
        hand.sum(0) / 5,
        np.clip(hand[_STASHABLE].sum(0) - _COUNT_STEPS[:4], 0, 1),
        stash[_STASHABLE] / 3,
        np.minimum(stash[_RANKED], 1),
        after[at.OWN_FACE_DOWN] / 8,
        discard[_STASHABLE] / 4,
        np.minimum(discard, 1),
    ]


def _turn(after: Floats, rivals: Floats) -> list[Floats]:
    """Describe the turn under way. An opponent's tokens have inputs of their own: they are bad news."""
    held, theirs = after[at.HELD], rivals[:, at.ACTIVE].sum(0)
    ours, tokens = 1 - theirs, np.clip(held.sum(0) - _COUNT_STEPS, 0, 1)
    return [
        np.clip((after[at.DECK] - _DECK_STEPS[:-1]) / np.diff(_DECK_STEPS, axis=0), 0, 1),
        np.broadcast_to(np.array([[len(rivals) > 1], [len(rivals) > 2]], np.float32), (2, after.shape[1])),
        theirs,
        rivals[-1, at.ACTIVE],
        held * ours,
        held * theirs,
        tokens * ours,
        tokens[1:] * theirs,
        after[at.TAKEN] * held[-1].clip(0, 1),  # Only a `recycle` cares what was taken.
        after[at.DOUBLED] * np.minimum(held, 1),
        after[at.LAST_TOKEN],
        after[at.PHASE] * ours,
        after[at.PHASE][at.PHASES.index("about_to_roll")] * theirs,
        after[at.PHASE][at.PHASES.index("resolve")] * theirs,
        after[at.BONUS],
        after[at.BONUS_EARNED] * (ours - theirs),
        after[at.THREAT.start : at.STEALING.stop],
    ]


def _table(after: Floats, rivals: Floats, odds: Floats, rules: Rules) -> list[Floats]:
    """Describe the opponents' likely cards, and the races against them."""
    hand_size, face_down_size = rivals[:, at.HAND_SIZE], rivals[:, at.FACE_DOWN_SIZE]
    seen_in_hand, seen_down = rivals[:, at.SEEN_IN_HAND], rivals[:, at.SEEN_FACE_DOWN][:, _STASHABLE]
    unseen_in_hand = np.maximum(hand_size - seen_in_hand.sum(1), 0)[:, None] * odds
    stash_odds = odds[_STASHABLE] / (odds[_STASHABLE].sum(0) + _TINY)
    unseen_down = np.maximum(face_down_size - seen_down.sum(1), 0)[:, None] * stash_odds
    stashes = rivals[:, at.FACE_UP][:, _STASHABLE] + seen_down + unseen_down
    hands = seen_in_hand + unseen_in_hand
    playable = seen_in_hand + unseen_in_hand * (1 - rivals[:, at.PASSED_UP])

    # Draws without replacement vary less, the fewer cards are left elsewhere.
    elsewhere = np.maximum(1 - unseen_down / (after[at.UNSEEN][_STASHABLE] + _TINY), 0)
    variance = (unseen_down * (1 - stash_odds) * elsewhere + np.minimum(seen_down, 1) / 8)[:, _RANKED]
    to_come = (after[at.DECK] + after[at.DRAWING] + after[at.MASKING]) * odds[_RANKED]
    races, scores = _races(after, stashes, hands[:, _RANKED], variance, to_come, rules)

    # The opponent who matters most just now: the other party to a steal, or whose turn it is, or all alike.
    weights = rivals[:, at.INVOLVED] + rivals[:, at.ACTIVE] / 100 + 1e-4
    weights /= weights.sum(0)
    return [
        *races,
        scores.min(0) / 8,
        np.tanh(scores.min(0) / 3),
        scores.mean(0) / 8,
        (scores * weights).sum(0) / 8,
        to_come / 4,
        stashes.max(0) / 3,
        hands.mean(0),
        np.minimum((playable * weights[:, None]).sum(0), 1.5),
        (hand_size * weights).sum(0) / 5,
        np.minimum((hand_size * weights).sum(0), 1),
        hand_size.mean(0) / 5,
        (face_down_size * weights).sum(0) / 8,
    ]


def _races(
    after: Floats, stashes: Floats, hands: Floats, variance: Floats, to_come: Floats, rules: Rules
) -> tuple[list[Floats], Floats]:
    """Return the inputs for the five races, and the likely lead in points over each opponent just now."""
    first, second = _prizes(rules)
    stash, hand, theirs = after[at.STASH][_RANKED], after[at.HAND][_RANKED], stashes[:, _RANKED]
    lead, blur = stash - theirs, np.sqrt(variance + 0.08)

    def edge(lead: Floats) -> Floats:
        """From -1 to 1: the chance of being ahead, less the chance of being behind."""
        chances: Floats = (np.tanh((lead - 0.5) / blur) + np.tanh((lead + 0.5) / blur)) / 2
        return chances

    now, with_one_more = edge(lead), edge(lead + 1)
    in_the_end = np.tanh((lead + (hand - hands) / 2) / np.sqrt(variance + (to_come + hands + hand) / 3 + 0.2))
    points = (first - second) * now + second * (np.minimum(stash, 1) - np.tanh(1.2 * theirs))
    scores = points.sum(1) + after[at.STASH][_BLAMMO] - stashes[:, _BLAMMO]
    stakes = (first - second) / 4
    gain = (with_one_more - now).mean(0) * stakes
    races = [
        lead.min(0) / 3,
        now.min(0) * stakes,
        points.mean(0) / 4,
        gain,
        gain * np.minimum(hand, 1),
        edge(lead + np.minimum(hand, 3)).min(0) * stakes,
        in_the_end.min(0) * stakes,
        (in_the_end * stakes).sum(1).mean(0) / 2,
    ]
    return races, scores


@lru_cache(maxsize=16)
def _prizes(rules: Rules) -> Floats:
    """The points for first place and for second, each as a column with a row for each ranked card."""
    return np.array([rules.deck[card].points[:2] for card in RANKED], np.float32).T[:, :, None]
