"""SOURCE: the games of a file, a tournament or a bot."""

from pathlib import Path

import click
import pytest

from sdk import ArenaClient
from sdk.cli.replay_source import GameSource
from tests.sdk.cli.terminal_session import panda, write
from tests.sdk.fixtures import fresh


@pytest.fixture(scope="module")
def tournament(arena):
    with ArenaClient(arena, key="") as client:
        client.sign_up(fresh("ann"))
        return client.wait(client.start_tournament(["random", "cautious"], rounds=3, seed=1).id).id


def ids(source, most=100):
    return [replay.id for replay in GameSource(source, most)]


def test_a_file_is_read_up_to_the_limit_which_is_told(capsys):
    panda("play", "random", "random", "--games", 3, "--jobs", 1, "--replay", "games.jsonl")
    assert [id[-1] for id in ids("games.jsonl", 3)] == ["1", "2", "3"]
    assert capsys.readouterr().err == ""
    assert len(ids("games.jsonl", 2)) == 2
    assert "Only the first 2 games" in capsys.readouterr().err

    write("cut.jsonl", Path("games.jsonl").read_bytes()[:-100])
    assert len(ids("cut.jsonl", 2)) == 2
    with pytest.raises(click.ClickException, match="Game 3: This replay can't be read"):
        ids("cut.jsonl")


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "no games"), (b"<html>", "a web page"), (b"{}\x80\x81", "not text")]
)
def test_what_is_no_file_of_replays_says_so(content, message):
    with pytest.raises(click.ClickException, match=message):
        ids(write("games.jsonl", content))


def test_a_tournament_and_a_bot_give_their_games_by_any_address(arena, tournament):
    games = ids(f"{arena}/tournaments/{tournament}")
    assert len(set(games)) == 6
    for path in (f"tournaments/{tournament}/games", f"tournaments/{tournament}/replays", "bots/random/games"):
        assert sorted(ids(f"{arena}/api/v1/{path}")) == sorted(games)
    assert ids(f"{arena}/games/{games[2]}") == [games[2]]

    source = GameSource(f"{arena.removeprefix('http://')}/bots/Cautious#games", 2)
    assert (len(list(source)), source.bot) == (2, "cautious")


def test_a_bots_address_keeps_its_filters(arena, tournament):
    wins = {game.id for game in ArenaClient(arena).bot_games("cautious", result="win")}
    assert set(ids(f"{arena}/bots/cautious?result=win")) == wins
    with pytest.raises(click.ClickException, match="no games"):
        ids(f"{arena}/bots/cautious?bot=search")
    with pytest.raises(click.ClickException, match="no bot named nobody"):
        ids(f"{arena}/bots/nobody")
