import pytest

from sdk.viewer.names import short_names

TEAM = "cs101_autumn_trash_panda_agent_team_"


@pytest.mark.parametrize(
    "expected",
    [
        {"rocky": "rocky", "dumpster-diver-deluxe": "dumpster-diver-deluxe"},
        {f"{TEAM}07": "cs101_autumn_tr…_team_07", f"{TEAM}08": "cs101_autumn_tr…_team_08"},
        {f"al_{TEAM}1": "al_cs101_autumn…t_team_1", f"bo_{TEAM}1": "bo_cs101_autumn…t_team_1"},
        {
            f"{TEAM}07_final_version": "cs101_au…7_final_version",
            f"{TEAM}08_final_version": "cs101_au…8_final_version",
        },
    ],
)
def test_a_long_name_keeps_what_tells_it_from_the_others(expected):
    assert short_names(list(expected)) == list(expected.values())


def test_names_that_would_become_alike_stay_whole():
    names = [f"cs101_autumn_trash_{group}_panda_agent_team_{team}" for group in "ab" for team in (1, 2)]
    assert short_names(names) == names
