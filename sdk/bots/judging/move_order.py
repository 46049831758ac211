"""The moves that can wait. Leaving them out saves work, and spares the network choices that are no choice.

A draw can't be refused, so it may as well come first, and all else be decided with the new cards in sight.
A `feesh` or a `shiny` can wait until the rolling is over, unless it fetches a card to use on the dice.
"""

import numpy as np
from numpy.typing import NDArray

from engine import Action, Phase, Token
from engine.cards import BANDIT_MASK, BLAMMO, DRAW_TWO, FEESH, MMM_PIE, NANNERS, SHINY, TOKENS
from sdk.bots.judging import situation as at
from sdk.bots.judging.afterstates import MOVES, Indexes
from sdk.bots.judging.situation import Floats


def _waits_for_the_draw(move: Action, token: Token) -> bool:
    """Only the token itself can't wait, and doubling it. Answers to an opponent never wait."""
    if move.card in (FEESH, SHINY):
        return move.take is not MMM_PIE
    return move.token not in (None, token)


_WAITS_WHILE_ROLLING = np.array([move.card in (FEESH, SHINY) and move.take is not BLAMMO for move in MOVES])
_WAITS_ON_A_BUST = np.array([move.card is FEESH and move.take not in (NANNERS, BLAMMO) for move in MOVES])
_WAITS_FOR_DRAW_TWO = np.array([_waits_for_the_draw(move, DRAW_TWO) for move in MOVES])
_WAITS_FOR_THE_MASK = np.array([_waits_for_the_draw(move, BANDIT_MASK) for move in MOVES])


def can_wait(situations: Floats, moves: Indexes) -> NDArray[np.bool_]:
    """Tell for each row's move whether making it later is as good or better."""
    phase, held = situations[..., at.PHASE], situations[..., at.HELD]
    cases = [
        (phase[..., at.PHASES.index(Phase.ROLL)], _WAITS_WHILE_ROLLING),
        (phase[..., at.PHASES.index(Phase.BUST)], _WAITS_ON_A_BUST),
        (held[..., TOKENS.index(DRAW_TWO)], _WAITS_FOR_DRAW_TWO),
        (held[..., TOKENS.index(BANDIT_MASK)], _WAITS_FOR_THE_MASK),
    ]
    return np.select([applies > 0 for applies, _ in cases], [waits[moves] for _, waits in cases], False)
