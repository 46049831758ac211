"""Plays one game among players, with the faults, defaults and forfeits of the protocol."""

import asyncio
import math
from collections.abc import Collection, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from engine import Action, Game, Result
from engine.actions import ACTIONS
from engine.scoring import rank
from sdk.protocol.replies import BadReply, Choice, asks_for_history, read_reply
from sdk.protocol.wire import Fault
from sdk.referee.player import Answer, Player, RefereeError
from sdk.referee.seat import GameSetup, Seat

REPLY_EXCERPT_BYTES = 1000
MAX_OUTAGE_MS = 15_000
"""How long in a row a seat is tried again at most, so that a long timeout doesn't keep a dead bot playing."""

_FIRST_PAUSE_MS = 50
_LONGEST_PAUSE_MS = 400
_LAST_TRY_MS = 50  # The time that is kept for the last try itself.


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
    """The scores and ranks, by seat. Unlike the engine's, these ranks put the seats that forfeited last."""

    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    forfeits: tuple[int, ...] = ()
    """The seats that forfeited."""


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
    """Play a game to its end, with one player for each seat.

    A player of None has been withdrawn, and forfeits. If that leaves fewer than two, no one is called.
    """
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
            request, answer, choice = await ask_seat(player, seat, legal, seat.limit_ms, retries=True)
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


async def ask_seat(
    player: Player, seat: Seat, legal: Sequence[Action], limit_ms: float, *, retries: bool = False
) -> tuple[bytes, Answer, Choice | None]:
    """Get a seat's decision. Return the last request sent, its answer, and the choice if there is no fault.

    A bot that asks for its history is asked again, within the same limit, so that asking gains it no time.
    With `retries`, one that can't be reached is waited for.
    """
    request = seat.ask()
    answer = await player.call(request, limit_ms)
    while True:
        if retries and answer.fault is Fault.UNREACHABLE:
            answer = await _retry(player, seat, request, answer)
        choice = judge(answer, legal, limit_ms)
        if choice or seat.gets_history or not _is_request_for_history(answer):
            return request, answer, choice
        request, spent_ms = seat.ask_with_history(), min(answer.ms, limit_ms - 1)
        answer = await player.call(request, math.floor(limit_ms - spent_ms))
        answer.ms += spent_ms


def _is_request_for_history(judged: Answer) -> bool:
    """It is looked for only among illegal actions, so that it costs other replies nothing."""
    return judged.fault is Fault.ILLEGAL_ACTION and asks_for_history(judged.body)


async def _retry(player: Player, seat: Seat, request: bytes, failure: Answer) -> Answer:
    """Send the request again until the bot is reached or its time is spent, since it may be restarting.

    The answer's `ms` counts every try and pause. A pause counts as planned, even if we wake late from it.
    """
    last_try_at_ms = min(seat.limit_ms - _LAST_TRY_MS, MAX_OUTAGE_MS - seat.outage_ms)
    spent_ms, pause_ms = failure.ms, _FIRST_PAUSE_MS
    while spent_ms < last_try_at_ms and not failure.is_final:
        wait_ms = min(pause_ms, last_try_at_ms - spent_ms)
        await asyncio.sleep(wait_ms / 1000)
        answer = await player.call(request, seat.limit_ms - spent_ms - wait_ms)
        spent_ms += wait_ms + answer.ms
        if answer.fault is Fault.UNREACHABLE:
            failure = answer
        elif answer.fault is not Fault.TIMEOUT:  # A try that the outage left too little time is no new fault.
            return replace(answer, ms=spent_ms)
        else:
            break
        pause_ms = min(2 * pause_ms, _LONGEST_PAUSE_MS)
    return replace(failure, ms=spent_ms)


def judge(answer: Answer, legal: Sequence[Action], limit_ms: float) -> Choice | None:
    """Return the bot's choice if it is legal and in time. If not, mark the answer with its fault."""
    if answer.fault:
        return None
    if answer.ms > limit_ms:
        return _mark(answer, Fault.TIMEOUT, f"The reply took {answer.ms:.0f} ms, of {limit_ms:.0f}.")
    try:
        choice = read_reply(answer.body)
    except BadReply as error:
        return _mark(answer, Fault.BAD_REPLY, str(error))
    if ACTIONS.get(choice.action) not in legal:
        detail = f"{choice.action!r:.80} is not among the legal actions: {', '.join(map(str, legal))}."
        return _mark(answer, Fault.ILLEGAL_ACTION, detail)
    return choice


def _mark(answer: Answer, fault: Fault, detail: str) -> Choice | None:
    """Mark an answer with a fault. There is then no choice."""
    answer.fault, answer.detail = fault, detail + (answer.printed() if answer.printed else "")
    return None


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
