"""For bots that learn: replays as examples, and the game as a PettingZoo environment."""

from typing import TYPE_CHECKING

from engine import Rules
from engine.rules import STANDARD
from sdk.learning.encoding import ACTIONS, action_mask, observation
from sdk.learning.examples import Example, decisions

if TYPE_CHECKING:
    from pettingzoo import AECEnv

__all__ = ["ACTIONS", "Example", "action_mask", "decisions", "env", "observation"]


def env(players: int = 2, rules: Rules = STANDARD, render_mode: str | None = None) -> "AECEnv":
    """A PettingZoo AEC environment with action masks. It needs the extra `pettingzoo`."""
    try:
        from pettingzoo.utils import OrderEnforcingWrapper

        from sdk.learning.environment import TrashPandasEnv
    except ModuleNotFoundError as error:
        advice = "pip install 'trash-pandas-arena[pettingzoo]'"
        raise ModuleNotFoundError(f"The environment needs PettingZoo: {advice}", name=error.name) from error
    return OrderEnforcingWrapper(TrashPandasEnv(players, rules, render_mode))
