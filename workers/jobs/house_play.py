"""Finds the house bot, if any, that would have made the choices that a bot made in some games."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from arena.contest.core.similarity import ALIKE, FEWEST_POSITIONS
from engine import Game
from sdk.authoring.decision import Decision
from sdk.bots import HOUSE_BOTS
from sdk.bots.self_play import PlainBot, SelfPlayGame, action_of
from sdk.referee.game import Move


class CheckedGame(NamedTuple):
    seed: str
    seat: int
    """That of the bot in question."""
    moves: Sequence[Move]


def plays_like(games: Sequence[CheckedGame]) -> str | None:
    """Name the house bot that chooses alike in enough of the bot's decisions."""
    choices = [choice for game in games for choice in _choices_in(game)]
    if len(choices) < FEWEST_POSITIONS:
        return None
    return next((name for name in HOUSE_BOTS if _chooses_alike(name, choices)), None)


def _choices_in(game: CheckedGame) -> Iterator[tuple[Decision, str]]:
    again = SelfPlayGame(Game(2, game.seed))
    for move in game.moves:
        if move.seat == game.seat and not move.fault:
            yield again.decision(move.seat), move.action
        again.apply(move.action)


def _chooses_alike(name: str, choices: Sequence[tuple[Decision, str]]) -> bool:
    """Stop asking as soon as the answer is no, since some house bots are slow."""
    bot, differences = cast(PlainBot, HOUSE_BOTS[name]), 0
    for decision, action in choices:
        differences += str(action_of(bot(decision))) != action
        if 1 - differences / len(choices) < ALIKE:
            return False
    return True
