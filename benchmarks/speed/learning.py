"""The batched engine and the environments, in random play on one core. They are timed by CPU time."""

import random
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.markdown import Table
from benchmarks.speed import rivals
from benchmarks.speed.engine import crazy_eights
from benchmarks.speed.rig import by_turns
from engine.rules import STANDARD
from sdk.learning import Batch, env, vector_env
from sdk.learning.compiled.games import CompiledGames

GAMES = 1024
GAMES_FOR_THREADS = 16_384

Play = Callable[[], int]
"""Plays a little, and says how many decisions that took."""


def learning() -> Table:
    rivals.make_importable()
    plays = (_batch(GAMES), _pettingzoo(), _bare(), partial(crazy_eights, random.Random(1)))
    batch, zoo, bare, eights = by_turns(7, *(partial(_rate, play) for play in plays))
    what = "`Batch`'s steps a second, with observations, against the PettingZoo environment"
    yield [what, f"{batch:,.0f} : {zoo:,.0f}", f"{batch / zoo:.0f}x"]
    yield ["... without, against crazy_eights", f"{bare:,.0f} : {eights:,.0f}", f"{bare / eights:.0f}x"]
    plays = (_batch(GAMES_FOR_THREADS, threads) for threads in (None, 1))
    every, one = by_turns(7, *(partial(_rate, play, time.perf_counter) for play in plays))
    yield [
        "... on every core, against one, by the clock",
        f"{every:,.0f} : {one:,.0f}",
        f"{every / one:.1f}x",
    ]
    for opponent in "random", "champion":
        [rate] = by_turns(3, partial(_rate, _learner(opponent)))
        yield [f"`vector_env`'s steps of the learner a second, against `{opponent}`", f"{rate:,.0f}", ""]


def _rate(play: Play, clock: Callable[[], float] = time.process_time) -> float:
    play()  # It may have to compile.
    decisions, started = 0, clock()
    while clock() < started + 0.3:
        decisions += play()
    return decisions / (clock() - started)


def _batch(count: int, threads: int | None = 1) -> Play:
    batch = Batch(count, seed=1, threads=threads)
    return lambda: len(batch.step(batch.random_actions())[1])


def _bare() -> Play:
    games = CompiledGames(GAMES, 2, 1, STANDARD)
    return lambda: len(games.step(games.every, games.random_actions(games.every)).ended)


def _pettingzoo() -> Play:
    game, rng = env(), random.Random(1)

    def play() -> int:
        game.reset(seed=rng.getrandbits(32))
        decisions = 0
        for _ in game.agent_iter():
            seen, _, is_over, _, _ = game.last()
            game.step(None if is_over else rng.choice(seen["action_mask"].nonzero()[0]))
            decisions += not is_over
        return decisions

    return play


def _learner(opponent: str) -> Play:
    games, rng = vector_env(GAMES, opponent), np.random.default_rng(1)
    games.reset(seed=1)

    def play() -> int:
        masks = games.action_masks()
        games.step((rng.integers(1, 256, masks.shape, np.uint8) * masks).argmax(1))
        return GAMES

    return play
