"""Asks one bot what it would do in a fixed set of positions, for the job in contest.py.

The positions are those of one seat in a few whole games. The bot is asked them in order, so it has each
game's history and its own memory, but the game goes on as recorded whatever it chooses.
"""

import asyncio
import random
import time
from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.contest.core.similarity import NO_ANSWER, BotProfile, Subject, code_digest, digest_without_numbers
from arena.contest.core.stages import PlayLimits
from arena.core.model import Uploaded
from arena.service.context import Arena
from engine import Action, Game
from engine.actions import ACTIONS
from sdk.authoring.loading import LoadError
from sdk.bots import HOUSE_BOTS, cautious, counting
from sdk.bots.self_play import SelfPlayGame, action_of
from sdk.cli.starters import bot as starter
from sdk.referee.game import ask_seat
from sdk.referee.player import Player
from sdk.referee.seat import GameSetup, Seat
from sdk.transports.in_process import Alarm, InProcessPlayer
from sdk.transports.seeds import random_seeds
from workers.sandbox.bot import playing
from workers.sandbox.bubblewrap import Sandbox
from workers.sandbox.proof import open_sandbox

GAMES = 14

BUDGET_S = 30
"""A slow bot is asked no more after this long, because hand-ins wait for the job to end."""

_RANDOM_MOVES = 0.15
"""The share of the recorded moves that are random, so that the games reach odd positions too."""
_SEED = "similarity"


def make_profile(arena: Arena, subject: Subject) -> BotProfile:
    if not isinstance(subject.bot, Uploaded):
        bot = starter.decide if subject.bot == "starter" else HOUSE_BOTS[subject.bot]
        return BotProfile(asyncio.run(choices_of(InProcessPlayer(bot, _seeds(), Alarm()), subject.limits)))
    files, sandbox = subject.bot, open_sandbox(arena.settings)
    with TemporaryDirectory(prefix="arena-similarity-") as folder:
        arena.store.files.unpack(files.built_sha256, Path(folder))
        choices = asyncio.run(_ask_in_sandbox(sandbox, Path(folder), files.bot, subject.limits))
    source = list(arena.store.files.read(files.sha256))
    return BotProfile(choices, code_digest(source), is_starter(source))


def is_starter(source: list[tuple[str, bytes]]) -> bool:
    """Say whether a bot's files are those of a starter, in any language, but for the numbers in them."""
    starters = [
        each for each in resources.files("sdk.cli.starters").iterdir() if each.name.startswith("bot.")
    ]
    digests = {digest_without_numbers([(each.name, each.read_bytes())]) for each in starters}
    return digest_without_numbers(source) in digests - {None}


async def choices_of(player: Player, limits: PlayLimits, budget_s: float = BUDGET_S) -> bytes:
    """Ask a bot every position, or as many as there is time for. A fault is no answer."""
    games = _recorded_games(GAMES)
    choices, deadline = bytearray(), time.monotonic() + budget_s
    for game, seat in _positions(games, limits):
        place = NO_ANSWER
        if (left_ms := 1000 * (deadline - time.monotonic())) > 0:
            _, answer, choice = await ask_seat(player, seat, game.legal_actions, min(seat.limit_ms, left_ms))
            seat.answered(0, answer.fault)  # With no time charged, every bot gets the same requests.
            if choice:
                place = min(game.legal_actions.index(ACTIONS[choice.action]), NO_ANSWER)
                seat.memory = choice.memory or seat.memory
        choices.append(place)
    return bytes(choices)


def _positions(games: dict[str, list[Action | str]], limits: PlayLimits) -> Iterator[tuple[Game, Seat]]:
    """Play the recorded games, and pause wherever the seat that is asked has a decision."""
    for number, (name, actions) in enumerate(games.items()):
        game = Game(2, name)
        setup = GameSetup(name, name, timeout_ms=limits.timeout_ms, reserve_ms=limits.reserve_ms)
        seat = Seat(setup, game, number % 2)
        for action in actions:
            if game.seat == seat.index:
                yield game, seat
            game.apply(action)


@cache
def _recorded_games(count: int) -> dict[str, list[Action | str]]:
    """Have house bots play the games, and give each one's actions by its seed."""
    chance, games = random.Random(_SEED), {}
    for number in range(count):
        name, bot = f"{_SEED}-{number + 1}", counting if number // 2 % 2 else cautious
        actions: list[Action | str] = []
        game = Game(2, name)
        self_play = SelfPlayGame(game)
        while legal := game.legal_actions:
            if chance.random() < _RANDOM_MOVES:
                actions.append(legal[int(chance.random() * len(legal))])
            else:
                actions.append(action_of(bot(self_play.decision(game.seat))))
            self_play.apply(actions[-1])
        games[name] = actions
    return games


async def _ask_in_sandbox(sandbox: Sandbox, folder: Path, bot: str, limits: PlayLimits) -> bytes:
    try:
        async with playing(sandbox, folder, bot, limits.hides_house_bots, _seeds()) as player:
            return await choices_of(player, limits)
    except LoadError:
        return bytes(NO_ANSWER for _ in _positions(_recorded_games(GAMES), limits))


def _seeds() -> Iterator[int]:
    """Give every bot the same chances, so that a copy of one that uses `random` still chooses as it does."""
    return random_seeds(_SEED, 0)
