"""The sums behind the charts, and how numbers are written."""

from types import SimpleNamespace

import pytest

from arena.web import formatting
from arena.web.charts import (
    LatencyBand,
    head_to_head_grid,
    latency_bands,
    lead_level,
    percent_won,
    podium,
    rating_axis,
)
from sdk.stats.standings import Record


def rated(rating, margin):
    return SimpleNamespace(games=1, rating=rating, rating_high=rating + margin)


def test_a_newcomers_huge_interval_runs_off_the_axis_and_squashes_no_one():
    axis = rating_axis([rated(1450, 30), rated(1550, 30), rated(1500, 1900)])
    assert list(axis.ticks) == [1400, 1450, 1500, 1550, 1600]
    assert (axis.x(-400), axis.x(1500), axis.width(-400, 3400)) == ("0.00%", "50.00%", "100.00%")


@pytest.mark.parametrize(
    ("ranks", "shown"), [([1, 2, 3, 4], [1, 2, 3]), ([1, 1], [1, 1]), ([1, 2, 2, 2], [1]), ([1] * 4, [])]
)
def test_the_podium_never_picks_among_bots_that_tie(ranks, shown):
    assert [row.rank for row in podium([SimpleNamespace(rank=rank) for rank in ranks])] == shown


def test_the_grid_has_the_pages_bots_that_met_and_the_pinned_one():
    met = {"a": {"c"}, "b": {"z"}, "c": {"a"}, "z": {"b"}}
    assert head_to_head_grid(met, ["a", "b", "c", "d"], None) == (["a", "c"], ["a", "c"])
    assert head_to_head_grid(met, ["a", "b", "c", "d"], "z") == (["z", "a", "c"], ["a", "b", "c"])


def test_one_lucky_win_is_drawn_paler_than_a_rout():
    records = [Record(1, 0, 0), Record(90, 0, 0), Record(50, 3, 49), Record(0, 0, 90)]
    assert list(map(lead_level, records)) == [1, 4, 0, -4]


@pytest.mark.parametrize(
    ("wins", "draws", "losses", "shown"), [(22, 2, 16, 58), (999, 1, 0, 99), (7, 0, 0, 100)]
)
def test_rivals_percentages_add_up_to_100_and_only_a_clean_sweep_is_100(wins, draws, losses, shown):
    assert percent_won(Record(wins, draws, losses)) == shown
    assert percent_won(Record(losses, draws, wins)) == 100 - shown


def test_latency_bands_run_from_the_quickest_call_to_the_slowest():
    assert latency_bands({2: 1, 4: 2, 10: 1}) == [
        LatencyBand(2, 0.75),
        LatencyBand(5, 0),
        LatencyBand(10, 0.25),
    ]
    assert latency_bands({30_000: 1}) == [LatencyBand(5000, 1)]
    assert latency_bands({}) == []


@pytest.mark.parametrize(
    ("share", "written"), [(0, "0%"), (0.001, "<1%"), (0.5, "50%"), (0.999, ">99%"), (1, "100%")]
)
def test_only_none_is_0_percent_and_only_all_is_100(share, written):
    assert formatting.percent(share) == written


def test_a_number_loses_only_the_zeros_after_its_point():
    assert [formatting.number(value) for value in (0, 1200, 10.5, 22.333)] == ["0", "1,200", "10.5", "22.33"]


def test_a_precise_percentage_is_0_or_100_only_for_none_or_all():
    shares = (0, 0.0001, 0.786, 0.9999, 1)
    assert list(map(formatting.precise_percent, shares)) == ["0.0%", "0.1%", "78.6%", "99.9%", "100.0%"]


def test_a_long_name_is_cut_only_to_a_part_that_tells_it_from_the_others():
    shortened = {
        "rocky": "rocky",
        "cs101_autumn_trash_panda_agent_team_07": "…agent_team_07",
        "cs101_autumn_trash_panda_agent_team_08": "…agent_team_08",
        "blue_team_trash_panda_agent": "blue_team_tras…",
        "cs101_autumn_team_1_trash_panda_agent": "cs101_autumn_team_1_trash_panda_agent",
    }
    assert {name: formatting.short_name(name, shortened) for name in shortened} == shortened
