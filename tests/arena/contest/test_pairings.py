from collections import Counter
from itertools import combinations
from random import Random
from statistics import correlation

import pytest

from arena.contest.core.pairings import against_all, even_pairings
from arena.core.model import Pairing
from arena.core.schedule import ListedSchedule


def games_of(pairings):
    schedule = ListedSchedule(pairings, "seed")
    return [schedule.seats(number) for number in range(schedule.games_total)]


@pytest.mark.parametrize("count", [2, 3, 4, 7, 12, 25, 40])
@pytest.mark.parametrize("games_each", [2, 10, 78, 200])
def test_each_bot_has_its_games_half_in_each_seat_and_meets_all_about_equally(count, games_each):
    bots = range(101, 101 + count)
    games = games_of(even_pairings(bots, games_each, Random(1)))
    for seat in (0, 1):
        assert Counter(game[seat] for game in games) == dict.fromkeys(bots, games_each // 2)
    meetings = Counter(map(frozenset, games))
    counts = [meetings[frozenset(pair)] for pair in combinations(bots, 2)]
    assert max(counts) - min(counts) <= (1 if count % 2 else 2)


def test_with_too_few_games_for_all_to_meet_each_still_meets_a_like_field():
    opponents = {bot: [] for bot in range(100)}
    for one, other in games_of(even_pairings(range(100), 20, Random(1))):
        opponents[one].append(other)
        opponents[other].append(one)
    mean_places = [sum(met) / len(met) for met in opponents.values()]
    assert 46 < min(mean_places) <= max(mean_places) < 53  # Chance alone would give about 34 to 65.


@pytest.mark.parametrize("games_each", [20, 78])
def test_the_order_and_seats_of_a_teams_games_do_not_tell_how_its_opponents_rank(games_each):
    places, turns, seats = [], [], []
    for seed in range(60):
        met = [pair for pair in even_pairings(range(40), games_each, Random(seed)) if 0 in pair[:2]]
        places += [pair.first + pair.second for pair in met]
        turns += range(len(met))
        seats += [pair.first == 0 for pair in met]
    assert abs(correlation(places, turns)) < 0.1
    assert abs(correlation(places, seats)) < 0.15
    assert 0.4 < sum(seats) / len(seats) < 0.6


def test_a_worker_with_room_for_40_bots_seldom_starts_one_again():
    running, starts = {}, 0
    games = games_of(even_pairings(range(100), 200, Random(1)))
    for bot in (bot for game in games for bot in game):
        starts += running.pop(bot, True)
        running[bot] = False
        if len(running) > 40:
            del running[next(iter(running))]
    assert starts < len(games) / 20


def test_one_bots_games_are_spread_over_all_its_opponents():
    assert against_all(9, [1, 2, 3], 14) == [Pairing(9, 1, 4), Pairing(9, 2, 4), Pairing(9, 3, 6)]
    assert against_all(9, [1, 2, 3, 4], 4) == [Pairing(9, 2, 2), Pairing(9, 4, 2)]


def test_a_listed_schedule_swaps_the_seats_and_deals_every_game_anew():
    schedule = ListedSchedule([Pairing(1, 2, 3), Pairing(3, 1, 2)], "seed")
    assert [schedule.seats(number) for number in range(5)] == [(1, 2), (2, 1), (1, 2), (3, 1), (1, 3)]
    assert [schedule.games_of(bot) for bot in (1, 2, 3)] == [5, 3, 2]
    assert len({schedule.seed(number) for number in range(5)}) == 5
