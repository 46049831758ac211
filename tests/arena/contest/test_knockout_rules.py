"""A knockout's draw, and how its matches are decided."""

import random

import pytest

from arena.contest.core.knockout import MAX_TEAMS, SPARE_GAMES, PlayedRound, StoredKnockout, decide, draw
from arena.contest.core.results import ResultPart
from arena.contest.core.stages import PlayLimits
from sdk.api_replies.contest.knockout import MatchResult


def played_out(teams, chance, upsets):
    """Teams are numbered by their seeds."""
    seeds = range(1, teams + 1)
    knockout = StoredKnockout(
        id="",
        stage="",
        result=1,
        games=2,
        limits=PlayLimits(),
        entries=dict.fromkeys(seeds),
        slots=draw(seeds, chance),
    )
    while not knockout.is_finished:
        pairs = [match.teams for match in knockout.matches() if match.round == len(knockout.rounds)]
        winners = [chance.randrange(2) if upsets else pair.index(min(pair)) for pair in pairs]
        knockout.rounds.append(
            PlayedRound(ResultPart("", {}), [MatchResult(side, [], "games", 0) for side in winners])
        )
    return knockout


@pytest.mark.parametrize("teams", range(2, MAX_TEAMS + 1))
def test_the_best_get_the_byes_and_meet_last(teams):
    knockout = played_out(teams, random.Random(teams), upsets=False)
    matches, size = knockout.matches(), len(knockout.slots)
    assert len(matches) == teams - 1 and teams <= size < 2 * teams
    in_first_round = {team for match in matches if match.round == 0 for team in match.teams}
    assert in_first_round == set(range(size - teams + 1, teams + 1))
    assert all(sum(match.teams) == (size >> match.round) + 1 for match in matches)


def test_a_place_in_the_bracket_says_nothing_of_a_seed():
    assert {draw(range(1, 9), random.Random(seed)).index(1) for seed in range(60)} == set(range(8))


@pytest.mark.parametrize("teams", [2, 3, 5, 8, 13])
def test_what_is_known_does_not_depend_on_the_results_that_are_not(teams):
    knockout = played_out(teams, random.Random(teams), upsets=True)
    for known in range(teams):
        before = knockout.matches(known)
        assert before[:known] == knockout.matches()[:known]
        other = played_out(teams, random.Random(teams), upsets=True)
        for match in other.matches()[known:]:
            results = other.rounds[match.round].results
            place = next(place for place, result in enumerate(results) if result is match.result)
            results[place] = MatchResult(1 - match.result.winner, [], "seed", 0)
        assert other.matches(known) == before


@pytest.mark.parametrize(
    ("games", "expected"),
    [
        ("0001" + "11", (0, 4, "games", 2)),
        ("1011" + "00", (1, 4, "games", 3)),
        ("11-0" + "00", (1, 4, "games", 1)),  # The draw settled it, but a win is what to watch.
        ("0101" + "1011", (1, 8, "extra_games", 7)),
        ("0101" + "0-11", (0, 6, "extra_games", 4)),
        ("0110" + "10", (1, 6, "seed", 4)),
        ("----" + "--", (1, 6, "seed", 5)),
    ],
)
def test_a_level_match_goes_on_by_pairs_and_then_to_the_higher_seed(games, expected):
    winners = [None if game == "-" else int(game) for game in games]
    result = decide(winners, 4, higher_seed=1, watchable=range(len(winners)))
    assert (result.winner, len(result.games), result.settled_by, result.deciding_game) == expected


def test_a_match_of_void_games_ends_with_nothing_to_watch():
    assert decide([None] * (2 + SPARE_GAMES), 2, 0, []) == MatchResult(0, [None] * 18, "seed", None)
