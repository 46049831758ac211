"""SOURCE: the games of a file. Those of an arena are in test_arena_commands.py."""

from pathlib import Path

import click
import pytest

from sdk.cli.replay_source import GameSource
from tests.sdk.cli.terminal_session import panda, write


def ids(source, most=100):
    return [replay.id for replay in GameSource(source, most)]


@pytest.mark.process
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
