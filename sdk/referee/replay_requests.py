"""Rebuilds from a replay the requests that its bots were sent, and asks a bot one of them again."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from engine import Action, Game
from sdk.protocol import wire
from sdk.protocol.replies import BadReply, Choice, asks_for_history, read_reply
from sdk.referee.game import Move, judge
from sdk.referee.player import Answer, Player
from sdk.referee.replay import Replay, ReplayError, setup_of
from sdk.referee.seat import Seat


def requests_of(replay: Replay) -> Iterator[tuple[Move, bytes]]:
    """Each move that a bot was asked for, with its request. `memory` is null: replays don't keep it."""
    setup = setup_of(replay)
    game = Game(len(replay.players), setup.seed, setup.rules)
    seats = [Seat(setup, game, index) for index in range(game.players)]
    for move in replay.actions:
        if move.asked:
            seat = seats[game.seat]
            yield move, seat.ask()
            seat.answered(move.ms, move.fault)
        game.apply(move.action)


_NO_HURRY_MS = 3_600_000  # Its author may be stepping through it.


class Question(NamedTuple):
    move: Move
    """What was played at the time."""
    requests: list[wire.DecideRequest]
    """The seat's, up to and with this one."""


def find_question(replay: Replay, number: int, seat: int | None) -> Question:
    """Find a decision by its number, counting from 1 those of all seats, or those of `seat`."""
    asked = [(move, request) for move, request in requests_of(replay) if seat in (None, move.seat)]
    if not 1 <= number <= len(asked):
        whose = "This game" if seat is None else f"Seat {seat}"
        raise ReplayError(f"{whose} has decisions 1 to {len(asked)}; there is no {number}.")
    move = asked[number - 1][0]
    requests = [request for earlier, request in asked[:number] if earlier.seat == move.seat]
    return Question(move, [msgspec.json.decode(request, type=wire.DecideRequest) for request in requests])


async def ask_earlier(player: Player, question: Question) -> None:
    """Ask the seat's requests before this one, so that the bot has its history, attributes and memory."""
    for count, (before, after) in enumerate(pairwise(question.requests), start=1):
        answer = await _ask_last(player, question.requests[:count])
        after.memory = before.memory
        if after.last and not after.last.fault:
            with suppress(BadReply):
                after.memory = read_reply(answer.body).memory or before.memory


async def ask_again(player: Player, question: Question) -> tuple[Answer, Choice | None]:
    """Ask the decision itself. Call `ask_earlier` first."""
    answer = await _ask_last(player, question.requests)
    legal = [Action.from_id(action.id) for action in question.requests[-1].legal_actions]
    return answer, judge(answer, legal, _NO_HURRY_MS)


async def _ask_last(player: Player, requests: list[wire.DecideRequest]) -> Answer:
    """Send the last of a seat's requests, and again with its history if the bot asks for that."""
    request = requests[-1]
    answer = await player.call(msgspec.json.encode(request), _NO_HURRY_MS)
    if answer.fault or not asks_for_history(answer.body):
        return answer
    # The request after a fault repeats the events of the one that failed.
    answered = [before for before, after in pairwise(requests) if after.last and not after.last.fault]
    history = [event for each in (*answered, request) for event in each.events]
    return await player.call(msgspec.json.encode(replace(request, history=history)), _NO_HURRY_MS)
