"""One game among players, with the faults, defaults and forfeits of the protocol."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec import Struct

from engine import Action, Game, Result
from engine.actions import ACTIONS
from engine.scoring import rank
from sdk.protocol.replies import BadReply, Choice, read_reply
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, Player, RefereeError
from sdk.referee.seat import GameSetup, Seat

REPLY_EXCERPT_BYTES = 1000


class Move(Struct, gc=False):
    """A decision that had more than one legal action."""

    seat: int
    action: str
    ms: int = 0
    fault: Fault | None = None
    note: str | None = None
    asked: bool = True
    """False where the default was played for a seat that is no longer called."""


class GameResult(Struct):
    """By seat. Unlike the engine's, these ranks put the seats that forfeited last."""

    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    forfeits: tuple[int, ...] = ()


class FaultReport(Struct):
    seat: int
    decision: int
    fault: Fault
    detail: str
    request: bytes
    reply: str


class Outcome(Struct):
    moves: list[Move]
    choices: bytearray
    """Each move's place among the legal actions: the shortest way to store the game."""
    faults: list[FaultReport]
    result: GameResult


async def play_game(setup: GameSetup, players: Sequence[Player | None]) -> Outcome:
    """A player of None has been withdrawn, and forfeits. If that leaves fewer than two, no one is called."""
    game = Game(len(players), setup.seed, setup.rules)
    seats = [Seat(setup, game, index) for index in range(len(players))]
    forfeits = {index for index, player in enumerate(players) if player is None}
    called = list(players) if len(players) - len(forfeits) >= 2 else [None] * len(players)
    moves, choices, faults = [], bytearray(), []
    notified: dict[Seat, Player] = {}

    while legal := game.legal_actions:
        seat = seats[game.seat]
        player, action = called[seat.index], legal[0]
        if player is None:
            move = Move(seat.index, action.id, asked=False)
        else:
            request = seat.ask()
            answer = await player.call(request, seat.limit_ms)
            choice = judge(answer, legal, seat.limit_ms)
            move = Move(seat.index, action.id, round(answer.ms), answer.fault)
            seat.answered(move.ms, move.fault)
            if choice:
                action = ACTIONS[choice.action]
                move.action, move.note = action.id, choice.note
                seat.memory = choice.memory or seat.memory
                if choice.notify:
                    notified[seat] = player
            else:
                faults.append(_report(seat, request, answer))
                if seat.has_forfeited:
                    called[seat.index] = None
                    forfeits.add(seat.index)
        moves.append(move)
        choices.append(legal.index(action))
        game.apply(action)

    assert game.result
    result = with_forfeits(game.result.scores, forfeits)
    if notified:
        await asyncio.gather(*(_notify(player, seat, result) for seat, player in notified.items()))
    return Outcome(moves, choices, faults, result)


def judge(answer: Answer, legal: Sequence[Action], limit_ms: float) -> Choice | None:
    """The bot's choice if it is a legal one, made in time. If not, the answer is marked with its fault."""
    if answer.fault:
        return None
    if answer.ms > limit_ms:
        answer.fault, answer.detail = Fault.TIMEOUT, f"The reply took {answer.ms:.0f} ms, of {limit_ms:.0f}."
        return None
    try:
        choice = read_reply(answer.body)
    except BadReply as error:
        answer.fault, answer.detail = Fault.BAD_REPLY, str(error)
        return None
    if ACTIONS.get(choice.action) not in legal:
        answer.fault = Fault.ILLEGAL_ACTION
        answer.detail = f"{choice.action!r:.80} is not among the legal actions: {', '.join(map(str, legal))}."
        return None
    return choice


def with_forfeits(scores: tuple[int, ...], forfeits: Collection[int]) -> GameResult:
    ranks = rank([-1 if seat in forfeits else score for seat, score in enumerate(scores)])
    return GameResult(scores, ranks, tuple(sorted(forfeits)))


def _report(seat: Seat, request: bytes, answer: Answer) -> FaultReport:
    assert answer.fault
    excerpt = answer.body[:REPLY_EXCERPT_BYTES].decode(errors="replace")
    return FaultReport(seat.index, seat.asked, answer.fault, answer.detail, request, excerpt)


async def _notify(player: Player, seat: Seat, result: GameResult) -> None:
    with suppress(RefereeError):  # The game is decided, and is not played again for a lost notice.
        await player.call(seat.game_over(Result(result.scores, result.ranks)), seat.limit_ms)
