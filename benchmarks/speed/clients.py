"""Bare loops that post one recorded request to bots, for ever. They play no game and store nothing."""

import asyncio
import io
import json
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import cycle, islice, pairwise
from typing import Any

import aiohttp
import requests
import uvloop

from benchmarks.speed import rivals
from engine import Game
from sdk.referee.seat import GameSetup, Seat

_HEADERS = {"Content-Type": "application/json"}
_CALLS_A_GAME = 150


def recorded_request() -> bytes:
    """The one of median size in a game."""
    game, asked = Game(2, "recorded"), []
    seats = [Seat(GameSetup("recorded-1", "recorded"), game, index) for index in range(2)]
    while game.legal_actions:
        asked.append(seats[game.seat].ask())
        seats[game.seat].answered(1, None)
        game.apply(game.legal_actions[len(asked) % len(game.legal_actions)])
    return sorted(asked, key=len)[len(asked) // 2]


def with_aiohttp(urls: Sequence[str], connections: int) -> None:
    async def post(session: aiohttp.ClientSession, url: str, body: bytes) -> None:
        while True:
            async with session.post(url, data=body, headers=_HEADERS) as response:
                await response.read()

    async def run(body: bytes) -> None:
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
            await asyncio.gather(*(post(session, url, body) for url in islice(cycle(urls), connections)))

    uvloop.run(run(recorded_request()))


def with_requests(urls: Sequence[str]) -> None:
    body, session = recorded_request(), requests.Session()
    session.trust_env = False  # Or it would read the proxy settings for every call.
    for url in cycle(urls):
        session.post(url, data=body, headers=_HEADERS)


def with_kaggles_runner(urls: Sequence[str]) -> None:
    """Its own `run` plays games of 150 calls, whose rules only pass the turn."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that its pool of processes ends too.
    environment = _kaggle_environment()
    for pair in cycle(pairwise(urls)):
        steps = environment.run(list(pair))
        assert len(steps) == _CALLS_A_GAME + 1


def with_kaggles_agents(urls: Sequence[str]) -> None:
    """Only its calls, with no game around them."""
    environment = _kaggle_environment()
    from kaggle_environments.agent import Agent

    observation = environment.state[0].observation
    for agent in cycle([Agent(url, environment) for url in urls]):
        action, _ = agent.act(observation)
        assert action == "roll"


def _kaggle_environment() -> Any:
    rivals.make_importable()
    logging.disable()  # It lists each game that it lacks the packages for.
    with redirect_stdout(io.StringIO()):
        import kaggle_environments

    def pass_the_turn(seats: list[Any], environment: Any) -> list[Any]:
        for index, seat in enumerate(seats):
            seat.status = "ACTIVE" if index == len(environment.steps) % 2 else "INACTIVE"
        return seats

    specification = {
        "name": "calls",
        "agents": [2],
        "configuration": {"episodeSteps": _CALLS_A_GAME + 1},
        "observation": {"request": {"type": "object", "default": json.loads(recorded_request())}},
        "action": {"type": "string", "default": "stop"},
        "reward": {"type": "number", "default": 0},
    }
    rules = {"specification": specification, "interpreter": pass_the_turn}
    return kaggle_environments.make(rules | {"renderer": str, "html_renderer": str})
