"""Ways to run a test's own code in the real sandbox."""

import asyncio
import json
import os
import textwrap
from functools import cache

import pytest

from arena.core.settings import Settings
from engine import Game
from sdk.referee.seat import GameSetup, Seat
from workers.sandbox.bot import playing
from workers.sandbox.proof import NoSandbox, open_sandbox


@cache
def real_sandbox():
    """Where there is none the test is skipped, except in CI."""
    try:
        return open_sandbox(Settings())
    except NoSandbox as problem:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(problem))


def first_request():
    game = Game(2, "seed")
    return Seat(GameSetup("game", "seed"), game, game.seat).ask()


def write_bot(folder, body="pass", top=""):
    """Write a bot whose decision runs `body`, and leaves what that returns in its memory."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bot.py").write_text(
        "import os, subprocess, sys, time\n"
        "from pathlib import Path\n"
        "from sdk import Reply\n"
        f"{textwrap.dedent(top)}\n"
        f"def work(decision):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        "def decide(decision):\n"
        "    return Reply(decision.legal_actions[0], memory=[work(decision)])\n"
    )
    return folder


def answers(sandbox, folder, times=1, limit_ms=20_000, **options):
    async def ask():
        async with playing(sandbox, folder, **options) as player:
            return [await player.call(first_request(), limit_ms) for _ in range(times)]

    return asyncio.run(ask())


def returned(answer):
    assert not answer.fault, answer.detail
    return json.loads(answer.body)["memory"][0]


def seen_inside(sandbox, folder, body, **options):
    return returned(answers(sandbox, write_bot(folder, body), **options)[0])
