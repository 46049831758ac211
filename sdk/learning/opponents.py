"""The opponents of `gym_env`: any bot, or a function of observations and masks."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from msgspec import UNSET

from sdk.authoring.bot import Reply, Returned, require_bot
from sdk.authoring.loading import LoadError
from sdk.bots.self_play import SelfPlayGame
from sdk.learning.encoding import action_mask, numbered_action, observation
from sdk.learning.options import is_policy
from sdk.local.entrants import Entrant, parse_entrant
from sdk.local.runner import GameRunner, build_bots
from sdk.local.seating import new_setup
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS, fault_label
from sdk.referee.game import ask_seat
from sdk.referee.seat import Seat
from sdk.transports.process.child import BotStreams

Mover = Callable[[], Returned]
"""Gives the move of one seat in one game, whenever that seat is to act."""
Seater = Callable[[SelfPlayGame, int, str], Mover]
"""Puts the opponent in a seat of a new game, which has this seed."""


def seater_for(opponent: str | Callable[..., Any], players: int, to_close: ExitStack) -> Seater:
    if isinstance(opponent, str):
        try:
            entrant = parse_entrant(opponent)
            if entrant.kind == "human":
                raise LoadError("A person can't be the opponent. Give a bot.")
            if entrant.kind != "house":
                return _refereed(entrant, players, to_close)
        except LoadError as error:
            raise ValueError(str(error)) from None
        opponent = entrant.load()
    bot = require_bot(opponent)
    return _from_policy(bot) if is_policy(bot) else _from_bot(bot)


def _from_policy(policy: Callable[..., Any]) -> Seater:
    def seat_it(table: SelfPlayGame, seat: int, seed: str) -> Mover:
        def move() -> Returned:
            decision = table.decision(seat)
            rows = np.array([observation(decision)], np.float32), np.array([action_mask(decision)], np.bool_)
            return numbered_action(np.asarray(policy(*rows)).item())

        return move

    return seat_it


def _from_bot(bot: Callable[..., Any]) -> Seater:
    def seat_it(table: SelfPlayGame, seat: int, seed: str) -> Mover:
        decide: Any = bot().decide if isinstance(bot, type) else bot
        memory = None

        def move() -> Returned:
            nonlocal memory
            answer = decide(table.decision(seat, memory))
            returned: Returned = asyncio.run(_awaited(answer)) if inspect.isawaitable(answer) else answer
            if isinstance(returned, Reply) and returned.memory is not UNSET:
                memory = returned.memory
            return returned

        return move

    return seat_it


async def _awaited(answer: Awaitable[Returned]) -> Returned:
    return await answer


def _refereed(entrant: Entrant, players: int, to_close: ExitStack) -> Seater:
    """Reach a file, a program or a URL as `panda play` does. A fault is an error, and not a default move."""
    build_bots([entrant])
    runner = to_close.enter_context(
        GameRunner({str(copy): entrant for copy in range(players - 1)}, BotStreams(sys.stderr))
    )
    seated = 0

    def seat_it(table: SelfPlayGame, index: int, seed: str) -> Mover:
        nonlocal seated
        seated += 1
        game = table.game
        seat = Seat(new_setup(seed, DEFAULT_TIMEOUT_MS, DEFAULT_RESERVE_MS, game.rules), game, index)
        player = runner.run(runner.player(seated % (players - 1), seed, index))

        def move() -> Returned:
            _, answer, choice = runner.run(ask_seat(player, seat, game.legal_actions, seat.limit_ms))
            if choice is None:
                raise RuntimeError(f"{entrant.label}: {fault_label(str(answer.fault))}: {answer.detail}")
            seat.answered(round(answer.ms), None)
            seat.memory = choice.memory or seat.memory
            return choice.action

        return move

    return seat_it
