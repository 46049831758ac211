"""A tournament's figures come from the games that were played, and from whole deals if it is duplicate."""

from collections import Counter, defaultdict

import msgspec
import pytest

from arena.core.queue import PlayedGame
from sdk.cli.tournament import _print_results
from sdk.client import Standings, Tournament
from sdk.referee.game import GameResult
from sdk.stats.deals import deal_of
from sdk.stats.standings import standings
from sdk.stats.tally import count_game
from tests.arena.api.client import with_settings
from tests.crowd import SHORT_GAMES
from tests.sdk.referee.scripted import Scripted, play
from workers.play.dispatch import choose

INTERVALS = ("share_low", "share_high", "rating_low", "rating_high")


def play_out(user, withdrawn=(), **options):
    """Start a tournament, and play it in this process as a worker would."""
    id, store = user.start(**options)["id"], user.arena.store
    for name in withdrawn:
        store.tournaments.withdraw(id, store.bots.directory().named(name).id)
    store.queue.open_lease("heat")
    while picks := choose(queue := store.queue.read(), 100, store.queue.unbegun, "heat", 100):
        for pick in store.queue.claim("heat", queue, picks, queue.tournaments):
            players = [None if bot.id in pick.active.withdrawn else Scripted() for bot in pick.bots]
            store.recorder.record("heat", PlayedGame(pick, 1, 2, play(*players, setup=pick.setup)))
    store.tournaments.close(id)
    return user.get(f"/tournaments/{id}")


def rows_of(user, id):
    return {row["bot"]: row for row in user.get(f"/tournaments/{id}/standings")["items"]}


def intervals_shown(user, id):
    return {bot: [row[name] for name in INTERVALS] for bot, row in rows_of(user, id).items()}


def intervals_from_replays(user, id, by_deal=True):
    tally, games_by_seed = Counter(), defaultdict(list)
    for game in user.get(f"/tournaments/{id}/games", limit=500)["items"]:
        bots, result = [player["bot"] for player in game["players"]], GameResult(**game["result"])
        games_by_seed[user.get(f"/games/{game['id']}/replay")["seed"]].append((bots, result))
        tally += count_game(bots, [], result)
    deals = Counter(map(deal_of, games_by_seed.values())) if by_deal else None
    return {
        row.bot: [getattr(row, name) for name in INTERVALS]
        for row in standings(tally, len(bots), deals=deals)
    }


@pytest.fixture
def trio(pair, ann, crowd):
    ann.register("third", crowd.url("third"))


@pytest.mark.parametrize("table_size", [2, 3])
def test_a_duplicate_tournaments_intervals_are_by_deal(trio, ann, table_size):
    id = play_out(ann, duplicate=True, rounds=6, table_size=table_size, seed=1, rules=SHORT_GAMES)["id"]
    shown = intervals_shown(ann, id)
    assert shown == intervals_from_replays(ann, id) != intervals_from_replays(ann, id, by_deal=False)


def test_a_tournament_in_which_nothing_was_played_claims_nothing(pair, ann, capsys):
    tournament = play_out(ann, withdrawn=["bandit"], rounds=5)
    assert tournament.items() >= {"games_unplayed": 10, "games_rated": 0, "rated": False}.items()
    assert tournament["unrated_reason"] == "No game was played."
    for row in rows_of(ann, tournament["id"]).values():
        assert [row[name] for name in ("unplayed", "rating", *INTERVALS)] == [10, 1500, 0, 1, -460, 3460]

    for path in (f"/tournaments/{tournament['id']}", "/tournaments"):
        page = ann.http.get(path).text
        assert "of 10 games, 10 never played" in page and "unrated" in page
        for claim in (
            'class="podium"',
            'class="rating"',
            "1\N{NO-BREAK SPACE}ms",
            " wins.",
            "</b> won",
            "100.0%",
        ):
            assert claim not in page

    results = ann.send("GET", f"/tournaments/{tournament['id']}/standings").data
    _print_results(msgspec.convert(tournament, Tournament), msgspec.json.decode(results, type=Standings))
    heading, *_, ending = capsys.readouterr().out.splitlines()
    assert heading.split() == ["bot", "owner", "games", "unplayed", "W-D-L", "forfeits", "status"]
    assert ending == "No game was played, so nothing is rated: bandit had been withdrawn."


def test_walkovers_give_points_but_move_no_rating(trio, ann):
    options = {"rounds": 3, "bots": ["rocky", "bandit", "third"], "withdrawn": ["third"]}
    tournament = play_out(ann, **options)
    assert tournament.items() >= {"games_unplayed": 12, "games_rated": 6, "rated": True}.items()
    rows = rows_of(ann, tournament["id"])
    assert rows["rocky"]["points"] + rows["bandit"]["points"] == 18
    assert rows["rocky"]["share_high"] - rows["rocky"]["share_low"] > 0.38  # As from 6 games, and not 12.
    ann.arena.store.ratings.refit(2)
    leaders = {row["bot"]: (row["rating"], row["rating_low"]) for row in ann.get("/leaderboard")["items"]}
    assert {bot: (row["rating"], row["rating_low"]) for bot, row in rows.items()} == leaders | {
        "third": (1500, -460)
    }


def test_two_bots_that_play_beside_an_empty_seat_are_rated_only_in_their_tournament(trio, ann):
    tournament = play_out(ann, withdrawn=["third"], table_size=3, rounds=2)
    assert (tournament["games_unplayed"], tournament["unrated_reason"]) == (
        0,
        "Every game had a withdrawn bot.",
    )
    rows = rows_of(ann, tournament["id"])
    assert rows["third"]["rating_low"] == -460 < rows["rocky"]["rating_low"]


@with_settings(rated="admin")
def test_a_tournament_among_one_members_bots_does_not_end_as_rated(trio, admin):
    tournament = play_out(admin, bots=["rocky", "third"], rounds=1)
    assert (tournament["rated"], tournament["unrated_reason"]) == (
        False,
        "Every game had two bots with the same owner.",
    )
