"""Compiles simulator.c, and plays many games at once with it."""

import ctypes
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from engine import Kind, Phase, Source
from engine.cards import CARDS, RANKED, TOKENS
from engine.rules import BONUS_TURN_TOKENS, HAND_SIZES, STANDARD
from sdk.bots.judging import situation
from sdk.bots.judging.afterstates import MOVES

NONE = -1


class Simulator:
    """Games at tables of one size. A game that ends is dealt again."""

    def __init__(self, games, players, rng, script=None):
        """`script` is for a test of one game: the number of each card and die face that chance gives."""
        self.games, self.players, self._library = games, players, _library()
        self._memory = np.zeros((games, ctypes.c_int.in_dll(self._library, "game_size").value), np.uint8)
        self._script = None if script is None else np.array(script, np.intc)
        for game in self._memory:
            seed = ctypes.c_uint64(int(rng.integers(2**63)))
            self._library.deal(game.ctypes, players, seed, script and self._script.ctypes)

    def observe(self):
        """Return by game the seat asked, its situation and its number of legal moves; and all those moves."""
        seats, choices = np.empty((2, self.games), np.int64)
        situations = np.empty((self.games, situation.width(self.players)), np.float32)
        moves = np.empty(self.games * len(MOVES), np.int64)
        outputs = [array.ctypes for array in (seats, situations, choices, moves)]
        self._library.observe(self._memory.ctypes, self.games, *outputs)
        return seats, situations, choices, moves[: choices.sum()]

    def step(self, moves):
        """Make a move in each game. Return the scores by game and seat: NONE, unless that ended it."""
        moves, scores = np.array(moves, np.int64), np.empty((self.games, self.players), np.int64)
        self._library.step(self._memory.ctypes, self.games, moves.ctypes, scores.ctypes)
        return scores


@cache
def _library():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "definitions.h").write_text(_definitions())
        source, built = Path(__file__).with_suffix(".c"), Path(folder, "simulator.so")
        command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-I", folder, source, "-o", built]
        subprocess.run(command, check=True)
        return ctypes.CDLL(str(built))


def _definitions():
    types = list(dict.fromkeys(move.type for move in MOVES))
    numbers = {"NONE": NONE, "MOVE_COUNT": len(MOVES), "BONUS_TURN_TOKENS": BONUS_TURN_TOKENS}
    kinds = [
        ("", CARDS),
        ("", TOKENS),
        ("ASK_", Kind),
        ("PHASE_", Phase),
        ("SOURCE_", Source),
        ("DO_", types),
    ]
    for prefix, names in kinds:
        numbers |= {prefix + name.upper(): number for number, name in enumerate(names)}
    for name, place in vars(situation).items():
        if name.isupper() and isinstance(place, int | slice):
            numbers[f"AT_{name}"] = getattr(place, "start", place)

    def number(piece):
        return numbers.get(str(piece).upper(), NONE)

    moves = [
        [
            types.index(move.type),
            number(move.card),
            number(move.token),
            NONE if move.target is None else move.target,
            number(move.take),
            [number(card) for card in (*move.stash, None, None)[:2]],
        ]
        for move in MOVES
    ]
    tables = {
        "Move MOVES[]": moves,
        "int HAND_SIZES[]": list(HAND_SIZES),
        "int DECK_COUNTS[]": [rule.count for rule in STANDARD.deck.values()],
        "int PRIZES[][3]": [list(STANDARD.deck[card].points) for card in RANKED],
    }
    lines = [f"#define {name} ({value})" for name, value in numbers.items()]
    lines += [f"static const {name} = {_braced(rows)};" for name, rows in tables.items()]
    return "\n".join(lines) + "\n"


def _braced(rows):
    return str(rows).replace("[", "{").replace("]", "}")
