"""One game's mistakes, and each seat's chance of winning as it went."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from msgspec import Struct

from engine import Action, Game, Kind, Rules, View
from sdk.bots.judge import ActionValue, Judgement, judge_view
from sdk.bots.reasons import reason_for
from sdk.referee.game import Move
from sdk.referee.replay import Replay
from sdk.viewer.frames import seat_names

LEAST_POINTS = 0.3
"""A smaller loss is no mistake. The best of many noisy values looks better than it is, by about so much."""


class Mistake(Struct, frozen=True):
    index: int
    """Its place in the replay's `actions`."""
    decision: int
    """Its number among all seats' decisions, from 1, as `panda replay --decision` takes it."""
    seat: int
    turn: int
    kind: Kind
    played: str
    better: str
    points_lost: float
    win_chance_lost: float
    reason: str
    """For the better action, in a sentence. It may hold bots' names, unescaped."""


class GameReview(Struct, frozen=True):
    win_chances: list[list[float]]
    """By seat, just before each of the replay's `actions`, and then at the end. Each row adds up to 1."""
    mistakes: list[Mistake]


def review_game(replay: Replay) -> GameReview:
    mistakes = [mistake for mistake, _ in mistakes_in(replay, range(len(replay.players)))]
    return GameReview(win_chances(replay), mistakes)


def mistakes_in(replay: Replay, seats: Collection[int]) -> Iterator[tuple[Mistake, View]]:
    """Judge these seats' decisions from what each knew, and yield every mistake with that knowledge.

    A default that was played after a fault was not the bot's choice, and is left out.
    """
    names, decision = seat_names(replay), 0
    for index, (game, move) in enumerate(_positions(replay)):
        decision += move.asked
        if move.seat not in seats or move.fault or not move.asked:
            continue
        view = game.view(move.seat)
        judgement = judge_view(view, game.legal_actions)
        played = judgement.of(move.action)
        better = correction(judgement, played)
        if (lost := better.margin - played.margin) >= LEAST_POINTS:
            mistake = Mistake(
                index=index,
                decision=decision,
                seat=move.seat,
                turn=view.turn,
                kind=game.kind,
                played=move.action,
                better=better.action.id,
                points_lost=round(lost, 2),
                win_chance_lost=round(max(0.0, better.win_chance - played.win_chance), 3),
                reason=f"{reason_for(view, better.action, names)}.",
            )
            yield mistake, view


def win_chances(replay: Replay) -> list[list[float]]:
    """Follow each seat's chance of winning, as one who sees every hand and stash would judge it.

    The judge speaks only for the seat that decides. The others share the rest as they last stood.
    """
    players = len(replay.players)
    rows = [[1 / players] * players]
    for game, move in _positions(replay):
        all_seen = replace(game.view(move.seat, since=len(game.events)), events=game.events)
        own = min(max(judge_view(all_seen, game.legal_actions).best.win_chance, 0.001), 0.999)
        others = sum(chance for seat, chance in enumerate(rows[-1]) if seat != move.seat)
        rows.append([chance * (1 - own) / others for chance in rows[-1]])
        rows[-1][move.seat] = own
    winners = [rank == min(replay.result.ranks) for rank in replay.result.ranks]
    rows.append([won / sum(winners) for won in winners])
    return [[round(chance, 4) for chance in row] for row in rows[1:]]


def _positions(replay: Replay) -> Iterator[tuple[Game, Move]]:
    """Yield the game as it stood before each move. It is one object, which plays on."""
    game = Game(len(replay.players), replay.seed, Rules.from_dict(replay.rules))
    for move in replay.actions:
        yield game, move
        game.apply(move.action)


def correction(judgement: Judgement, played: ActionValue) -> ActionValue:
    """Choose the action to hold against the one played.

    Tokens can be resolved in any order, so the very best action may be an unrelated one, which could still
    follow. Order alone counts only against a stash or a card, which may have needed what came later.
    Even there, if using the same token or card in another way would mend most of the loss, that is chosen.
    """
    action = played.action
    if action.type in ("resolve", "skip") and not action.stash:
        return next(value for value in judgement.values if value.action.token is action.token)
    alike = next(value for value in judgement.values if _uses(value.action) == _uses(action))
    is_most = alike.margin - played.margin > judgement.points_lost(action) / 2
    return alike if is_most else judgement.best


def _uses(action: Action) -> str:
    return action.card or action.token or action.type
