"""One learner against an opponent, as a Gymnasium environment."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from numpy.typing import NDArray

from engine import Game, Rules
from sdk.bots.self_play import SelfPlayGame
from sdk.learning.encoding import ACTIONS, OBSERVATION_SIZE, action_mask, numbered_action, observation
from sdk.learning.examples import outcome_of
from sdk.learning.opponents import seater_for
from sdk.learning.options import check_table

Observation = NDArray[np.float32]


class LearnerEnv(Env[Observation, Any]):
    def __init__(self, opponent: str | Callable[..., Any], players: int, rules: Rules) -> None:
        check_table(players, rules)
        self.observation_space = spaces.Box(0, len(rules.cards), (OBSERVATION_SIZE,), np.float32)
        self.action_space = spaces.Discrete(len(ACTIONS))
        self._players, self._rules, self._to_close = players, rules, ExitStack()
        self._seat_opponent = seater_for(opponent, players, self._to_close)
        self._mask = np.zeros(len(ACTIONS), np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Deal a new game, with the learner in a random seat."""
        super().reset(seed=seed)
        while True:  # With a tiny deck, a game can end before the learner is asked anything.
            deal = str(self.np_random.integers(2**63))
            self._seat = int(self.np_random.integers(self._players))
            self._table = SelfPlayGame(Game(self._players, deal, self._rules))
            others = [seat for seat in range(self._players) if seat != self._seat]
            self._movers = {seat: self._seat_opponent(self._table, seat, deal) for seat in others}
            self._let_opponents_move()
            if self._table.game.result is None:
                return self._observe(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play an action's number. One that the mask rules out loses the game: Gymnasium lets none raise."""
        if not self._mask.any():
            raise RuntimeError("No game is under way. Call reset() first.")
        game, chosen = self._table.game, numbered_action(action)
        if chosen not in game.legal_actions:
            return self._end(-1.0, {"illegal_action": chosen.id})
        self._mask[:] = False  # If the opponent raises, the game can't go on.
        game.apply(chosen)
        self._let_opponents_move()
        if (result := game.result) is None:
            return self._observe(), 0.0, False, False, {}
        own = result.scores[self._seat]
        margin = own - (sum(result.scores) - own) / (self._players - 1)
        info = {"score": own, "rank": result.ranks[self._seat], "margin": margin}
        return self._end(outcome_of(result.ranks, self._seat), info)

    def action_masks(self) -> NDArray[np.bool_]:
        """Tell which of ACTIONS the learner may take."""
        return self._mask.copy()

    def close(self) -> None:
        """End the opponent's processes, if it has any."""
        self._to_close.close()

    def _let_opponents_move(self) -> None:
        game = self._table.game
        while game.result is None and game.seat != self._seat:
            game.apply(self._movers[game.seat]())

    def _observe(self) -> Observation:
        decision = self._table.decision(self._seat)
        self._mask[:] = action_mask(decision)
        return np.array(observation(decision), np.float32)

    def _end(
        self, reward: float, info: dict[str, Any]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._mask[:] = False
        return np.zeros(OBSERVATION_SIZE, np.float32), reward, True, False, info
