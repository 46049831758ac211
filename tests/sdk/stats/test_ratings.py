import math

import choix
import numpy as np
import pytest

from benchmarks.simulations.coverage import SCHEDULES, coverage, lopsided
from sdk.stats.ratings import UNRATED, fit, rate
from sdk.stats.tally import read_tally

ELO_PER_LOGIT = 400 / math.log(10)


def rated(tally, table_size=2):
    return rate(read_tally(tally), table_size)


@pytest.mark.parametrize("table_size", [2, 3, 4])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_intervals_hold_the_truth_93_to_97_times_in_100(schedule, table_size):
    assert 0.93 <= coverage(schedule, table_size, intervals=2000) <= 0.97


@pytest.mark.parametrize("table_size", [2, 3, 4])
def test_ratings_agree_with_an_independent_fit(table_size):
    field = lopsided(table_size, np.random.default_rng(1))
    pairs = [pair for pair, games in np.ndenumerate(field.wins) for _ in range(int(games))]
    penalty = (ELO_PER_LOGIT / 1000) ** 2 / 2 * (table_size + 1) / 3
    theirs = ELO_PER_LOGIT * choix.opt_pairwise(len(field), pairs, alpha=penalty, tol=1e-9)
    theirs += 1500 - np.average(theirs, weights=field.games)
    assert [elo for elo, _ in field.ratings()] == pytest.approx(theirs, abs=0.01)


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
    assert all(0 < margin < UNRATED.margin for _, margin in ratings.values())


def test_groups_that_never_met_have_wide_intervals_until_they_do():
    apart = {"a|beat|b": 500, "b|beat|a": 500, "c|beat|d": 500, "d|beat|c": 500}
    assert all(margin > 900 for _, margin in rated(apart).values())
    assert all(margin < 50 for _, margin in rated(apart | {"a|beat|c": 100, "c|beat|a": 100}).values())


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
        logits = np.array([elo for elo, _ in fit(wins, 2)]) / ELO_PER_LOGIT
        expected = (wins + wins.T) / (1 + np.exp(logits - logits[:, None]))
        pull_of_the_prior = (logits - logits.mean()) * (ELO_PER_LOGIT / 1000) ** 2
        assert (wins - expected).sum(axis=1) == pytest.approx(pull_of_the_prior, abs=1e-3)
