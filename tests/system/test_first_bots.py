"""The first bots that a reader meets: the README's, and the protocol's on a real arena."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.arena_in_parts import ArenaInParts
from tests.programs import require

ROOT = Path(__file__).parents[2]


def block(page, language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    [found] = [text for text in blocks if holding in text]
    return found


@pytest.fixture
def node_bot():
    command = [require("node"), ROOT / "examples" / "node-bot.js", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as node:
        yield re.search(r"http://[\d.:]+", node.stdout.readline())[0]
        node.kill()


def test_the_node_bot_is_registered_with_curl_and_rated_at_every_table_size(commands, node_bot):
    require("curl")
    admin = ArenaInParts(commands, house_bots=True).admin()
    calls = block("docs/protocol.md", "sh", "ringtail").replace("http://127.0.0.1:8000", admin.url)
    calls = calls.replace('"cautious"]', '"cautious"], "rounds": 2')
    subprocess.run(["bash", "-ec", calls.replace("http://127.0.0.1:8081", node_bot)], check=True)
    [first] = admin.everything("/tournaments")
    ids = {2: first["id"]}
    admin.register("twin", node_bot)
    for size in (3, 4):  # At these, `random` beats a good bot in one game of twenty.
        bots = ["nodey", "random", "cautious", "twin"][:size]
        ids[size] = admin.start(bots=bots, table_size=size, rounds={3: 3, 4: 2}[size])
    for size, id in ids.items():
        admin.finish(id)
        rows = {row["bot"]: row for row in admin.everything("/leaderboard", table_size=size)}
        assert (rows["nodey"]["games"], rows["nodey"]["faults"]) == ({2: 8, 3: 9, 4: 8}[size], 0)
        assert rows["nodey"]["rating"] > rows["random"]["rating"]


def test_the_python_bot_plays(commands):
    (commands.folder / "bot.py").write_text(block("README.md", "python", "decide"))
    play = commands.run("panda", "play", "bot.py", "random", "--games", 2, "--jobs", 1, "--json")
    assert play.process.wait() == 0
    assert re.findall(r'"faults": (\d+)', play.output) == ["0", "0"]


def test_the_readmes_loop_runs_as_far_as_the_arena(commands):
    lines = block("README.md", "sh", "panda new").partition("panda signup")[0].splitlines()
    for line in lines:
        words = shlex.split(line, comments=True)
        few_games = ("--games", 4, "--jobs", 1) if words[1] in ("play", "tune", "compare") else ()
        step = commands.run(*words, *few_games)
        assert step.process.wait() == 0, step.output
    assert len(lines) == 5
