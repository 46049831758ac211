"""The intervals of duplicate games take the deal as their unit."""

import math
from collections import Counter
from statistics import stdev

import pytest

from benchmarks.simulations import duplicate
from sdk.referee.game import GameResult
from sdk.stats.deals import deal_of
from sdk.stats.standings import standings
from sdk.stats.tally import count_game

FIRST_SEAT_WINS, SECOND_SEAT_WINS = GameResult((1, 0), (1, 2)), GameResult((0, 1), (2, 1))


def rows_of(swept, split, lost):
    """Bot a's row by deal and by game, after it won both games, one or none on so many deals."""
    tally, deals = Counter(), Counter()
    endings = [
        *[(FIRST_SEAT_WINS, SECOND_SEAT_WINS)] * swept,
        *[(FIRST_SEAT_WINS, FIRST_SEAT_WINS)] * split,
        *[(SECOND_SEAT_WINS, FIRST_SEAT_WINS)] * lost,
    ]
    for results in endings:
        games = list(zip((["a", "b"], ["b", "a"]), results, strict=True))
        deals[deal_of(games)] += 1
        for bots, result in games:
            tally += count_game(bots, [], result)
    return [next(row for row in standings(tally, 2, deals=by) if row.bot == "a") for by in (deals, None)]


@pytest.mark.parametrize("counts", [(32, 214, 14), (120, 30, 110)])
def test_with_many_deals_the_intervals_are_those_of_the_pairs_mean(counts):
    by_deal, by_game = rows_of(*counts)
    scores = [1] * counts[0] + [0.5] * counts[1] + [0] * counts[2]
    margin, share = 1.96 * stdev(scores) / math.sqrt(len(scores)), by_deal.share
    assert (by_deal.share_high - by_deal.share_low) / 2 == pytest.approx(margin, rel=0.03)
    # Each of the two is half the gap from their mean.
    elo_per_share = 400 / math.log(10) / (share * (1 - share)) / 2
    assert by_deal.rating_high - by_deal.rating == pytest.approx(margin * elo_per_share, rel=0.03)
    assert (by_deal.share, by_deal.rating) == (by_game.share, by_game.rating)


def test_a_few_deals_that_agree_do_not_look_certain():
    by_deal, _ = rows_of(swept=0, split=10, lost=0)
    assert by_deal.share_low < 0.4 < 0.6 < by_deal.share_high


@pytest.mark.parametrize("counts", [(50, 0, 0), (0, 1, 0)])
def test_deals_that_cannot_show_their_spread_narrow_nothing(counts):
    by_deal, by_game = rows_of(*counts)
    assert by_deal.share_low == by_game.share_low
    assert by_deal.rating_high == pytest.approx(by_game.rating_high, rel=0.01)


@pytest.mark.parametrize("schedule", [duplicate.two_thirds_by_seat, duplicate.half_by_bot])
def test_the_intervals_hold_the_truth_as_often_as_they_say(schedule):
    found = duplicate.coverage(schedule, 2, rounds=100, intervals=600)
    assert (found.shares, found.ratings) == pytest.approx((0.95, 0.95), abs=0.025)
    assert abs(found.shares_by_game - 0.95) > 0.025
