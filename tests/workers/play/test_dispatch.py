from collections import Counter

import pytest

from arena.core.model import ADMIN
from tests.workers.play.simulated_arena import SimulatedArena


@pytest.fixture
def arena():
    return SimulatedArena()


@pytest.mark.parametrize("size", [2, 3, 4])
def test_every_game_is_played_once_and_no_bot_passes_its_max_games(arena, size):
    bots = [*arena.add_bots(2, max_games=1), *arena.add_bots(4, max_games=3)]
    tournaments = [arena.start(bots, table_size=size, rounds=2), arena.start(bots, rounds=3)]
    for active in tournaments:
        arena.finish(active)
        numbers = sorted(chosen.number for chosen in arena.played if chosen.active is active)
        assert numbers == list(range(active.tournament.games_total))
    assert [arena.most_at_once[bot] for bot in bots] == [1, 1, 3, 3, 3, 3]


@pytest.mark.parametrize(("size", "share"), [(2, 0.95), (4, 0.9)])
def test_nearly_all_seats_are_in_use(arena, size, share):
    arena.start(arena.add_bots(16), table_size=size, rounds=100)
    arena.run(20)
    assert len(arena.played) + len(arena.playing) / 2 >= share * 20 * 16 * 4 / size


@pytest.mark.parametrize(("big_size", "small_size"), [(2, 2), (2, 4), (4, 2)])
def test_a_small_tournament_gets_its_turn_at_bots_that_a_big_one_fills(arena, big_size, small_size):
    bots = arena.add_bots(16)
    arena.start(bots, table_size=big_size, rounds=60)
    arena.run(3)
    small = arena.start(bots[:small_size], table_size=small_size, rounds=20 // small_size)
    assert arena.finish(small) < 10


def test_a_small_tournament_gets_its_turn_on_a_worker_that_a_big_one_fills():
    arena = SimulatedArena(capacity=8)
    arena.start(arena.add_bots(16), rounds=100)
    arena.run(3)
    assert arena.finish(arena.start(arena.add_bots(2), rounds=10)) < 7


def test_all_the_ladders_tournaments_share_what_one_of_a_persons_gets(arena):
    bots = arena.add_bots(4, max_games=16)
    for _ in range(8):
        arena.start(bots, rounds=100, ladder=True)
    own = arena.start(bots, rounds=100)
    arena.run(20)
    assert 0.4 < sum(chosen.active is own for chosen in arena.played) / len(arena.played) < 0.6


def test_a_down_or_slow_bot_leaves_the_others_games_going():
    def games_among_the_others(**last):
        arena = SimulatedArena()
        others, [odd] = arena.add_bots(15), arena.add_bots(**last)
        arena.start([*others, odd], rounds=100)
        arena.run(30)
        return sum(odd not in chosen.called for chosen in arena.played)

    usual = games_among_the_others()
    assert games_among_the_others(down=True) >= 0.8 * usual
    assert games_among_the_others(slowness=100, max_games=256) >= 0.8 * usual


def test_a_gauntlets_first_bot_may_use_all_its_seats(arena):
    [first] = arena.add_bots(max_games=32)
    arena.start([first, *arena.add_bots(8)], format="gauntlet")
    arena.run(1)
    assert arena.most_at_once[first] == 32


@pytest.mark.parametrize("timeout_ms", [1000, 30_000])
def test_an_accounts_slow_games_leave_a_seat_at_anothers_bot(arena, timeout_ms):
    theirs = arena.add_bots(2, owner=1)
    for stalling in arena.add_bots(10, owner=2, slowness=10_000, max_games=256):
        arena.start([stalling, theirs[0]], owner=2, timeout_ms=timeout_ms)
    arena.run(1)
    assert arena.seats_taken(theirs[0]) == 3
    assert arena.finish(arena.start(theirs, owner=1)) < 25


@pytest.mark.parametrize(("owner", "slow_games"), [(ADMIN.id, 0), (2, 0), (2, 3)])
def test_games_that_wait_for_a_slow_bot_leave_a_seat_at_their_other_bot(arena, owner, slow_games):
    [stuck], theirs = arena.add_bots(owner=3, slowness=10_000, max_games=1), arena.add_bots(2, owner=1)
    arena.start([stuck, *arena.add_bots()])
    for stalling in arena.add_bots(slow_games, owner=owner, slowness=10_000, max_games=1):
        arena.start([stalling, theirs[0]], owner=owner)
    arena.run(1)
    for _ in range(4):
        arena.start([stuck, theirs[0]], owner=owner, rounds=1)
    assert arena.finish(arena.start(theirs, owner=1)) < 25


@pytest.mark.parametrize("timeout_ms", [1000, 30_000])
def test_an_accounts_slow_games_leave_room_on_a_worker(timeout_ms):
    arena = SimulatedArena(capacity=16)
    arena.start(arena.add_bots(2, owner=2, slowness=10_000, max_games=256), owner=2, timeout_ms=timeout_ms)
    arena.run(1)
    assert arena.finish(arena.start(arena.add_bots(2), owner=1)) < 15


def test_a_bot_with_one_seat_can_still_be_entered_by_others(arena):
    active = arena.start([*arena.add_bots(owner=2), *arena.add_bots(max_games=1)], owner=2, timeout_ms=30_000)
    arena.finish(active)
    assert len(arena.played) == 20


def test_a_bot_that_has_forfeited_stakes_only_the_games_that_would_show_it_down(arena):
    bots = arena.add_bots(2, max_games=16)
    arena.snapshot.streaks = {bots[0]: 1}
    arena.finish(arena.start(bots))
    assert arena.most_at_once[bots[0]] == 2


@pytest.mark.parametrize(("size", "called"), [(2, {0: 6, 2: 6}), (3, {2: 9, 3: 3})])
def test_a_withdrawn_bots_games_call_the_others_only_if_two_remain(arena, size, called):
    [gone] = arena.add_bots(down=True)
    active = arena.start([gone, *arena.add_bots(3)], table_size=size, rounds=1)
    active.withdrawn = frozenset([gone])
    arena.finish(active)
    assert Counter(len(chosen.called) for chosen in arena.played) == called
