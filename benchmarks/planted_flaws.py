"""Checks `panda review` on bots with known flaws: `python -m benchmarks.planted_flaws [BOT...]`.

Each flaw is planted in a house bot, which then plays its own sound self. What it really loses there is set
beside what the review says.
"""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, stdev
from typing import NamedTuple

import click

from benchmarks.markdown import Table, print_columns
from engine import Action, Card, Game, Kind, Token
from sdk import Decision
from sdk.bots import HOUSE_BOTS
from sdk.bots.self_play import PlainBot, SelfPlayGame, action_of
from sdk.referee.game import Move, with_forfeits
from sdk.referee.replay import Replay, ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.review import HabitReview

REVIEWED_GAMES = 100


class Flaw(NamedTuple):
    forbids: Callable[[Decision, Action], bool]
    habit: str
    """How the habit that the review should name first begins."""


def _is_not_the_first_stash(decision: Decision, action: Action) -> bool:
    alike = (
        other
        for other in decision.legal_actions
        if other.token is action.token and len(other.stash) == len(action.stash)
    )
    return bool(action.stash) and action is not next(alike)


FLAWS = {
    "Stops at two tokens": Flaw(
        lambda decision, action: (
            decision.kind is Kind.ROLL and len(decision.state.tokens) >= 2 and action.type != "stop"
        ),
        "Stops where it should roll",
    ),
    "Never stops": Flaw(lambda _, action: action.type == "stop", "Rolls where it should stop"),
    "Never saves a bust": Flaw(
        lambda decision, action: decision.kind is Kind.BUST and action.type != "bust", "Takes a bust"
    ),
    "Never blocks": Flaw(lambda _, action: action.card in (Card.DOGGO, Card.KITTEH), "Lets a steal through"),
    "Never steals": Flaw(
        lambda _, action: action.type == "resolve" and action.token is Token.STEAL, "Leaves Steal unused"
    ),
    "Never plays Mmm Pie": Flaw(
        lambda _, action: action.card is Card.MMM_PIE, "Misses a good time for Mmm Pie"
    ),
    "Stashes in alphabetical order": Flaw(_is_not_the_first_stash, "Stashes the wrong cards"),
}


def with_flaw(bot: PlainBot, flaw: Flaw) -> PlainBot:
    """Where the flaw forbids the bot's choice, it takes the best of the actions that are left."""

    def flawed(decision: Decision) -> Action:
        choice = Action.from_id(str(action_of(bot(decision))))
        if not flaw.forbids(decision, choice):
            return choice
        left = tuple(action for action in decision.legal_actions if not flaw.forbids(decision, action))
        return action_of(HOUSE_BOTS["champion"](replace(decision, legal_actions=left)))

    return flawed


def play(bots: dict[str, PlainBot], seed: str) -> Replay:
    game, moves = Game(len(bots), seed), []
    self_play, seated = SelfPlayGame(game), list(bots.values())
    while not game.result:
        moves.append(Move(game.seat, str(action_of(seated[game.seat](self_play.decision(game.seat))))))
        self_play.apply(moves[-1].action)
    players = [ReplayPlayer(name) for name in bots]
    return make_replay(GameSetup(seed, seed), players, moves, with_forfeits(game.result.scores, set()))


def trial(bot: PlainBot, opponent: PlainBot, games: int) -> tuple[list[float], HabitReview]:
    """Play each deal from both seats. Return the bot's mean loss on each deal, and its review."""
    losses, review = [], HabitReview()
    for deal in range(games // 2):
        losses.append(0.0)
        for seat, bots in enumerate([{"bot": bot, "opponent": opponent}, {"opponent": opponent, "bot": bot}]):
            replay = play(bots, f"flaws-{deal}")
            losses[-1] += (replay.result.scores[1 - seat] - replay.result.scores[seat]) / 2
            if review.games < REVIEWED_GAMES:
                review.add(replay, [seat])
    return losses, review


def flaws(name: str, games: int) -> Table:
    yield [f"flaw in `{name}`", "points really lost", "first habit of the review", "its points", "ratio"]
    bot = HOUSE_BOTS[name]
    for title, flaw in FLAWS.items():
        losses, review = trial(with_flaw(bot, flaw), bot, games)
        loss, error = fmean(losses), 1.96 * stdev(losses) / len(losses) ** 0.5
        row = [title, f"{loss:.1f} ± {error:.1f}", "none", "", ""]
        for first in review.habits()[:1]:
            named = first.description + ("" if first.description.startswith(flaw.habit) else " (WRONG)")
            row[2:] = named, f"{first.points_lost:.1f}", f"{first.points_lost / loss:.2f}" if loss > 0 else ""
        yield row


@click.command()
@click.argument("bots", nargs=-1, type=click.Choice(list(HOUSE_BOTS)))
@click.option("--games", type=click.IntRange(4), default=200, show_default=True, help="For each flaw.")
def main(bots: tuple[str, ...], games: int) -> None:
    """Plant flaws in these house bots, or in champion and search, and see whether a review finds them."""
    for name in bots or ("champion", "search"):
        print_columns(name, flaws(name, games))


if __name__ == "__main__":
    main()
