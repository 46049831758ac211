"""The arrays of many games, and the calls of the compiled code on them."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine import IllegalAction, Rules
from engine.cards import RANKED
from sdk.bots.judging import situation
from sdk.bots.judging.afterstates import move_number
from sdk.learning.compiled import kernels
from sdk.learning.compiled.estimates import ESTIMATE
from sdk.learning.compiled.knowledge import KNOWLEDGE, WIDTH
from sdk.learning.compiled.state import ACTION_COUNT, GAME, NONE, Array
from sdk.learning.encoding import ACTIONS

_STREAM = np.dtype([("random", np.uint64)])
_LEAST_GAMES_A_THREAD = 512
"""Handing over fewer costs more than playing them."""


class Endings(NamedTuple):
    """A row for each game that was stepped. Unless it `ended`, the scores and outcomes by seat are 0."""

    scores: Array
    outcomes: Array
    ended: Array


class CompiledGames:
    """Games at tables of one size. `rows` is always an array of distinct games' numbers, such as `every`.

    With `observes`, it keeps `observations` and `masks`. With `estimates`, it can give `situations`.
    """

    def __init__(
        self,
        count: int,
        players: int,
        seed: int | None,
        rules: Rules,
        *,
        observes: bool = False,
        estimates: bool = False,
        threads: int = 1,
    ) -> None:
        self.players, self.rules, self.every = players, rules, np.arange(count, dtype=np.int64)
        self.records = np.zeros(count, GAME)
        self.records["players"], self.records["has_bonus_turns"] = players, rules.bonus_turn
        self.records["all_cards"] = [rule.count for rule in rules.deck.values()]
        self.records["prizes"] = [rules.deck[card].points for card in RANKED]
        # Each game has a stream for its chance and another for random actions, whatever the other games do.
        self._streams = np.zeros(count, _STREAM)
        states = np.random.SeedSequence(seed).generate_state(2 * count, np.uint64)
        self.records["random"], self._streams["random"] = states[::2], states[1::2]
        self.seats = np.zeros(count, np.int64)
        self.observations = np.zeros((count * observes, WIDTH), np.float32)
        self.masks = np.zeros((count * observes, ACTION_COUNT), np.bool_)
        self._known = np.zeros((count * observes, players), KNOWLEDGE)
        self._estimated = np.zeros((count * estimates, players, players), ESTIMATE)
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads - 1) if threads > 1 else None
        self.deal()

    def deal(self) -> None:
        """Deal every game anew."""
        self.records["is_over"] = True
        self._advance(self.every, np.zeros_like(self.every))

    def step(self, rows: Array, given: object) -> Endings:
        """Play an action in each of these games. If any is illegal, raise IllegalAction and play none."""
        actions = np.asarray(given)
        if actions.shape != rows.shape or actions.dtype.kind not in "iu":
            raise IllegalAction(
                f"Give one whole number for each of the {len(rows):,} games: its action's place in ACTIONS."
                f" These actions have the shape {actions.shape} and the type {actions.dtype}."
            )
        actions = actions.astype(np.int64)
        if (place := kernels.first_illegal(rows, actions, self.records)) != NONE:
            game, number = self.records[rows[place]], actions[place]
            name = f" ({ACTIONS[number]})" if 0 <= number < ACTION_COUNT else ""
            legal = ", ".join(f"{each} ({ACTIONS[each]})" for each in game["legal"][: game["legal_count"]])
            raise IllegalAction(f"Action {number}{name} is not legal in game {rows[place]}. Legal: {legal}.")
        return self._advance(rows, actions)

    def random_actions(self, rows: Array) -> Array:
        actions = np.empty_like(rows)
        kernels.pick_at_random(rows, actions, self.records, self._streams)
        return actions

    def situations(self, rows: Array) -> Array:
        """Give `champion`'s situation of the seat to act in each of these games."""
        situations = np.zeros((len(rows), situation.width(self.players)), np.float32)
        kernels.situate(rows, situations, self.records, self._estimated)
        return situations

    def choices(self, rows: Array) -> tuple[Array, Array, Array]:
        """List these games' legal actions: each one's place in `rows`, its number, and its move's."""
        counts = self.records["legal_count"][rows]
        places, columns = np.nonzero(np.arange(counts.max()) < counts[:, None])
        actions = self.records["legal"][rows[places], columns]
        return places, actions, _move_numbers(self.players)[self.seats[rows[places]], actions]

    def _advance(self, rows: Array, actions: Array) -> Endings:
        by_seat = (len(rows), self.players)
        endings = Endings(
            np.zeros(by_seat, np.int64), np.zeros(by_seat, np.float32), np.zeros(len(rows), bool)
        )
        shares = min(self._threads, len(rows) // _LEAST_GAMES_A_THREAD)
        if self._pool is None or shares < 2:
            self._advance_share(rows, actions, *endings)
            return endings
        bounds = pairwise(len(rows) * share // shares for share in range(shares + 1))
        own, *others = [[array[start:end] for array in (rows, actions, *endings)] for start, end in bounds]
        running = [self._pool.submit(self._advance_share, *share) for share in others]
        self._advance_share(*own)
        for each in running:
            each.result()
        return endings

    def _advance_share(
        self, rows: Array, actions: Array, scores: Array, outcomes: Array, ended: Array
    ) -> None:
        kernels.advance(rows, actions, scores, outcomes, ended, self.records, self.seats)
        if len(self._known):
            kernels.observe(rows, self.records, self._known, self.observations, self.masks)
        if len(self._estimated):
            kernels.estimate(rows, self.records, self._estimated)


@cache
def _move_numbers(players: int) -> Array:
    return np.array([[move_number(action, seat, players) for action in ACTIONS] for seat in range(players)])
