"""`bot.py?draw=3&bold=true`, wherever a BOT goes."""

import json
import sys
from pathlib import Path

import pytest
import requests

from engine import Game
from sdk.authoring.loading import LoadError
from sdk.connect.code import BotCode
from sdk.local.entrants import parse_entrant
from sdk.referee.seat import GameSetup, Seat
from tests.sdk.cli.terminal_session import FIRST, SHORT, panda, serving, write

TELLER = """
from __future__ import annotations
from sdk import Reply
PARAMS: dict = {"draw": 1, "bold": False, "risk": 0.5, "mood": "calm", "table": [1]}
DOUBLE = 2 * PARAMS["draw"]
def decide(decision):
    return Reply(decision.legal_actions[0], note=repr([DOUBLE, *list(PARAMS.values())[:4]]))
"""
PROGRAM = """
import json, os, sys
note = " ".join(f"{name}={value}" for name, value in sorted(os.environ.items()) if "PANDA_PARAM" in name)
for line in sys.stdin:
    print(json.dumps({"action": json.loads(line)["legal_actions"][0]["id"], "note": note}), flush=True)
"""


def first_notes(*bots):
    panda("play", *bots, *SHORT, "--seed", 1, "--replay", "game.json")
    moves = json.loads(Path("game.json").read_bytes())["actions"]
    return [next(move["note"] for move in moves if move["seat"] == seat) for seat in range(len(bots))]


@pytest.mark.process
def test_every_kind_of_python_bot_gets_typed_values_before_its_next_line_runs():
    write("teller.py", TELLER)
    write("folder/bot.py", "from .rest import PARAMS, decide\n")
    write("folder/rest.py", TELLER)
    write("package/teller.py", TELLER)
    bots = (
        "teller.py?draw=3&bold=true&risk=1&mood=a%26b",
        "teller.py",
        "folder?risk=2e-1",
        "package.teller:decide?draw=-4",
    )
    assert first_notes(*bots) == [
        "[6, 3, True, 1.0, 'a&b']",
        "[2, 1, False, 0.5, 'calm']",
        "[2, 1, False, 0.2, 'calm']",
        "[-8, -4, False, 0.5, 'calm']",
    ]
    assert [player["bot"] for player in json.loads(Path("game.json").read_bytes())["players"]][:2] == [
        *bots[:2]
    ]


@pytest.mark.process
def test_a_program_gets_them_in_its_environment_with_the_defaults_of_its_manifest():
    write("listed/tell.py", PROGRAM)
    write("listed/bot.toml", f"run = '\"{sys.executable}\" tell.py'\n[params]\ndraw = 1\nbold = false\n")
    assert first_notes(f'cmd:"{sys.executable}" listed/tell.py?any=x', "listed?bold=1") == [
        "PANDA_PARAM_ANY=x",
        "PANDA_PARAM_BOLD=true PANDA_PARAM_DRAW=1",
    ]
    assert "no parameter drew" in panda("play", "listed?drew=1", "random", status=1).stderr


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("teller.py?drew=3", "no parameter drew. The bot has: draw, bold"),
        ("teller.py?draw=2.5", "must be a whole number, since its default is 1 and not 1.0"),
        ("teller.py?bold=maybe", "must be true or false"),
        ("teller.py?risk=nan", "must be a number"),
        ("teller.py?table=1", "table can't be set"),
        ("teller.py?draw", "'draw' is no parameter"),
        ("teller.py?draw=1&draw=2", "given twice"),
        ("teller.py?mood=%00", "is no parameter"),
        ("teller.py?mood=" + "x" * 1000, "may have 1,000 characters"),
        ("plain.py?draw=1", "It has no parameters"),
        ("cautious?draw=1", "cautious has no parameters"),
        ("gone.py?draw=1", "no file 'gone.py'"),
    ],
    ids=lambda text: text[:25],
)
def test_a_wrong_parameter_is_an_error(load, bot, message):
    write("teller.py", TELLER)
    write("plain.py", FIRST)
    with pytest.raises(LoadError) as refusal:
        load(bot)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "where", "params"),
    [
        ("localhost:81/play?draw=3", "http://localhost:81/play?draw=3", ""),
        ("localhost:81?flag", "http://localhost:81?flag", ""),
        ("https://example.com/bot.py?draw=3", "https://example.com/bot.py?draw=3", ""),
        ("cmd:./relay http://host/?draw=3", "./relay http://host/?draw=3", ""),
        ("cmd:./tiny 'a?b=c'", "./tiny 'a?b=c'", ""),
        ("cmd:./tiny --fast?draw=3&bold=true", "./tiny --fast", "draw=3&bold=true"),
        ("bots.rocky:Rocky?from=http://a:1", "bots.rocky", "from=http://a:1"),
    ],
)
def test_a_question_mark_that_belongs_to_a_url_or_a_command_stays_there(typed, where, params):
    entrant = parse_entrant(typed)
    assert (entrant.where, entrant.params) == (where, params)


def test_a_path_with_a_question_mark_is_still_a_path():
    for path in ("why?.py", "what?a=1/bot.py"):
        assert parse_entrant(write(path, FIRST)).where == str(Path(path).resolve())
    assert parse_entrant("why?.py?draw=1").params == "draw=1"


@pytest.mark.process
def test_a_served_bot_has_them_and_a_check_refuses_wrong_ones():
    write("teller.py", TELLER)
    with serving("teller.py?draw=4") as (_, url):
        reply = requests.post(url, data=Seat(GameSetup("a", ""), Game(), 0).ask(), timeout=30).json()
    assert reply["note"].startswith("[8, 4,")
    assert "no parameter drew" in panda("check", "teller.py?drew=4", status=1).stderr


def test_other_values_are_other_code_to_connect(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    write("teller.py", TELLER)
    queries = "", "?draw=2", "?draw=3&bold=true", "?bold=true&draw=3"
    digests = [BotCode(parse_entrant(f"teller.py{query}")).digest for query in queries]
    assert len(set(digests)) == 3
    assert digests[2] == digests[3]


@pytest.mark.process
def test_the_starters_parameter_changes_its_play():
    panda("new", "rocky")
    panda("play", "rocky.py?max_bust_chance=1", "rocky.py", "--seed", 1, "--replay", "game.json")
    moves = json.loads(Path("game.json").read_bytes())["actions"]
    assert {move["seat"] for move in moves if move["action"] == "stop"} == {1}
