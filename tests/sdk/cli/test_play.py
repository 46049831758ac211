import json
import os
import socket
from pathlib import Path

import pytest

from tests.sdk.cli.terminal_session import FIRST, SHORT, games_in, panda, panda_json, serving, write

GAMBLER = """
import random
def decide(decision):
    print("thinking")
    return random.choice(list({action.id for action in decision.legal_actions}))
"""
DIARIST = """
import dataclasses
from sdk import Reply
def decide(decision):
    seen = dataclasses.replace(decision, game=decision.game.rules, last=None)
    with open("diary.txt", "a") as diary:
        print(seen, file=diary)
    return Reply(decision.legal_actions[-1], memory=decision.number)
"""
CANCELLED = """
import asyncio
async def ask(decision):
    task = asyncio.create_task(asyncio.Event().wait())
    task.cancel()
    await task
"""


@pytest.mark.process
def test_one_game_is_told_turn_by_turn_with_inert_notes():
    write(
        "bot.py", "from sdk import Reply\ndecide = lambda d: Reply(d.legal_actions[0], note='a\\x1b[2J\\nb')"
    )
    told = panda("play", "bot.py", "cautious", *SHORT, "--seed", 1, "--html", "game.html").stdout
    assert "bot starts turn 1." in told
    assert '"a\ufffd[2J\ufffdb"' in told
    assert "cautious wins." in told
    assert "<html" in Path("game.html").read_text(encoding="utf-8")


@pytest.mark.process
def test_a_seed_gives_the_same_games_on_any_number_of_cores(no_pool):
    write("bot.py", GAMBLER)
    for jobs in (1, 2):
        options = ["--games", 6, *SHORT, "--seed", 7, "--jobs", jobs, "--replay", f"{jobs}.jsonl"]
        results = panda_json("play", "bot.py", "cautious", "bot.py", *options)
    games = games_in("1.jsonl")
    assert games == games_in("2.jsonl")
    assert len({json.dumps(players) for players, _ in games}) == 6
    assert list(results) == ["games", "decisions", "seed", "items"]
    assert results["seed"] == "7"
    assert (results["games"], results["decisions"]) == (6, sum(len(actions) for _, actions in games))
    assert {row["bot"]: row["games"] for row in results["items"]} == {"bot": 6, "bot#2": 6, "cautious": 6}


@pytest.mark.process
def test_a_local_bot_sees_exactly_what_it_would_over_http():
    diary = Path("diary.txt")
    panda("play", write("bot.py", DIARIST), "cautious", "--seed", 1)
    local = diary.read_text()
    diary.unlink()
    with serving("bot.py") as (_, url):
        panda("play", url.replace("http://127.0.0.1", "localhost"), "cautious", "--seed", 1)
    assert diary.read_text() == local
    assert local.count("\n") > 20


@pytest.mark.process
def test_what_a_bot_prints_stays_out_of_the_json():
    result = panda("play", write("bot.py", "print('loading')" + GAMBLER), "random", "--json")
    assert json.loads(result.stdout)["games"] == 1
    assert "loading\nthinking" in result.stderr


@pytest.mark.process
@pytest.mark.parametrize("games", [1, 3])
def test_an_exception_shows_its_traceback_once_and_forfeits(games):
    write("bot.py", "def decide(decision):\n    raise ValueError(decision.number)\n")
    result = panda("play", "bot.py", "random", "--games", games, "--jobs", 1, "--json")
    assert result.stderr.count('bot.py", line 2, in decide') == 1
    assert json.loads(result.stdout)["items"][1]["forfeits"] == games


@pytest.mark.parametrize("decide", ["ask", "lambda decision: asyncio.run(ask(decision))"])
@pytest.mark.process
def test_a_bot_that_awaits_a_cancelled_task_has_a_fault_like_any_other(decide):
    result = panda("play", write("bot.py", f"{CANCELLED}decide = {decide}"), "random")
    assert "await task" in result.stderr
    assert "crash or error" in result.stdout
    assert "bot forfeited." in result.stdout


