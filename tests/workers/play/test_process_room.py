"""Choosing the games of uploaded bots, on a simulated worker."""

from arena.core.model import Uploaded
from tests.workers.play.simulated_arena import SimulatedArena

FILES = Uploaded("sha", "sha", ".", 1)


def test_200_bots_share_room_for_40_and_few_games_start_a_process():
    arena = SimulatedArena(processes=40)
    arena.finish(arena.start(arena.add_bots(200, hosting=FILES), format="sampled", rounds=4))
    assert len(arena.played) == 800
    assert arena.starts < 0.4 * 800  # In the schedule's order, each game would start nearly two.


def test_a_table_that_is_bigger_than_the_room_is_still_played():
    arena = SimulatedArena(processes=1)
    arena.finish(arena.start(arena.add_bots(5, hosting=FILES), owner=1, table_size=4, rounds=1))
    assert len(arena.played) == 20


def test_one_account_leaves_half_of_the_room_to_others():
    arena = SimulatedArena(processes=40)
    for _ in range(5):
        arena.start(arena.add_bots(20, owner=1, slowness=10_000, hosting=FILES), owner=1)
    arena.run(1)
    assert arena.finish(arena.start(arena.add_bots(4, owner=2, hosting=FILES), owner=2, rounds=1)) < 10


def test_a_small_tournament_gets_room_that_a_big_one_has_filled():
    arena = SimulatedArena(processes=8)
    arena.start(arena.add_bots(8, hosting=FILES), rounds=1000)
    arena.run(5)
    assert arena.finish(arena.start(arena.add_bots(4, hosting=FILES), table_size=4, rounds=1)) < 10


def test_without_a_sandbox_only_the_other_games_are_played():
    arena = SimulatedArena()
    others = arena.add_bots(3)
    active = arena.start([*arena.add_bots(3, hosting=FILES), *others], rounds=2)
    arena.run(100)
    assert len(arena.played) == 12
    assert all(set(chosen.called) <= set(others) for chosen in arena.played)
    assert active.wanted is None


def test_a_contest_goes_before_practice_and_the_ladder():
    arena = SimulatedArena(processes=40)
    bots = arena.add_bots(2, hosting=FILES)
    arena.start(bots, owner=1, rounds=10)
    arena.start(bots, ladder=True, rounds=10)
    contest = arena.start(bots, goes_first=True, rounds=100)
    arena.finish(contest)
    assert sum(chosen.active is not contest for chosen in arena.played) < 8


def test_a_contest_that_has_the_arena_to_itself_plays_few_games_at_once():
    arena = SimulatedArena(processes=40)
    contest = arena.start(arena.add_bots(10, hosting=FILES), goes_first=True)
    arena.run(1)
    assert contest.playing == 3


def test_the_whole_ladder_has_as_many_games_in_a_sandbox_as_one_tournament():
    arena = SimulatedArena(processes=100)
    for _ in range(8):
        arena.start(arena.add_bots(5, hosting=FILES), ladder=True, format="gauntlet")
    own = arena.start(arena.add_bots(10, hosting=FILES), owner=1)
    arena.run(1)
    assert own.playing == len(arena.playing) - own.playing == 16
