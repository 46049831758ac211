import subprocess
import sys
from collections import Counter

import msgspec
import pytest

from sdk.cli.standings import print_standings
from sdk.protocol.wire import Fault
from sdk.referee.game import GameResult, Move
from sdk.stats.standings import Latency, Profile, Record, head_to_head, profile, standings
from sdk.stats.tally import count_game, read_tally


@pytest.fixture
def tally():
    moves = [Move(0, "roll", 3), Move(0, "stop", 5), Move(2, "stop", 1024, Fault.TIMEOUT)]
    total = Counter()
    total.update(count_game("abc", moves, GameResult((20, 10, 5), (1, 2, 3), (2,))))
    total.update(count_game("bca", [Move(1, "stop", asked=False)], GameResult((15, 4, 15), (1, 3, 1))))
    return total


def test_a_row_sums_up_a_bots_games(tally):
    rows = standings(tally, 3)
    assert [(r.rank, r.bot, r.games, r.wins, r.draws, r.losses, r.points, r.mean_score) for r in rows] == [
        (1, "a", 2, 1, 1, 0, 1.75, 17.5),
        (2, "b", 2, 0, 1, 1, 1.25, 12.5),
        (3, "c", 2, 0, 0, 2, 0, 4.5),
    ]
    assert [(row.faults, row.forfeits, row.latency_ms) for row in rows] == [
        (0, 0, Latency(3, 5)),
        (0, 0, Latency(0, 0)),
        (1, 1, Latency(1024, 1024)),
    ]
    assert rows[0].rating > rows[1].rating > rows[2].rating
    assert all(row.rating_low < row.rating < row.rating_high for row in rows)


def test_equal_points_share_a_rank_in_the_order_of_their_labels():
    rows = standings({"c|beat|a": 1, "b|beat|a": 1}, 2)
    assert [(row.rank, row.bot) for row in rows] == [(1, "b"), (1, "c"), (3, "a")]


def test_an_entrant_with_no_game_has_numbers_and_a_wide_interval(tally):
    *played, waiting = standings(tally, 3, labels=["new", "a"])
    assert played == standings(tally, 3)
    assert msgspec.to_builtins(waiting) == {
        **dict.fromkeys(["share", "share_low", "share_high"]),
        "isolated": False,
        "rank": 3,
        "bot": "new",
        "version": 1,
        "owner": None,
        "rating": 1500,
        "rating_low": -460,
        "rating_high": 3460,
        **dict.fromkeys(
            ["games", "wins", "draws", "losses", "points", "mean_score", "faults", "forfeits"], 0
        ),
        "latency_ms": {"p50": 0, "p95": 0},
    }


def test_an_empty_tally_gives_empty_results():
    assert standings({}, 2) == []
    assert head_to_head({}) == {}
    assert profile({}, "a") == Profile(0, {}, {}, {}, 0, Latency(0, 0), {})


@pytest.mark.parametrize(("slow_calls", "p95"), [(5, 9), (6, 112)])
def test_a_percentile_is_the_least_time_that_so_many_calls_kept_within(slow_calls, p95):
    assert profile({"a|ms|112": slow_calls, "a|ms|9": 100 - slow_calls}, "a").latency_ms == Latency(9, p95)


def test_head_to_head_shows_each_meeting_from_both_sides(tally):
    assert head_to_head(tally) == {
        "a": {"b": Record(1, 1, 0), "c": Record(2, 0, 0)},
        "b": {"a": Record(0, 1, 1), "c": Record(2, 0, 0)},
        "c": {"a": Record(0, 0, 2), "b": Record(0, 0, 2)},
    }


def test_standings_and_head_to_head_can_share_one_reading(tally):
    totals = read_tally(tally)
    assert standings(totals, 3, ["new"]) == standings(tally, 3, ["new"])
    assert head_to_head(totals) == head_to_head(tally)


def test_an_isolated_group_is_marked_and_comes_last_by_the_low_end_of_its_intervals(capsys):
    rows = standings(games_of({"ab": 6, "bc": 6, "ca": 4, "xy": 900, "yx": 100}), 2)
    rows.sort(key=lambda row: -row.rating_low)
    assert [(row.bot, row.isolated) for row in rows[3:]] == [("x", True), ("y", True)]
    assert not any(row.isolated for row in rows[:3])
    print_standings(rows)
    _, *lines, _, note = capsys.readouterr().out.splitlines()
    assert [line.endswith("isolated") for line in lines] == [False] * 3 + [True] * 2
    assert note.startswith("No chain of games links an isolated bot")


def test_head_to_head_leaves_out_bots_that_never_met():
    assert list(head_to_head({"a|beat|b": 1, "c|beat|d": 1, "a|beat|c": 0})["a"]) == ["b"]


def test_a_profile_splits_results_by_seat_and_by_opponent(tally):
    assert profile(tally, "c") == Profile(
        games=2,
        by_seat={1: Record(0, 0, 1), 2: Record(0, 0, 1)},
        by_opponent={"a": Record(0, 0, 2), "b": Record(0, 0, 2)},
        faults={"timeout": 1},
        forfeits=1,
        latency_ms=Latency(1024, 1024),
        latency_histogram={1024: 1},
    )


@pytest.mark.parametrize("label", "abc")
def test_a_profile_needs_only_the_keys_that_mention_its_label(tally, label):
    own = {
        key: n for key, n in tally.items() if key.startswith(f"{label}|") or key.endswith(f"|beat|{label}")
    }
    assert profile(own, label) == profile(tally, label)


@pytest.mark.process
def test_reading_rows_does_not_load_numpy():
    code = "import sys, sdk.stats.standings, sdk.stats.sprt; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def games_of(results):
    """A tally, from the number of times that each pair's first beat its second."""
    total = Counter()
    for pair, games in results.items():
        for _ in range(games):
            total.update(count_game(pair, [], GameResult((9, 1), (1, 2))))
    return total


def test_a_gauntlets_challenger_is_not_first_for_having_played_the_most():
    rows = standings(games_of({"bc": 12, "ca": 11, "ac": 1, "cd": 10, "dc": 2}), 2)
    assert [(row.rank, row.bot, row.points, row.share) for row in rows] == [
        (1, "b", 12, 1),
        (2, "c", 21, 0.5833),
        (3, "d", 2, 0.1667),
        (4, "a", 1, 0.0833),
    ]


def test_a_shares_interval_is_wilsons():
    behind, ahead = standings(games_of({"ab": 81, "ba": 182}), 2)[::-1]
    assert (behind.share_low, behind.share_high) == (0.2553, 0.3662)
    assert (ahead.share_low, ahead.share_high) == (0.6338, 0.7447)


def test_when_all_forfeit_all_lose():
    moves = [Move(seat, "stop", 1000, Fault.TIMEOUT) for seat in (0, 1)]
    rows = standings(count_game("ab", moves, GameResult((0, 0), (1, 1), (0, 1))), 2)
    assert [(row.draws, row.losses, row.points) for row in rows] == [(0, 1, 0)] * 2


def test_a_stored_time_below_zero_counts_as_no_time():
    found = profile({"a|ms|-3": 5, "a|ms|0": 2, "a|seat|0|win": 1}, "a")
    assert (found.latency_histogram, found.latency_ms) == ({0: 7}, Latency(0, 0))
