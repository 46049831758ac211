"""For bots that learn: replays as examples, many games at once, and the game as environments."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine import Rules
from engine.rules import STANDARD
from sdk.learning.encoding import ACTIONS, action_mask, observation
from sdk.learning.examples import Example, decisions
from sdk.learning.extras import needing

if TYPE_CHECKING:
    from pettingzoo import AECEnv

    from sdk.learning.batch import Batch
    from sdk.learning.single_environment import LearnerEnv
    from sdk.learning.vector_environment import LearnerVectorEnv, Policy
else:

    def __getattr__(name: str) -> Any:
        """Import `Batch` at first use, because numpy is slow to import."""
        if name != "Batch":
            raise AttributeError(f"module 'sdk.learning' has no attribute {name!r}")
        from sdk.learning.batch import Batch

        return Batch


__all__ = [
    "ACTIONS",
    "Batch",
    "Example",
    "action_mask",
    "decisions",
    "env",
    "gym_env",
    "observation",
    "vector_env",
]


def env(players: int = 2, rules: Rules = STANDARD, render_mode: str | None = None) -> "AECEnv":
    """A PettingZoo AEC environment with action masks. It needs the extra `pettingzoo`."""
    with needing("pettingzoo"):
        from pettingzoo.utils import OrderEnforcingWrapper

        from sdk.learning.environment import TrashPandasEnv
    return OrderEnforcingWrapper(TrashPandasEnv(players, rules, render_mode))


def gym_env(
    opponent: str | Callable[..., Any] = "random", players: int = 2, rules: Rules = STANDARD
) -> "LearnerEnv":
    """A Gymnasium environment for one learner, with `action_masks()`. It needs the extra `learning`.

    The opponent is a bot, a bot's name as `panda play` takes it, or a function of observations and masks.
    """
    with needing("learning"):
        from sdk.learning.single_environment import LearnerEnv
    return LearnerEnv(opponent, players, rules)


def vector_env(
    count: int,
    opponent: "str | Policy" = "random",
    players: int = 2,
    rules: Rules = STANDARD,
    *,
    threads: int | None = 1,
) -> "LearnerVectorEnv":
    """`count` of `gym_env` as one Gymnasium vector environment, on the compiled games of `Batch`.

    The opponent is "random", "champion", or a function that takes rows of observations and masks and gives
    an action's number for each.
    """
    with needing("learning"):
        from sdk.learning.vector_environment import LearnerVectorEnv
    return LearnerVectorEnv(count, opponent, players, rules, threads)
