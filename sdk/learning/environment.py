"""The game as a PettingZoo AEC environment."""

import secrets
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from engine import Game, Rules
from sdk.authoring.bot import Returned
from sdk.authoring.decision import Decision
from sdk.bots.self_play import SelfPlayGame
from sdk.learning.encoding import ACTIONS, OBSERVATION_SIZE, action_mask, numbered_action, observation
from sdk.learning.examples import outcome_of
from sdk.learning.options import check_table
from sdk.viewer.narration import describe


class TrashPandasEnv(AECEnv):  # type: ignore[misc]
    metadata: ClassVar = {"name": "trash_pandas_v1", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, players: int, rules: Rules, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode must be 'ansi' or None, not {render_mode!r}.")
        check_table(players, rules)
        self.render_mode = render_mode
        self._self_play = SelfPlayGame(Game(players, rules=rules))
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(len(ACTIONS)) for agent in self.possible_agents}
        self._seed: int | str = secrets.token_hex(16)
        self._games = 0

    @property
    def game(self) -> Game:
        return self._self_play.game

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game. A seed fixes this deal, and those of the unseeded resets that follow."""
        self._seed, self._games = (self._seed, self._games + 1) if seed is None else (seed, 0)
        deal = f"{self._seed}/{self._games}" if self._games else self._seed
        self._self_play = SelfPlayGame(Game(self.game.players, deal, self.game.rules))
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, int]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[self.game.seat]

    def observe(self, agent: str) -> dict[str, Any]:
        decision = self._self_play.decision(self.possible_agents.index(agent))
        return {
            "observation": np.array(observation(decision), np.float32),
            "action_mask": np.array(action_mask(decision), np.int8),
        }

    def decision(self) -> Decision:
        """What a bot would be given in the seat that is to act, so that one can be the opponent."""
        return self._self_play.decision(self.game.seat)

    def step(self, action: int | Returned | None) -> None:
        """Play an action, given as its number or as anything that a bot may return."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self.game.apply(action if isinstance(action, Returned) else numbered_action(action))
        self.agent_selection = self.agents[self.game.seat]
        if result := self.game.result:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = outcome_of(result.ranks, seat)
                self.terminations[agent] = True
                self.infos[agent] = {"score": result.scores[seat], "rank": result.ranks[seat]}
            self._accumulate_rewards()

    def render(self) -> str | None:
        """The whole game so far, with nothing hidden."""
        if self.render_mode is None:
            return None
        return "\n".join([describe(event, self.possible_agents) for event in self.game.events])

    def close(self) -> None:
        """Do nothing: there is nothing to release."""

    def _new_observation_space(self) -> spaces.Dict:
        most = len(self.game.rules.cards)
        return spaces.Dict(
            {
                "observation": spaces.Box(0, most, (OBSERVATION_SIZE,), np.float32),
                "action_mask": spaces.Box(0, 1, (len(ACTIONS),), np.int8),
            }
        )
