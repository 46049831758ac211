import operator
from collections import Counter
from random import Random

import numpy as np
import pytest

from benchmarks.simulations.field import Field, gauntlet, round_robin, spread_field
from benchmarks.simulations.ladder import DAILY_BUDGET, Ladder, race
from sdk.stats.ratings import UNRATED
from workers.upkeep.ladder import planner
from workers.upkeep.ladder.planner import NARROW, Candidate, Match, games_for, plan, room_for


def bot(number, rating=1500, margin=NARROW, *, budget=2000, busy=0):
    return Candidate(number, number, rating, margin, budget, busy)


def new(number, **rest):
    return bot(number, None, None, **rest)


def run_until_quiet(field):
    ladder = Ladder(field)
    ladder.run()
    return ladder


@pytest.mark.parametrize("table_size", [2, 3, 4])
@pytest.mark.parametrize("schedule", [round_robin, gauntlet])
def test_games_for_counts_each_bots_tables(schedule, table_size):
    match = Match((9, 3, 5, 7, 1), schedule.__name__, 3)
    assert games_for(match, table_size) == Counter(schedule(match.bots, table_size, 3).ravel().tolist())


def test_nothing_is_planned_when_every_interval_is_narrow():
    assert plan([bot(number) for number in range(5)], 2, Random(0), 8) == []


def test_an_interval_just_short_of_narrow_gets_games():
    assert len(plan([bot(0, margin=NARROW + 0.1), bot(1)], 2, Random(0), 8)) == 1


def test_new_versions_go_first_and_then_the_widest():
    others = [bot(1, margin=60), bot(2, margin=200), bot(3)]
    assert plan([*others, new(4)], 2, Random(0), 1)[0].bots[0] == 4
    assert plan(others, 2, Random(0), 1)[0].bots[0] == 2


def test_a_newcomer_waits_until_there_is_a_full_table():
    assert plan([], 2, Random(0), 8) == plan([new(0)], 2, Random(0), 8) == []
    assert plan([new(0), new(1)], 3, Random(0), 8) == []
    assert plan([new(0), new(1), new(2)], 3, Random(0), 8)


def test_a_bot_that_can_not_be_seated_holds_up_no_other():
    (match,) = plan([new(0, budget=1), new(1, busy=3), bot(2, margin=60), bot(3)], 2, Random(0), 1)
    assert match.bots == (2, 3)


def test_the_last_of_a_budget_is_used():
    assert plan([new(0), bot(1, budget=5)], 2, Random(0), 8) == [Match((0, 1), "gauntlet", 2)]


def test_opponents_are_a_mix_of_near_and_far():
    field = [bot(0, margin=100), *(bot(number, 1500 + 30 * number) for number in range(1, 21))]
    met = Counter(other for seed in range(200) for other in plan(field, 2, Random(seed), 1)[0].bots[1:])
    assert len(met) == 20
    assert 0.4 < sum(met[near] for near in range(1, 6)) / met.total() < 0.7


def test_every_plan_keeps_to_the_room_the_budgets_and_the_owners():
    rng, planned = Random(0), 0
    for _ in range(2000):
        size, room = rng.randint(2, 4), rng.randint(0, 8)
        field = [
            Candidate(
                number,
                rng.randrange(5),
                *rng.choice([(None, None), (rng.gauss(1500, 600), rng.uniform(0, 300))]),
                budget=rng.choice([-1, rng.randrange(40), 2000]),
                busy=rng.randrange(4),
            )
            for number in range(rng.randrange(15))
        ]
        matches, games = plan(field, size, rng, room, operator.eq), Counter()
        for match in matches:
            assert len({field[number].owner for number in match.bots}) == len(match.bots) >= size
            assert size <= games_for(match, size)[match.bots[0]] <= 40
            games.update(games_for(match, size))
        assert len(matches) <= room
        assert all(count <= field[number].budget for number, count in games.items())
        planned += len(matches)
    assert planned > 1000


@pytest.mark.parametrize("table_size", [2, 3, 4])
def test_a_field_of_new_bots_ends_narrow_and_quiet(table_size):
    field = spread_field(20, table_size, np.random.default_rng(0))
    run_until_quiet(field)
    assert max(rating.margin for rating in field.ratings()) <= NARROW
    assert field.games.max() < DAILY_BUDGET / 2


@pytest.mark.parametrize("newcomers", [1, 5])
def test_newcomers_are_rated_in_two_minutes_and_half_a_round_robins_games(newcomers):
    rng = np.random.default_rng(0)
    races = [race(newcomers, 2, rng) for _ in range(10)]
    assert all(result.reached and result.ladder_seconds < 120 for result in races)
    assert sum(result.ladder_games for result in races) < sum(r.round_robin_games for r in races) / 2


