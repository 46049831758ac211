"""The value function of `search`: the lead that a seat can expect at the end, as its own turn ends.

It is a sum of small neural networks, one for each card and one for the size of the hand. Being a sum, it
lets a search change one card without looking at the others again. scripts/fit-search makes the weights.
"""

import json
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import add, mul
from pathlib import Path

from engine.cards import CARDS, Card
from engine.rules import STANDARD, Rules
from sdk.authoring.decision import Decision
from sdk.bots.rivals import Rival

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
HAND_SIZE = len(CARDS)
"""The parts of the sum are numbered: the cards in their order, and then this one."""

Inputs = tuple[float, ...]

_USEFUL_DISCARDS = (Card.SHINY, Card.MMM_PIE)

_weights_file = WEIGHTS_FILE


def clock_inputs(deck: int, players: int) -> Inputs:
    deck = min(deck, 46)
    return deck / 20, min(deck, 16) / 8, min(deck, 8) / 4, min(deck, 4) / 2, deck <= 1, deck == 0, players - 2


def own_inputs(stashed: int, held: int, to_beat: int) -> Inputs:
    ahead = max(-4, min(stashed - to_beat, 6))
    stashed, held = min(stashed, 13), min(held, 12)
    return stashed / 2, stashed == 0, ahead / 2, ahead > 0, ahead > 1, held / 2, min(held, 2), held > 0


def table_inputs(decision: Decision, rivals: list[Rival]) -> list[tuple[int, Inputs]]:
    """For each part: the stashed copies that we know we must beat, and what else our turn won't change."""
    state, unseen = decision.state, decision.unseen
    hands = sum([rival.hand_size for rival in rivals]) / len(rivals)
    hidden = sum([rival.face_down_size for rival in rivals]) / len(rivals)
    shared = (min(hands, 10) / 4, min(hidden, 16) / 6)
    parts: list[tuple[int, Inputs]] = []
    for card in CARDS:
        stashes = sorted(
            [(r.stash.get(card, 0) + r.guessed[card], r.stash.get(card, 0), r.hand[card]) for r in rivals]
        )
        expected, certain, in_hand = stashes[-1]
        runner_up = stashes[-2][0] if len(stashes) > 1 else 0
        counts = (expected - certain, in_hand, runner_up, unseen.get(card, 0) / 4)
        parts.append((certain, (*[min(count, 5) for count in counts], *shared)))
    fishable = [card in state.discard for card in _USEFUL_DISCARDS]
    blocks = sum([rival.may_block for rival in rivals]) / len(rivals)
    return [*parts, (0, (*fishable, blocks, 0, *shared))]


@dataclass(frozen=True)
class _Network:
    """One hidden layer. Its weights for each group of inputs have a row for each unit."""

    bias: list[float]
    clock: list[list[float]]
    own: list[list[float]]
    table: list[list[float]]
    points: list[float]
    """The output for the lead that this card itself will give."""
    side_effects: list[float]
    """The output for what it will do for the other cards."""


class Value:
    """The value of a seat's cards, against the table as it is, if its turn ends with `deck` cards left."""

    def __init__(self, decision: Decision, table: list[tuple[int, Inputs]], deck: int) -> None:
        stash, game = decision.known[decision.seat].stash, decision.game
        stashed = [*[stash.get(card, 0) for card in CARDS], 0]
        self._parts = [
            _part(part, scale, deck, game.players, stashed[part], *table[part])
            for part, scale in enumerate(_scales(game.rules))
        ]

    def of(self, part: int, held: int, stashed: int = 0, theirs: int = 0) -> float:
        """One part of the sum: with `held` in the hand, and so many more in our stash and the leader's."""
        return self._parts[part][held, stashed, theirs]


class _Part(dict[tuple[int, int, int], float]):
    """One network's outputs at one table, each worked out when it is first asked for."""

    def __init__(
        self, part: int, scale: float, deck: int, players: int, ours: int, to_beat: int, table: Inputs
    ) -> None:
        self._part, self._deck, self._ours, self._to_beat = part, deck, ours, to_beat
        self._context = list(map(add, _clock(part, deck, players), _times(_networks()[part].table, table)))
        self._outputs = _outputs(part, scale, is_over=deck == 0)

    def __missing__(self, key: tuple[int, int, int]) -> float:
        held, stashed, theirs = key
        own = _own(self._part, self._ours + stashed, held if self._deck else 0, self._to_beat + theirs)
        units = zip(map(add, self._context, own), self._outputs, strict=True)
        value = self[key] = sum([unit * weight for unit, weight in units if unit > 0])
        return value


# The decisions of one turn mostly see the same table, and so share their sums.
_part = lru_cache(maxsize=512)(_Part)


@cache
def _networks() -> list[_Network]:
    return [_Network(**weights) for weights in json.loads(_weights_file.read_bytes())]


def _times(rows: list[list[float]], inputs: Inputs) -> list[float]:
    return [sum(map(mul, row, inputs)) for row in rows]


@lru_cache(maxsize=2048)
def _clock(part: int, deck: int, players: int) -> list[float]:
    network = _networks()[part]
    return list(map(add, network.bias, _times(network.clock, clock_inputs(deck, players))))


@lru_cache(maxsize=4096)
def _own(part: int, stashed: int, held: int, to_beat: int) -> list[float]:
    return _times(_networks()[part].own, own_inputs(stashed, held, to_beat))


@lru_cache(maxsize=256)
def _outputs(part: int, scale: float, is_over: bool) -> list[float]:
    network = _networks()[part]
    outputs = zip(network.points, network.side_effects, strict=True)
    return [scale * own + (0 if is_over else other) for own, other in outputs]


@lru_cache(maxsize=64)
def _scales(rules: Rules) -> list[float]:
    """The weights were fitted on the standard rules, so a card's own points are scaled to these."""
    prizes, standard = rules.deck, STANDARD.deck
    return [*[max(prizes[c].points, default=1) / max(standard[c].points, default=1) for c in CARDS], 0]


def use_weights(file: Path) -> None:
    """From now on, in this process."""
    global _weights_file
    _weights_file = file
    for cached in (_networks, _part, _clock, _own, _outputs):
        cached.cache_clear()