@pytest.mark.process
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def decide(decision):\n    while True: pass\n", "line 2, in decide\n    while True: pass"),
        ("import asyncio\nasync def decide(decision):\n    await asyncio.Event().wait()\n", "timeout"),
    ],
    ids=["plain", "async"],
)
def test_a_bot_that_hangs_times_out(source, message):
    result = panda("play", write("bot.py", source), "random", "--timeout-ms", 100, "--reserve-ms", 0)
    assert message in result.stderr
    assert "bot forfeited." in result.stdout


@pytest.mark.process
@pytest.mark.parametrize(
    ("source", "message"),
    [("import os\nos._exit(1)", "exited with status 1 as it was loaded"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_process_that_cannot_play_ends_the_run_and_spares_an_earlier_replay(source, message):
    panda("play", "random", "random", "--replay", "kept.json")
    earlier = Path("kept.json").read_text()
    options = ["--games", 9, "--jobs", 1, "--replay", "kept.json"]
    assert message in panda("play", write("bot.py", source), "random", *options, status=1).stderr
    assert Path("kept.json").read_text() == earlier


def test_a_url_with_nothing_behind_it_is_an_error():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        error = panda("play", f"127.0.0.1:{unheard.getsockname()[1]}", "random", status=1).stderr
    assert "can't be reached" in error


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["random"], 2, "2 to 4"),
        (["random"] * 5, 2, "2 to 4"),
        (["human", "human"], 2, "Only one"),
        (["random", "random", "--games", 0], 2, "--games"),
        (["random", "random", "--seed", "caf\udce9"], 2, "not text"),
        (["random", "random", "--secret", "caf\udce9"], 2, "not text"),
        (["random", "random", "--games", 2, "--html", "a.html"], 2, "one game"),
        (["random", "random", "--replay", "gone/a.json"], 2, "no folder"),
        (["random", "random", "--html", "gone/a.html"], 2, "no folder"),
    ],
)
def test_what_cannot_be_played_is_refused(args, status, message):
    assert message in panda("play", *args, status=status).stderr


@pytest.mark.parametrize("option", ["--html", "--replay"])
@pytest.mark.parametrize("mine", [FIRST, "<!doctype html><title>Me</title>", '{"format": 1}', "\0\xff"])
def test_a_file_of_another_kind_is_never_written_over(option, mine):
    write("mine", mine)
    assert "left as it is" in panda("play", option, "mine", "cautious", "random", status=2).stderr
    assert Path("mine").read_bytes() == mine.encode()


def test_a_page_replaces_only_a_page_and_a_replay_only_a_replay():
    write("page", "")
    for seed in ("first", "second"):
        panda("play", "random", "random", *SHORT, "--seed", seed, "--html", "page", "--replay", "game")
        write("game", json.dumps(json.loads(Path("game").read_bytes()), indent=2).encode("utf-16"))
    panda("play", "random", "random", "--html", "game", status=2)
    panda("play", "random", "random", "--replay", "page", status=2)
    panda("replay", "game", "--html", "game", status=2)
    assert panda_json("replay", "game")["seed"] == "second-1"
    panda("play", "random", "random", *SHORT, "--html", os.devnull, "--replay", os.devnull)


@pytest.mark.parametrize("other", ["out", "./out", "link"])
def test_a_page_and_a_replay_cannot_share_a_file(other):
    Path("link").symlink_to("out")
    error = panda("play", "random", "random", "--html", "out", "--replay", other, status=2).stderr
    assert "the same file" in error


@pytest.mark.process
def test_no_one_wins_a_game_that_everyone_forfeits():
    told = panda("play", write("bot.py", "decide = lambda decision: 'no'"), "bot.py").stdout
    assert "Everyone forfeited, so no one wins." in told