def test_groups_that_never_met_are_joined():
    field = Field([0] * 5 + [300] * 5, 2, np.random.default_rng(0))
    field.play(round_robin(range(5), 2, rounds=100))
    field.play(round_robin(range(5, 10), 2, rounds=100))
    run_until_quiet(field)
    assert max(rating.margin for rating in field.ratings()) <= NARROW


@pytest.mark.parametrize("table_size", [2, 3, 4])
@pytest.mark.parametrize(
    "elos", [[-3000, 0, 100, 200], [3000, 0, 0, 0, 0], [-3000] * 2 + [0] * 8, [-3000] * 4 + [0] * 4]
)
def test_foregone_games_do_not_eat_the_budgets(elos, table_size):
    field = Field(elos, table_size, np.random.default_rng(0))
    run_until_quiet(field)
    assert field.games.max() < DAILY_BUDGET / 2
    assert run_until_quiet(field).games == 0


def test_an_isolated_bot_is_sent_to_the_main_field():
    isolated = [Candidate(number, number, 1500, 1980, 2000, 0, isolated=True) for number in range(10)]
    for seed in range(20):
        (match,) = plan([*isolated, bot(10), bot(11)], 2, Random(seed), 1)
        assert set(match.bots[1:3]) == {10, 11}


def test_a_group_that_can_not_reach_the_main_field_is_rated_within_itself_and_then_left():
    field = Field([0] * 10, 2, np.random.default_rng(0))
    field.play(round_robin(range(6), 2, rounds=10))
    Ladder(field, range(6, 10)).run()
    assert all(r.isolated and r.margin - UNRATED.margin <= NARROW for r in field.ratings()[6:])
    assert field.games.max() < DAILY_BUDGET / 5


def test_a_hopeless_bot_does_not_keep_the_others_wide():
    field = Field([-3000, 0, 100, 200], 2, np.random.default_rng(0))
    run_until_quiet(field)
    assert max(rating.margin for rating in field.ratings()[1:]) <= NARROW


def test_a_version_far_above_the_field_is_still_placed_among_its_peers():
    field = [*(bot(number) for number in range(5)), bot(5, 3000, 300), bot(6, 3000, 300)]
    assert plan(field, 2, Random(0), 8) == []
    (match,) = plan([*field, bot(7, 3000, 400)], 2, Random(0), 1)
    assert (match.bots[0], set(match.bots)) == (7, {5, 6, 7})


def test_a_distant_bot_fills_a_table_for_one_that_lags():
    field = [bot(0, 0, 300), bot(1, 2000, 100), bot(2, 2000, 100), bot(3, 2000, 200)]
    assert plan(field, 4, Random(0), 1)[0].bots[0] == 3


def test_the_ladder_grows_with_its_games_in_play_and_stops_when_they_do():
    def settles_at(most_games, sandboxes=1):
        running = 0
        while (room := room_for(running, min(4 * running, most_games), sandboxes)) > 0:
            running += room
        return running

    assert [settles_at(games) for games in (0, 32, 600)] == [8, 40, 608]
    assert settles_at(0, sandboxes=3) == 24


def test_300_new_bots_get_enough_tournaments_to_fill_their_seats():
    matches = plan([new(number) for number in range(300)], 2, Random(0), 1000)
    assert len({match.bots[0] for match in matches}) * 4 >= 0.8 * 300 * 4 / 2
    assert max(Counter(number for match in matches for number in match.bots).values()) == 3


def test_a_tournament_costs_the_same_to_plan_among_3000_bots_as_among_300(monkeypatch):
    looks, is_free = [], planner._is_free
    monkeypatch.setattr(planner, "_is_free", lambda *args: looks.append(1) or is_free(*args))

    def cost(bots, room):
        looks.clear()
        assert len(plan([new(number) for number in range(bots)], 2, Random(0), room)) == room
        return len(looks)

    assert cost(3000, 32) - cost(3000, 1) <= 1.1 * (cost(300, 32) - cost(300, 1))


def test_an_isolated_bot_finds_a_small_main_field_among_thousands():
    isolated = [Candidate(number, number, 1500, 1980, 2000, 0, isolated=True) for number in range(2000)]
    (match,) = plan([*isolated, bot(2000), bot(2001)], 2, Random(0), 1)
    assert set(match.bots[1:3]) == {2000, 2001}
