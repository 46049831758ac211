import math
from itertools import permutations

import numpy as np
import pytest

from benchmarks.simulations import coverage
from benchmarks.simulations.field import spread_field
from sdk.stats.ratings import UNRATED, fit, rate
from sdk.stats.tally import read_tally

ELO_PER_LOGIT = 400 / math.log(10)


def rated(tally, table_size=2):
    return rate(read_tally(tally), table_size)


@pytest.mark.parametrize(
    ("schedule", "table_size", "intervals"),
    [
        *[(coverage.even, size, 1000) for size in (2, 3, 4)],
        (coverage.lopsided, 2, 1000),
        (coverage.hopeless_bots, 3, 2000),
        (coverage.isolated_group, 4, 2000),
        (coverage.young_ladder, 3, 500),  # Each field of a ladder takes many fits.
        (coverage.quiet_ladder, 4, 500),
    ],
)
def test_intervals_hold_the_truth_93_to_97_times_in_100(schedule, table_size, intervals):
    """benchmarks/ratings.py has each schedule at every size of table."""
    assert 0.93 <= coverage.coverage(schedule, table_size, intervals) <= 0.97


@pytest.mark.parametrize("table_size", [2, 3, 4])
def test_ratings_agree_with_an_independent_fit(table_size):
    import choix  # Here, so that only the process that runs this test pays for it.

    rng = np.random.default_rng(1)
    field, shares = spread_field(8, table_size, rng), np.array([1, 1, 2, 4, 8, 16, 32, 36]) / 100
    field.play(np.array([rng.choice(8, table_size, replace=False, p=shares) for _ in range(100)]))
    pairs = [pair for pair, games in np.ndenumerate(field.wins) for _ in range(int(games))]
    penalty = (ELO_PER_LOGIT / 1000) ** 2 / 2 * (table_size + 1) / 3
    theirs = ELO_PER_LOGIT * choix.opt_pairwise(len(field), pairs, alpha=penalty, tol=1e-9)
    theirs += 1500 - np.average(theirs, weights=[rating.weight for rating in field.ratings()])
    assert [rating.elo for rating in field.ratings()] == pytest.approx(theirs, abs=0.01)


def test_three_wins_in_four_are_191_points_with_the_binomial_interval():
    ratings = rated({"a|beat|b": 3000, "b|beat|a": 1000})
    assert ratings["a"].elo == pytest.approx(1500 + 190.85 / 2, abs=0.05)
    assert ratings["a"].margin == pytest.approx(1.96 * ELO_PER_LOGIT / math.sqrt(750) / 2, abs=0.01)


def test_a_tie_is_half_a_win_for_each():
    assert rated({"a|beat|b": 5, "a|tied|b": 4, "b|tied|a": 4}) == rated({"a|beat|b": 7, "b|beat|a": 2})


def test_the_order_of_the_games_changes_nothing():
    tally = {"a|beat|b": 7, "c|beat|a": 3, "b|beat|c": 11, "b|beat|a": 1}
    assert rated(tally) == rated(dict(reversed(tally.items())))


@pytest.mark.parametrize("games", [1, 1000, 10**9])
def test_winning_or_losing_everything_gives_a_finite_rating(games):
    ratings = rated({"a|beat|b": games, "b|beat|c": games})
    assert 10_000 > ratings["a"].elo > ratings["b"].elo > ratings["c"].elo > -10_000
    assert all(0 < rating.margin < UNRATED.margin for rating in ratings.values())


def evenly(bots, games):
    return {f"{one}|beat|{other}": games for one, other in permutations(bots, 2)}


def test_a_group_that_never_met_the_rest_is_isolated_and_changes_no_one_else():
    main, group = evenly("abc", 500), evenly("xy", 5000)
    ratings = rated(main | group)
    assert {bot: ratings[bot] for bot in "abc"} == rated(main)
    assert all(ratings[bot].isolated and ratings[bot].margin > UNRATED.margin for bot in "xy")
    joined = rated(main | group | evenly("ax", 200)).values()
    assert all(rating.margin < 50 and not rating.isolated for rating in joined)


@pytest.mark.parametrize(
    "others",
    [
        {f"{bot}|beat|x": 2000 for bot in "abc"},
        {f"x|beat|{bot}": 2000 for bot in "abc"},
        {f"{bot}|beat|x": 200 for bot in "abc"} | evenly("xy", 5000),
        evenly("xy", 5000) | evenly("ax", 1),
    ],
    ids=["hopeless", "unbeaten", "a hopeless pair that plays a lot", "a busy pair with two games outside"],
)
def test_bots_whose_place_is_unknown_do_not_shake_the_others(others):
    alone, ratings = rated(evenly("abc", 100)), rated(evenly("abc", 100) | others)
    for bot in "abc":
        assert ratings[bot].elo == pytest.approx(1500, abs=10)
        assert ratings[bot].margin < 1.05 * alone[bot].margin


def test_a_newcomer_hardly_widens_the_others_intervals():
    before = {"a|beat|b": 500, "b|beat|a": 500}
    assert rated(before | {"new|beat|a": 1})["b"].margin < 1.02 * rated(before)["b"].margin


def test_a_bot_that_has_met_no_other_is_unrated():
    assert rated({}) == {}
    assert rated({"a|score": 3}) == rated({"a|beat|a": 3}) == {"a": UNRATED}


def test_the_fit_reaches_the_maximum_however_lopsided_the_results():
    rng = np.random.default_rng(0)
    for _ in range(300):
        bots = rng.integers(2, 15)
        wins = np.floor(10 ** rng.uniform(0, 7, (bots, bots))) * (rng.random((bots, bots)) < 0.2)
        np.fill_diagonal(wins, 0)
        wins[np.arange(bots - 1), np.arange(1, bots)] += 1
        logits = np.array([rating.elo for rating in fit(wins, 2)]) / ELO_PER_LOGIT
        expected = (wins + wins.T) / (1 + np.exp(logits - logits[:, None]))
        pull_of_the_prior = (logits - logits.mean()) * (ELO_PER_LOGIT / 1000) ** 2
        assert (wins - expected).sum(axis=1) == pytest.approx(pull_of_the_prior, abs=1e-3)
