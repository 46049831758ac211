import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from engine import Card, Game, IllegalAction, Rules
from sdk.bots import cautious, counting
from sdk.bots.self_play import play_out
from sdk.learning import ACTIONS, env

TINY = Rules(bonus_turn=False, deck={card: {"count": 1} for card in Card})

# PettingZoo exempts its own games with action masks from this advice, by their names.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array", "ignore:Observation space for each agent probably should be"
)


def started(seed=1, **options):
    game = env(**options)
    game.reset(seed=seed)
    return game


@pytest.mark.parametrize("options", [{"players": 2}, {"players": 3}, {"players": 4}, {"rules": TINY}])
def test_pettingzoos_api_test_passes(options, capsys):
    api_test(env(**options), num_cycles=200)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("players", [2, 4])
def test_pettingzoos_seed_test_passes(players):
    seed_test(lambda: env(players), num_cycles=200)


def test_the_mask_holds_the_legal_actions_of_the_agent_to_act_and_none_of_the_others():
    game = started(players=3)
    while game.game.result is None:
        masks = {agent: np.flatnonzero(game.observe(agent)["action_mask"]) for agent in game.agents}
        legal = masks.pop(game.agent_selection)
        assert {ACTIONS[number] for number in legal} == set(game.game.legal_actions)
        assert not any(map(len, masks.values()))
        game.step(legal[-1])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_bots_play_the_game_of_the_seed_and_are_rewarded_by_rank_at_its_end(players):
    bots, same = [counting, *[cautious] * (players - 1)], Game(players, 5)
    play_out(same, bots)
    game, ends = started(5, players=players), {}
    for agent in game.agent_iter():
        _, reward, is_over, _, info = game.last(observe=False)
        if is_over:
            ends[agent] = reward, info
        else:
            assert reward == 0
        game.step(None if is_over else bots[game.game.seat](game.decision()))
    assert game.game.events == same.events
    rewards, infos = zip(*[ends[agent] for agent in game.possible_agents], strict=True)
    assert [(info["score"], info["rank"]) for info in infos] == [
        *zip(same.result.scores, same.result.ranks, strict=True)
    ]
    assert rewards[same.result.ranks.index(1)] == 1
    assert sum(rewards) == pytest.approx(0)


def test_resets_after_a_seed_deal_new_games_that_the_seed_settles():
    def deals(game):
        return [game.reset() or tuple(game.game.events) for _ in range(3)]

    assert deals(started(7)) == deals(started(7)) != deals(started(8))
    assert len(set(deals(started(7)))) == 3
    assert deals(env()) != deals(env())


@pytest.mark.parametrize(
    ("action", "message"),
    [
        *[(action, "its place in ACTIONS") for action in (-1, len(ACTIONS), 1.0, None, [1])],
        ("fly", "'fly' is not legal now. Legal: stop, roll"),
        (len(ACTIONS) - 1, "is not legal now"),
    ],
)
def test_an_illegal_action_is_refused_and_changes_nothing(action, message):
    game = started()
    before = game.decision()
    with pytest.raises(IllegalAction, match=message):
        game.step(action)
    assert game.decision() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 5}, "2 to 4 players"),
        ({"players": 3, "rules": TINY}, "The deck has 8 cards"),
        ({"rules": {"bonus_turn": False}}, "must be an sdk.Rules"),
        ({"render_mode": "human"}, "'ansi' or None"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        env(**options)


def test_rendering_tells_the_game_so_far():
    game = started(render_mode="ansi")
    assert len(game.render().splitlines()) == len(game.game.events)
    assert "player_1 draws" in game.render()


@pytest.mark.process
def test_only_the_environment_needs_the_extra():
    code = (
        "import sys; sys.modules['pettingzoo'] = None; import sdk.learning as it; print('loaded'); it.env()"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "loaded\n"
    assert "pip install 'trash-pandas-arena[pettingzoo]'" in run.stderr
