"""`Batch`: many games at once, as arrays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine import Rules
from engine.rules import STANDARD
from sdk.learning.extras import needing


class Batch:
    """Plays `count` games at once, in compiled code. A game that ends is dealt anew.

    A seed fixes each game's chance, whatever the number of `threads`. `threads=None` uses every core.
    Each step writes `observations`, `masks` and `seats` in place, so copy what you want to keep.
    """

    def __init__(
        self,
        count: int,
        players: int = 2,
        seed: int | None = None,
        rules: Rules = STANDARD,
        *,
        threads: int | None = 1,
    ) -> None:
        with needing("learning"):  # Only now, so that `from sdk.learning import *` needs no extra.
            from sdk.learning.compiled.games import CompiledGames
            from sdk.learning.options import check_batch, thread_count
        check_batch(count, players, seed, rules)
        self._games = CompiledGames(count, players, seed, rules, observes=True, threads=thread_count(threads))

    @property
    def observations(self) -> NDArray[np.float32]:
        """For each game, the `observation` of the seat that is to act."""
        return self._games.observations

    @property
    def masks(self) -> NDArray[np.bool_]:
        """For each game, its `action_mask`: which of ACTIONS are legal."""
        return self._games.masks

    @property
    def seats(self) -> NDArray[np.int64]:
        """For each game, the seat that is to act."""
        return self._games.seats

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Play one action in each game, given by its number, and return `(outcomes, ended)`.

        `outcomes[game, seat]` is from 1 to -1 where the game has just ended, and 0 elsewhere.
        If any action is illegal, this raises IllegalAction and no game changes.
        """
        endings = self._games.step(self._games.every, actions)
        return endings.outcomes, endings.ended

    def random_actions(self) -> NDArray[np.int64]:
        """Pick a legal action for each game, each as likely as the next."""
        actions: NDArray[np.int64] = self._games.random_actions(self._games.every)
        return actions
