"""Many games of one learner against an opponent, as a Gymnasium vector environment."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from engine import IllegalAction, Rules
from sdk.bots.judging.evaluation import best_choices
from sdk.learning.compiled.games import CompiledGames, Endings
from sdk.learning.compiled.state import Array
from sdk.learning.encoding import ACTIONS, OBSERVATION_SIZE
from sdk.learning.options import check_batch, is_policy, thread_count

Policy = Callable[[NDArray[np.float32], NDArray[np.bool_]], ArrayLike]
"""Gives an action's number for each row of observations and masks."""


class LearnerVectorEnv(VectorEnv[Any, Any, Any]):
    def __init__(
        self, count: int, opponent: str | Policy, players: int, rules: Rules, threads: int | None
    ) -> None:
        check_batch(count, players, None, rules)
        if opponent not in ("random", "champion") and not is_policy(opponent):
            raise ValueError(
                "The opponent must be 'random', 'champion' or a function of observations and masks,"
                f" not {opponent!r:.80}. gym_env takes any bot."
            )
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.num_envs = count
        self.single_observation_space = spaces.Box(0, len(rules.cards), (OBSERVATION_SIZE,), np.float32)
        self.single_action_space = spaces.Discrete(len(ACTIONS))
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._opponent, self._players, self._rules = opponent, players, rules
        self._threads = thread_count(threads)
        self._dealt: CompiledGames | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._dealt = CompiledGames(
            self.num_envs,
            self._players,
            int(self.np_random.integers(2**63)),
            self._rules,
            observes=True,
            estimates=self._opponent == "champion",
            threads=self._threads,
        )
        self._seats = self._games.every % self._players
        """The learner's. It moves one seat to the left after each game."""
        self._let_opponents_move(self._games.every, np.zeros(self.num_envs, bool), _no_results(self.num_envs))
        return self._games.observations.copy(), {}

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        every, ended, results = self._games.every, np.zeros(self.num_envs, bool), _no_results(self.num_envs)
        self._note_endings(every, self._games.step(every, actions), ended, results)
        self._let_opponents_move(every, ended, results)
        rewards, info = results.pop("outcome"), dict[str, Any]()
        if ended.any():
            last = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(ended):
                last[row] = np.zeros(OBSERVATION_SIZE, np.float32)
            # Gymnasium's way: beside each key is one that says which games have it.
            info = {"final_obs": last, "final_info": results | {f"_{key}": ended for key in results}}
            info |= {f"_{key}": ended for key in info}
        return self._games.observations.copy(), rewards, ended, np.zeros_like(ended), info

    def action_masks(self) -> NDArray[np.bool_]:
        """Tell for each game which of ACTIONS the learner may take."""
        return self._games.masks.copy()

    @property
    def _games(self) -> CompiledGames:
        if self._dealt is None:
            raise RuntimeError("Call reset() first.")
        return self._dealt

    def _let_opponents_move(self, rows: Array, ended: Array, results: dict[str, Array]) -> None:
        # If the opponent raises, some games are left waiting for it, and the learner must not play those.
        games, self._dealt = self._games, None
        while len(rows := rows[games.seats[rows] != self._seats[rows]]):
            try:
                endings = games.step(rows, self._opponents_actions(games, rows))
            except IllegalAction as error:
                raise IllegalAction(f"The opponent's function went wrong. {error}") from None
            self._note_endings(rows, endings, ended, results)
        self._dealt = games

    def _opponents_actions(self, games: CompiledGames, rows: Array) -> ArrayLike:
        if callable(self._opponent):
            return self._opponent(games.observations[rows], games.masks[rows])
        if self._opponent == "random":
            return np.asarray(games.random_actions(rows))
        places, actions, moves = games.choices(rows)
        return np.asarray(
            actions[best_choices(games.situations(rows), places, moves, games.players, games.rules)]
        )

    def _note_endings(self, rows: Array, endings: Endings, ended: Array, results: dict[str, Array]) -> None:
        if not endings.ended.any():
            return
        # With a tiny deck, the next game can end before the learner is asked anything. That one is left out.
        places = np.flatnonzero(endings.ended & ~ended[rows])
        over, seats = rows[places], self._seats[rows[places]]
        scores, own = endings.scores[places], endings.scores[places, seats]
        results["outcome"][over], results["score"][over] = endings.outcomes[places, seats], own
        results["rank"][over] = 1 + (scores > own[:, None]).sum(1)
        results["margin"][over] = own - (scores.sum(1) - own) / (self._players - 1)
        ended[over] = True
        self._seats[rows] = (self._seats[rows] + endings.ended) % self._players


def _no_results(count: int) -> dict[str, Array]:
    types = {"outcome": np.float32, "score": np.int64, "rank": np.int64, "margin": np.float32}
    return {name: np.zeros(count, type) for name, type in types.items()}
