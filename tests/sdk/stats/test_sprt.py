import math

import pytest

from benchmarks.simulations.comparisons import compare
from sdk.stats.sprt import MAX_GAP, Gap, Sprt


def repeat(first, second):
    test = Sprt()
    for _ in range(100):
        test.add(first, second)
    return test


@pytest.mark.parametrize("pair", [(1, 0), (0, 1), (0.5, 0.5)])
def test_identical_bots_soon_show_no_difference(pair):
    test = repeat(*pair)
    assert (test.verdict, test.pairs, test.progress) == ("no difference", 55, 1)
    assert -20 < test.gap.low < test.gap.elo == 0 < test.gap.high < 20


def test_a_bot_that_always_wins_is_better_by_a_finite_gap():
    test = repeat(1, 1)
    assert (test.verdict, test.pairs) == ("better", 70)
    assert 400 < test.gap.low < test.gap.elo < test.gap.high == MAX_GAP


def test_swapping_the_bots_mirrors_the_result():
    ahead, behind = repeat(1, 0.5), repeat(0, 0.5)
    assert (ahead.verdict, behind.verdict) == ("better", "worse")
    assert ahead.gap.elo == pytest.approx(400 * math.log10(3))
    assert behind.gap == pytest.approx((-ahead.gap.elo, -ahead.gap.high, -ahead.gap.low), abs=0.02)


def test_nothing_is_known_before_the_first_pair():
    test = Sprt()
    assert (test.verdict, test.gap, test.progress) == ("undecided", Gap(0, -MAX_GAP, MAX_GAP), 0)


def test_pairs_after_the_verdict_change_nothing():
    test = repeat(1, 1)
    gap = test.gap
    assert test.add(0, 0) == "better"
    assert test.gap == gap


@pytest.mark.parametrize("mirrored", [0, 0.7])
@pytest.mark.parametrize(("gap", "right"), [(0, "no difference"), (60, "better")])
def test_it_is_wrong_no_more_often_than_it_says(gap, right, mirrored):
    """benchmarks/ratings.py has more runs, and a weaker bot's are the mirror of a stronger one's."""
    result = compare(gap, 200, mirrored, margin=60, error=0.1)
    assert result.verdicts[right] >= 0.9
    assert result.coverage >= 0.9


@pytest.mark.parametrize(
    "option", [{"margin": 0}, {"margin": 401}, {"margin": math.nan}, {"error": 0}, {"error": 0.5}]
)
def test_an_option_out_of_range_is_refused_by_name(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        Sprt(**option)


def test_a_result_that_no_game_can_have_is_refused():
    with pytest.raises(ValueError, match=r"0, 0\.5 or 1"):
        Sprt().add(17, 0)
