import pytest

from engine import Rules, score
from engine.scoring import rank


@pytest.mark.parametrize(
    ("card", "counts", "points"),
    [
        ("shiny", (3, 2, 1, 0), (3, 0, 0, 0)),
        ("yum_yum", (3, 2, 1, 0), (4, 2, 0, 0)),
        ("feesh", (1, 2, 3, 4), (0, 1, 3, 5)),
        ("mmm_pie", (4, 3, 1, 0), (6, 2, 1, 0)),
        ("nanners", (3, 2, 1, 0), (7, 0, 0, 0)),
        ("feesh", (1, 0), (5, 0)),
        ("feesh", (0, 0), (0, 0)),
        ("blammo", (4, 4, 1, 0), (4, 4, 1, 0)),
    ],
)
def test_each_card_scores_as_printed(card, counts, points):
    assert score([{card: count} for count in counts]) == points


@pytest.mark.parametrize(
    ("card", "counts", "points"),
    [
        ("mmm_pie", (3, 3, 2, 1), (5, 5, 2, 1)),
        ("mmm_pie", (4, 3, 3, 1), (6, 1, 1, 1)),
        ("mmm_pie", (4, 3, 1, 1), (6, 2, 0, 0)),
        ("shiny", (4, 2, 2, 1), (3, 0, 0, 0)),
        ("feesh", (2, 2, 1, 1), (4, 4, 2, 2)),
        ("nanners", (1, 1, 1, 1), (6, 6, 6, 6)),
    ],
)
def test_a_tie_costs_one_point_never_below_zero_and_uses_one_place(card, counts, points):
    assert score([{card: count} for count in counts]) == points


def test_the_cards_add_up_under_the_rules_given():
    stashes = [{"shiny": 1, "feesh": 1, "blammo": 2}, {"feesh": 2}]
    assert score(stashes) == (8, 5)
    assert score(stashes, Rules(deck={"feesh": {"points": [1, 50, 0]}})) == (55, 1)


def test_equal_totals_share_a_rank():
    assert (rank([9, 9, 2]), rank([1, 7, 4, 4]), rank([0, 0])) == ((1, 1, 3), (4, 1, 2, 2), (1, 1))
