"""The engine alone, in random play, beside engines for other card games."""

import random
import time
from collections.abc import Callable
from functools import partial

from benchmarks.markdown import Table
from benchmarks.speed import rivals
from benchmarks.speed.rig import by_turns
from engine import Game


def engine() -> Table:
    rivals.make_importable()
    ours, uno, eights = by_turns(7, *(partial(_rate, play) for play in (_trash_pandas, _uno, crazy_eights)))
    what = "The engine's decisions a second, against"
    yield [f"{what} RLCard's UNO", f"{ours:,.0f} : {uno:,.0f}", f"{ours / uno:.1f}x"]
    yield ["... OpenSpiel's crazy_eights (C++)", f"{ours:,.0f} : {eights:,.0f}", f"{ours / eights:.2f}x"]
    copy, apply = by_turns(
        7, partial(_us_a_step, lambda game, _: game.copy()), partial(_us_a_step, Game.apply)
    )
    yield ["`Game.copy()`, against one `apply`", f"{copy:.1f} : {apply:.1f} µs", f"{copy / apply:.2f}x"]


def _rate(play: Callable[[random.Random], int]) -> float:
    """Setting each game up is part of the time."""
    rng, decisions, started = random.Random(1), 0, time.perf_counter()
    while time.perf_counter() < started + 0.5:
        decisions += play(rng)
    return decisions / (time.perf_counter() - started)


def _trash_pandas(rng: random.Random) -> int:
    game, decisions = Game(2, rng.getrandbits(32)), 0
    while legal := game.legal_actions:
        game.apply(rng.choice(legal))
        decisions += 1
    return decisions


def _uno(rng: random.Random) -> int:
    from rlcard.games.uno.game import UnoGame

    game, decisions = UnoGame(), 0
    state, _ = game.init_game()
    while not game.is_over():
        state, _ = game.step(rng.choice(state["legal_actions"]))
        decisions += 1
    return decisions


def crazy_eights(rng: random.Random) -> int:
    import pyspiel

    state, decisions = pyspiel.load_game("crazy_eights").new_initial_state(), 0
    while not state.is_terminal():
        decisions += not state.is_chance_node()
        state.apply_action(rng.choice(state.legal_actions()))
    return decisions


def _us_a_step(step: Callable[..., object]) -> float:
    """Over every position of some games."""
    rng, steps = random.Random(1), []
    for seed in range(30):
        game = Game(2, seed)
        while game.legal_actions:
            steps.append((game.copy(), action := rng.choice(game.legal_actions)))
            game.apply(action)
    started = time.perf_counter()
    for game, action in steps:
        step(game, action)
    return 1e6 * (time.perf_counter() - started) / len(steps)
