from sdk.cli.standings import print_standings

ROW = {
    "rank": 1, "bot": "rocky", "version": 1, "owner": None, "rating": 1612.4, "rating_low": 1580.0,
    "rating_high": 1644.8, "games": 10, "wins": 6, "draws": 1, "losses": 3, "points": 6.5,
    "mean_score": 17.25, "faults": 0, "forfeits": 0, "latency_ms": {"p50": 1, "p95": 4},
}  # fmt: skip


def test_a_pipe_gets_plain_aligned_text_with_inert_names(capsys):
    other = ROW | {"rank": 2, "bot": "[red]熊\x1b", "version": 3, "faults": 2, "withdrawn": True}
    print_standings([ROW, other])
    assert capsys.readouterr().out.splitlines() == [
        "#  bot          rating  95% interval  games  W-D-L  points  score  faults  p95 ms  status",
        "1  rocky          1612  1580 to 1645     10  6-1-3   65.0%   17.2       0       4",
        "2  [red]熊\ufffd v3    1612  1580 to 1645     10  6-1-3   65.0%   17.2       2       4  withdrawn",
    ]


def test_a_share_is_shown_with_its_interval(capsys):
    print_standings([ROW | {"share": 0.65, "share_low": 0.3537, "share_high": 0.8631}])
    assert "65.0%       35% to 86%" in capsys.readouterr().out
