"""Games set up for a test, with cards and tokens written as words."""

import random

from engine import Card, Game, Rules, Token
from engine.chance import Chance
from engine.position import Phase, Position
from engine.turns import roll

TOKENS = list(Token)


def cards(words):
    return tuple(map(Card, words.split()))


def tokens(words):
    return tuple(map(Token, words.split()))


class LoadedDice(Chance):
    """The given faces in turn 1. After them, and in later turns, the six in order."""

    def __init__(self, seed, faces):
        super().__init__(str(seed))
        self.faces = bytes(map(TOKENS.index, faces))

    def rolls(self, turn, at_least):
        return (self.faces if turn == 1 else b"") + bytes(range(6)) * at_least


def table(
    *hands, dice="", holding=None, deck="blammo " * 9, discard="", up=(), down=(), active=0, seed=0, **rules
):
    """Turn 1, after the first roll of `dice` or, given `holding`, with those tokens to resolve."""

    def piles(given):
        return [tuple(sorted(cards(words))) for words in (*given, *[""] * (len(hands) - len(given)))]

    chance = LoadedDice(seed, tokens(dice))
    position = Position(Rules(**rules), chance, cards(deck), piles(hands), piles(down), piles(up), [])
    position.discard, position.turn, position.active = tuple(sorted(cards(discard))), 1, active
    if holding is None:
        roll(position)
    else:
        position.tokens = position.taken = tokens(holding)
        position.ask_active(Phase.RESOLVE)
    return Game._at(position)


def play(game, ids):
    """Applies the actions, and gives the events that they led to."""
    before = len(game.events)
    for id in ids.split():
        game.apply(id)
    return game.events[before:]


def legal(game):
    return " ".join(action.id for action in game.legal_actions)


def types(events):
    return " ".join(event.type for event in events)


def asked(game):
    return game.seat, game.kind


def hand(game, seat):
    return " ".join(game._position.hands[seat])


def random_play(game, seed):
    """Yields each action just before it is applied. Only `random()` is the same on every Python."""
    rng = random.Random(seed)
    while game.legal_actions:
        action = game.legal_actions[int(rng.random() * len(game.legal_actions))]
        yield action
        game.apply(action)
