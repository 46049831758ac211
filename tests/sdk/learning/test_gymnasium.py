"""`gym_env` and `vector_env`."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from engine import Card, IllegalAction, Rules
from sdk import Bot, Reply
from sdk.bots import cautious
from sdk.learning import ACTIONS, gym_env, vector_env

TINY = Rules(deck={card: {"count": 1} for card in Card})


def first_legal(observations, masks):
    assert (observations.shape[1:], masks.shape[1:]) == ((233,), (100,))
    return masks.argmax(1)


def play(env, seed=1):
    """Plays one game at random, and gives all that the learner was told."""
    rng, told, is_over = np.random.default_rng(seed), [env.reset(seed=seed)[0].tolist()], False
    while not is_over:
        seen, reward, is_over, _, info = env.step(rng.choice(np.flatnonzero(env.action_masks())))
        told.append((seen.tolist(), reward, info))
    return told


@pytest.mark.parametrize(
    "options", [{}, {"opponent": "champion"}, {"opponent": first_legal, "players": 4}, {"rules": TINY}]
)
def test_gymnasiums_check_passes(options):
    check_env(gym_env(**options), skip_render_check=True)


def test_the_reward_comes_at_the_end_and_is_the_learners():
    _, *steps, (_, reward, info) = play(gym_env("counting", players=3))
    assert {reward for _, reward, _ in steps} == {0}
    assert (reward, info["rank"]) == (-1, 3)
    assert info["margin"] < 0


class Counted(Bot):
    def __init__(self):
        self.asked = 0

    async def decide(self, decision):
        assert (decision.memory or 0) == self.asked == decision.number - 1
        self.asked += 1
        return Reply(cautious(decision), memory=self.asked)


def test_a_bot_plays_alike_by_name_as_a_function_and_as_a_class_with_memory():
    told = [play(gym_env(opponent, players=3)) for opponent in ("cautious", cautious, Counted, "random")]
    assert told[0] == told[1] == told[2] != told[3]


@pytest.mark.process
def test_a_file_plays_in_its_own_process_and_its_fault_is_an_error(tmp_path):
    (tmp_path / "good.py").write_text("from sdk.bots import cautious\ndef decide(it): return cautious(it)")
    (tmp_path / "bad.py").write_text("def decide(decision): return 'fly'")
    with gym_env(str(tmp_path / "good.py"), players=3) as env:
        assert play(env) == play(env) == play(gym_env("cautious", players=3))
    with gym_env(str(tmp_path / "bad.py")) as env, pytest.raises(RuntimeError, match="'fly' is not among"):
        play(env)


def test_an_action_that_the_mask_rules_out_loses_the_game():
    env = gym_env()
    env.reset(seed=1)
    illegal = env.action_masks().argmin()
    assert env.step(illegal)[1:] == (-1, True, False, {"illegal_action": ACTIONS[illegal].id})
    with pytest.raises(RuntimeError, match="Call reset"):
        env.step(0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym_env("no_such_bot.py"), "There is no file"),
        (lambda: gym_env("human"), "Give a bot"),
        (lambda: gym_env(7), "A bot is a function"),
        (lambda: vector_env(4, "cautious"), "gym_env takes any bot"),
        (lambda: vector_env(4, cautious), "gym_env takes any bot"),
    ],
)
def test_a_bad_opponent_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def play_many(envs, steps, seed=1):
    """Plays at random. Gives each finished game's seat, reward, rank and margin."""
    rng, (seen, _), games = np.random.default_rng(seed), envs.reset(seed=seed), []
    for _ in range(steps):
        seats, masks = seen[:, :4].argmax(1), envs.unwrapped.action_masks()
        seen, rewards, ended, truncated, info = envs.step((rng.random(masks.shape) * masks).argmax(1))
        assert seen in envs.observation_space
        assert not truncated.any()
        assert not rewards[~ended].any()
        assert (seen[:, :4].argmax(1) == seats)[~ended].all()
        for row in np.flatnonzero(ended):
            final = info["final_info"]
            games.append((seats[row], rewards[row], final["rank"][row], final["margin"][row]))
    return np.array(games).T


@pytest.mark.parametrize(
    ("opponent", "least", "most"), [("random", -0.25, 0.25), ("champion", -1, -0.95), (first_legal, 0.95, 1)]
)
def test_the_vector_form_rewards_the_learner_in_either_seat(opponent, least, most):
    steps = 40 if opponent == "champion" else 300
    seats, rewards, ranks, margins = play_many(RecordEpisodeStatistics(vector_env(48, opponent)), steps)
    assert set(seats) == {0, 1}
    assert least <= rewards.mean() <= most
    assert (rewards == np.sign(margins)).all()
    assert (ranks == 1 + (margins < 0)).all()


@pytest.mark.parametrize("options", [{"players": 4}, {"rules": TINY}])
def test_a_seed_fixes_the_vector_forms_games(options):
    envs = vector_env(8, **options)
    first, again, other = (play_many(envs, 100, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_the_vector_form_says_whose_action_was_illegal():
    envs = vector_env(4)
    envs.reset(seed=1)
    masks = envs.action_masks()
    with pytest.raises(IllegalAction, match="is not legal in game 0"):
        envs.step(masks.argmin(1))
    assert (envs.action_masks() == masks).all()
    with pytest.raises(IllegalAction, match="The opponent's function"):
        vector_env(4, lambda _, masks: masks.argmin(1)).reset(seed=1)
