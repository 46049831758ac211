import asyncio
import random
from collections import Counter
from itertools import islice

import pytest

from sdk import play_match
from sdk.local.seating import new_setup, rotations


def gambler(decision):
    return random.choice(decision.legal_actions)


def test_rows_come_in_the_order_given():
    rows = play_match("random", "cautious", "random", games=6)
    assert [(row.bot, row.games) for row in rows] == [("random", 6), ("cautious", 6), ("random#2", 6)]


def test_a_match_repeats_itself_and_leaves_the_callers_randomness_alone():
    state = random.getstate()
    scores = [
        [row.mean_score for row in play_match(gambler, gambler, games=4, seed=seed)] for seed in (1, 1, 2)
    ]
    assert scores[0] == scores[1] != scores[2]
    assert random.getstate() == state


def test_a_match_can_be_played_inside_a_notebooks_loop():
    async def cell():
        return play_match(gambler, "random", games=2)

    assert asyncio.run(cell())[0].games == 2


def test_a_plain_bot_may_run_a_loop_of_its_own_as_it_may_when_served():
    def wrapper(decision):
        return asyncio.run(asyncio.sleep(0, decision.legal_actions[0]))

    assert play_match(wrapper, "random", games=1)[0].faults == 0


@pytest.mark.parametrize("bots", [["random"], ["random", "no_such_bot.py"], ["random", "human"]])
def test_a_match_that_cannot_be_played_is_a_value_error(bots):
    with pytest.raises(ValueError):
        play_match(*bots)


@pytest.mark.parametrize(("players", "orders"), [(2, 2), (3, 6), (4, 24)])
def test_every_round_gives_everyone_every_seat_and_all_orders_come_round(players, orders):
    schedule = list(islice(rotations(new_setup(1, 1000, 0), players), orders))
    assert len({game.order for game in schedule}) == orders
    for start in range(0, orders, players):
        seated = Counter(seat for one in schedule[start : start + players] for seat in enumerate(one.order))
        assert len(seated) == players**2


def test_a_pair_shares_its_deal_but_no_game_shares_an_id_even_on_one_seed():
    schedule = [
        game for _ in range(2) for game in islice(rotations(new_setup(1, 1000, 0), 2, is_duplicate=True), 4)
    ]
    assert [game.order for game in schedule] == [(0, 1), (1, 0)] * 4
    assert [game.setup.seed for game in schedule] == ["1-1", "1-1", "1-2", "1-2"] * 2
    assert len({game.setup.id for game in schedule}) == 8
