"""The demo's first table, and the matches that follow it."""

import re

SHORTER = """
import arena.local.demo as demo
from arena.cli.commands import main
from sdk.bots import HOUSE_BOTS
HOUSE_BOTS['search'] = HOUSE_BOTS['counting']  # Only the schedule matters here, and it thinks far less.
demo.ROUNDS, demo.EXTRA_ROUNDS = 1, 1
demo._ROUNDS_TO_SEPARATE = dict.fromkeys(demo._ROUNDS_TO_SEPARATE, 1)
main()
"""


def test_the_close_pair_plays_most_and_bots_that_overlap_play_on(commands):
    demo = commands.run("python", "-c", SHORTER, "demo", "--port", 0, "--workers", 1, ARENA_LADDER="0")
    admin = demo.admin()
    *matches, first = admin.everything("/tournaments")
    games = {bot: row["games"] for bot, row in admin.standings(first["id"]).items()}
    assert games == {"search": 8, "counting": 8, "cautious": 6, "random": 6}
    assert (first["status"], first["rated"], first["games_played"]) == ("finished", True, 14)
    assert re.findall(r"^\d +(\w+) +admin", demo.output, re.MULTILINE) == list(games)
    assert admin.http.get(f"{admin.url}/tournaments/{first['id']}").ok
    # A few games can't say how far below the rest a bot is that always loses.
    assert {"name": "cautious against random", "rated": True}.items() <= matches[0].items()
