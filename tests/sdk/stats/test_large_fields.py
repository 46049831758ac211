"""The fit of more versions than a dense matrix could hold, and each version's lead over the one before."""

import math
from collections import Counter
from random import Random

import numpy as np
import pytest

from benchmarks.simulations import history
from sdk.referee.game import GameResult, Move
from sdk.stats.large_tally import read_large_tally
from sdk.stats.pairs import pairs_of_matrix, pairs_of_totals
from sdk.stats.ratings import UNRATED, fit_pairs
from sdk.stats.tally import count_game, read_tally


@pytest.mark.parametrize("shape", history.SHAPES)
def test_the_fit_for_large_fields_agrees_with_the_exact_inverse(shape):
    errors = history.errors(shape(400, np.random.default_rng(0)))
    assert errors.elo < 0.01
    for shares in errors.margins, errors.margins_of_leads:
        assert np.median(shares) < 0.02
        assert shares.max() < (0.2 if shape is history.small_cliques else 0.06)


@pytest.mark.parametrize("shape", [history.year_of_ladder, history.long_chain])
def test_a_leads_interval_holds_the_truth_93_to_97_times_in_100(shape):
    assert 0.93 <= history.coverage_of_leads(shape, 2000, np.random.default_rng(0)) <= 0.97


def test_a_long_history_does_not_widen_the_current_versions():
    past = history.long_chain(2000, np.random.default_rng(0))
    margins = [rating.margin for rating in fit_pairs(past.pairs, 2, past.before).ratings]
    assert np.median(margins[-past.bots :]) < 55 < np.median(margins[: past.bots])


def test_a_large_star_of_lopsided_results_is_fitted_as_exactly_as_a_small_one():
    wins = np.zeros((300, 300))
    wins[0, 1:], wins[1:100, 0], wins[1, 2], wins[2, 1] = 50, 20, 10**7, 10**7
    ours, exact = (fit_pairs(pairs_of_matrix(wins), 2, exact_up_to=limit).ratings for limit in (100, 300))
    shifts = [our.elo - true.elo for our, true in zip(ours, exact, strict=True)]
    assert np.ptp(shifts) < 0.01 and abs(shifts[0]) < 1  # The weights of the mean are estimates too.
    assert [rating.margin for rating in ours] == pytest.approx([rating.margin for rating in exact], rel=0.03)


def test_a_lead_leaves_out_the_doubt_that_both_versions_share():
    wins = np.zeros((6, 6))
    wins[:3, :3], wins[0, 3], wins[3, 0] = 500, 1, 1
    wins[3, 4:] = wins[4:, 3] = 200
    ratings, leads = fit_pairs(pairs_of_matrix(wins), 2, before={5: 4})
    assert ratings[4].margin > 300
    assert leads[5].margin == pytest.approx(1.96 * 400 / math.log(10) * math.sqrt(2 / 100), rel=0.01)


def test_a_lead_between_versions_that_no_games_link_is_isolated():
    wins = np.zeros((4, 4))
    wins[0, 1] = wins[1, 0] = 500
    wins[2, 3] = wins[3, 2] = 5
    ratings, leads = fit_pairs(pairs_of_matrix(wins), 2, before={2: 0, 3: 1})
    assert [rating.isolated for rating in ratings] == [True, True, False, False]
    assert leads[2].isolated and leads[2].margin > UNRATED.margin


def test_a_tally_in_batches_of_any_order_with_repeats_reads_as_it_does_whole():
    rng, tally = Random(0), Counter()
    labels = [f"{bot}.{version}" for bot in (1, 9, 10, 12345) for version in (1, 2, 10, 700)]
    for _ in range(300):
        result = GameResult((9, 5, 0), rng.choice([(1, 2, 3), (1, 1, 3), (1, 1, 1)]))
        tally.update(count_game(rng.sample(labels, 3), [Move(0, "roll", rng.randrange(99))], result))
    items = [(key.encode(), b"%d" % count) for key, count in tally.items()]
    rng.shuffle(items)
    batches = [{key: b"1" for key, _ in items[:50]}, {}]
    batches += [dict(items[start : start + 7]) for start in range(0, len(items), 7)]
    _, totals, pairs = read_large_tally(batches)

    whole = read_tally(tally)
    assert list(totals) == labels
    assert all(map(np.array_equal, pairs, pairs_of_totals({label: whole[label] for label in labels})))
    for own in whole.values():
        own.beat, own.tied = {}, {}
    assert totals == whole


def test_an_empty_tally_has_no_versions():
    versions, totals, pairs = read_large_tally([{}])
    assert (versions, totals, fit_pairs(pairs, 2)) == ([], {}, ([], {}))
