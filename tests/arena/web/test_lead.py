"""A tournament has a winner only if its games can tell."""

from types import SimpleNamespace

import pytest

from arena.service.standings import Lead, _find_lead
from sdk.stats.standings import standings


@pytest.mark.parametrize(
    ("won", "lost", "first", "rivals"),
    [(18, 2, [1], []), (12, 8, [1], [2]), (10, 10, [1, 2], []), (2, 0, [1], [2])],
)
def test_a_lead_within_the_noise_is_too_close_to_call(won, lost, first, rivals):
    tally = {"1|beat|2": won, "2|beat|1": lost}
    tally |= {"1|seat|0|win": won, "1|seat|0|loss": lost, "2|seat|1|win": lost, "2|seat|1|loss": won}
    rows = [
        SimpleNamespace(unplayed=0, **{name: getattr(row, name) for name in row.__struct_fields__})
        for row in standings(tally, 2)
    ]
    assert _find_lead(SimpleNamespace(items=rows, _names={"1": "1", "2": "2"})) == (first, rivals)
    assert Lead(first, rivals).winner == (1 if won == 18 else None)
