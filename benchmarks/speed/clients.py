"""Bare loops that post one recorded request to bots, for ever. They play no game and store nothing."""

import asyncio
import io
import json
import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import cycle, islice

import aiohttp
import requests
import uvloop

from benchmarks.speed import rivals
from engine import Game
from sdk.play.seat import Seat, Terms

_HEADERS = {"Content-Type": "application/json"}


def recorded_request() -> bytes:
    """The one of median size in a game."""
    game, asked = Game(2, "recorded"), []
    seats = [Seat(Terms("recorded-1", "recorded"), game, index) for index in range(2)]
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


def with_kaggle(urls: Sequence[str]) -> None:
    rivals.make_importable()
    logging.disable()  # It lists each game that it lacks the packages for.
    with redirect_stdout(io.StringIO()):
        import kaggle_environments

    environment = kaggle_environments.make("rps")
    observation = kaggle_environments.utils.structify(
        json.loads(recorded_request()) | {"remainingOverageTime": 60}
    )
    for agent in cycle([kaggle_environments.agent.Agent(url, environment) for url in urls]):
        action, _ = agent.act(observation)
        assert action == "roll"
