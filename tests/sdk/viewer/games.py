"""Refereed games for the viewer's tests."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor

from engine import Rules
from sdk.referee.game import play_game
from sdk.referee.player import Answer
from sdk.referee.replay import ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.viewer.frames import viewer_data

NAMES = ("rocky", "bandit", "moonpie", "scraps")
STANDARD = Rules()


class RandomPlayer:
    """Plays at random, with a note on each move, and with a bad reply at the decisions in `faults`."""

    def __init__(self, seed, faults=(), note=None):
        self._random = random.Random(seed)
        self._faults = faults
        self._note = note

    async def call(self, request, limit_ms):
        request = json.loads(request)
        seat, number = request["seat"], request["decision"]["number"]
        if number in self._faults:
            return Answer(b"<html>", 7)
        action = self._random.choice(request["legal_actions"])
        reply = {"action": action["id"], "note": self._note or f"thought {number} of seat {seat}"}
        return Answer(json.dumps(reply).encode(), 10 + seat)


def refereed(players=2, seed=0, names=NAMES, rules=STANDARD):
    """Play a game, and return its replay. `players` is a number of seats, or who sits in them."""
    if isinstance(players, int):
        players = [RandomPlayer(f"{seed}/{seat}") for seat in range(players)]
    setup = GameSetup("game", str(seed), rules)
    with ThreadPoolExecutor(1) as thread:  # Playwright may have an event loop running in this one.
        outcome = thread.submit(asyncio.run, play_game(setup, players)).result()
    entrants = [ReplayPlayer(name) for name in names[: len(players)]]
    return make_replay(setup, entrants, outcome.moves, outcome.result)


def frames_for(replay, viewpoint=None):
    """Return the frames of a view, each with the whole `table` as it then stands."""
    data = viewer_data(replay)
    table, frames = {}, []
    for place in data["views"][0 if viewpoint is None else viewpoint + 1]["frames"]:
        table = table | data["frames"][place]["changes"]
        frames.append(data["frames"][place] | {"table": table})
    return frames
