"""Players that answer from a script, with no network."""

import asyncio
import json

from sdk.referee.game import play_game
from sdk.referee.player import Answer
from sdk.referee.seat import GameSetup

TERMS = GameSetup("game-1", "seed-1")


class Scripted:
    """`script[n]` is for request n, from 1: keys to add to the reply, an Answer, or an exception.

    Otherwise it plays the legal actions in turn, so that games are varied, and the same every time.
    An `unreachable` answer is final, so that each decision takes one line of the script.
    """

    def __init__(self, script=None):
        self.script = script or {}
        self.bodies, self.requests, self.limits = [], [], []

    async def call(self, request, limit_ms):
        self.bodies.append(request)
        self.requests.append(json.loads(request))
        self.limits.append(limit_ms)
        line = self.script.get(len(self.requests), {})
        if isinstance(line, Exception):
            raise line
        if isinstance(line, Answer):
            return Answer(line.body, line.ms, line.fault, line.detail, is_final=True)
        legal = self.requests[-1].get("legal_actions", ["none"])
        reply = {"action": legal[len(self.requests) % len(legal)]} | line
        return Answer(json.dumps(reply).encode(), reply.get("ms", 1))


def play(*players, setup=TERMS):
    return asyncio.run(play_game(setup, players))
