from collections import Counter
from itertools import combinations

import pytest

from arena.core.model import TournamentOptions
from arena.core.schedule import Schedule

FORMATS = ["round_robin", "gauntlet", "sampled"]


def schedule(bots, seed=1, **options):
    return Schedule(range(101, 101 + bots), TournamentOptions(**options), seed)


def games(schedule):
    return [schedule.seats(number) for number in range(schedule.games_total)]


def seat_counts(schedule):
    return Counter(
        (frozenset(seats), bot, seat) for seats in games(schedule) for seat, bot in enumerate(seats)
    )


@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("bots", [4, 5, 9])
def test_every_combination_plays_every_rotation_once_a_round(bots, size):
    counts = seat_counts(schedule(bots, table_size=size, rounds=7))
    tables = combinations(range(101, 101 + bots), size)
    assert counts == {
        (frozenset(table), bot, seat): 7 for table in tables for bot in table for seat in range(size)
    }


@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_gauntlet_is_the_combinations_with_the_first_bot(size):
    whole = seat_counts(schedule(6, table_size=size, rounds=3))
    gauntlet = seat_counts(schedule(6, table_size=size, rounds=3, format="gauntlet"))
    assert gauntlet == {key: count for key, count in whole.items() if 101 in key[0]}


def test_six_rounds_seat_four_bots_in_every_order():
    assert len(set(games(schedule(4, table_size=4, rounds=6)))) == 24


@pytest.mark.parametrize(
    ("bots", "size", "rounds"), [(60, 4, 5), (7, 2, 9), (11, 3, 4), (11, 4, 1), (5, 4, 12)]
)
def test_sampled_gives_all_the_same_games_to_within_one_table(bots, size, rounds):
    sampled = schedule(bots, table_size=size, rounds=rounds, format="sampled")
    played = Counter(bot for seats in games(sampled) for bot in seats)
    assert max(played.values()) - min(played[bot] for bot in range(101, 101 + bots)) <= size
    counts = seat_counts(sampled)
    assert all(counts[table, bot, 0] == count for (table, bot, _), count in counts.items())


def test_sampled_deals_by_the_seed_and_anew_each_round():
    def tables(seed):
        return [
            frozenset(seats) for seats in games(schedule(60, seed, table_size=4, rounds=2, format="sampled"))
        ]

    assert tables(1) == tables(1) != tables(2)
    assert len(set(tables(1))) == 30


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_bots_number_of_games_is_known_beforehand(format, size):
    planned = schedule(7, table_size=size, rounds=5, format=format)
    played = Counter(bot for seats in games(planned) for bot in seats)
    assert {bot: planned.games_of(bot) for bot in played} == played


def test_the_first_games_are_spread_over_all_bots():
    early = Counter(bot for seats in games(schedule(32))[:160] for bot in seats)
    assert len(early) == 32
    assert max(early.values()) <= 20


def test_every_game_has_its_own_seed():
    planned = schedule(5, table_size=3)
    assert len({planned.seed(number) for number in range(planned.games_total)}) == planned.games_total


def test_duplicate_shares_a_seed_among_a_tables_rotations_alone():
    planned = schedule(5, table_size=3, duplicate=True)
    sharing = Counter((planned.seed(n), frozenset(planned.seats(n))) for n in range(planned.games_total))
    assert set(sharing.values()) == {3}
    assert len({seed for seed, _ in sharing}) == len(sharing)


@pytest.mark.parametrize(
    ("format", "seats", "seed"),
    [
        ("round_robin", (102, 108, 106), "4de8e349d1cc6043215dd3c914510c4b"),
        ("gauntlet", (102, 101, 107), "e081279544b63d5ddd1600fc9d299505"),
        ("sampled", (108, 101, 103), "174e0dfdf0b7bf2e8f1310197eeebee7"),
    ],
)
def test_a_stored_tournament_resumes_with_the_same_games(format, seats, seed):
    planned = schedule(9, table_size=3, format=format)
    assert (planned.seats(50), planned.seed(50)) == (seats, seed)
