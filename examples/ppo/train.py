"""Trains a bot by self-play with sb3-contrib's MaskablePPO, and writes its weights into bot/.

pip install sb3-contrib
python examples/ppo/train.py
panda submit ppo examples/ppo/bot
"""

import time

import numpy as np
import torch
from bot.bot import WEIGHTS, inputs, layers
from bot.bot import decide as trained
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from sdk import play_match
from sdk.learning import vector_env

GAMES, STAGES, STEPS_A_STAGE = 2048, 10, 2**20


class Games(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. This puts Gymnasium's behind it."""

    def __init__(self, games):
        self.games = games
        width = inputs(games.observation_space.sample()).shape[1]
        super().__init__(GAMES, Box(-np.inf, np.inf, (width,)), games.single_action_space)

    def reset(self):
        return inputs(self.games.reset(seed=0)[0])

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, ended, _, info = self.games.step(self.actions)
        if ended.any():  # The margin in points says more than the win alone.
            rewards = rewards / 4 + info["final_info"]["margin"] / 10
        return inputs(observations), rewards, ended, [{}] * GAMES

    def env_method(self, name, *args, **options):
        return getattr(self.games, name)()

    def get_attr(self, name, indices=None):
        return [getattr(self.games, name)] * GAMES

    set_attr = env_is_wrapped = close = None


def itself(observations, masks):
    with torch.no_grad():
        hidden = model.policy.mlp_extractor.policy_net(torch.from_numpy(inputs(observations)))
        scores = model.policy.action_net(hidden).numpy()
    return np.where(masks, scores, -np.inf).argmax(1)


torch.set_num_threads(1)  # The other core gains little on a network this small.
torch.distributions.Distribution.set_default_validate_args(False)
model = MaskablePPO(
    "MlpPolicy",
    Games(vector_env(GAMES, opponent=itself)),
    n_steps=32,
    batch_size=1024,
    n_epochs=2,
    gamma=1,
    gae_lambda=0.85,
    ent_coef=0.01,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    seed=0,
)
for stage in range(STAGES):
    model.lr_schedule = lambda _, stage=stage: 1.5e-3 * (1 - stage / STAGES)
    model.learn(STEPS_A_STAGE, reset_num_timesteps=False)
    policy = [*model.policy.mlp_extractor.policy_net.parameters(), *model.policy.action_net.parameters()]
    np.savez(WEIGHTS, *[each.detach().numpy() for each in policy])
    layers.cache_clear()
    ours, _ = play_match(trained, "counting", games=50)
    minutes = time.process_time() / 60
    print(f"{model.num_timesteps:,} steps, {minutes:.1f} CPU minutes: {ours.wins} of 50 won against counting")
