"""Checks that a bot speaks the protocol, and tells its author what to change if it doesn't."""

import asyncio
import random
import time
from collections.abc import Sequence
from functools import cache
from itertools import count
from statistics import median

from msgspec import Struct

from engine import Game, Kind
from sdk.protocol.wire import DEFAULT_TIMEOUT_MS, Fault, fault_label
from sdk.referee.game import ask_seat
from sdk.referee.player import Answer, Player
from sdk.referee.seat import GameSetup, Seat

CHECK_GAME_ID = "check"
WAKE_UP_MS = 10_000
BUDGET_S = 30

_TABLES = {Kind.ROLL: 2, Kind.BUST: 3, Kind.RESOLVE: 4, Kind.YUM_YUM: 2, Kind.BLOCK: 3, Kind.MASK: 4}
_STALL_MS = 40
_ADVICE = {
    Fault.TIMEOUT: "Make sure that the bot answers every POST, with a Content-Length or in chunks.",
    Fault.ILLEGAL_ACTION: "Answer with the id of one of this request's legal_actions.",
    Fault.BAD_STATUS: "A 404 or 405 means a wrong path, a 401 a wrong secret; for a 500, read the bot's log.",
}


class Finding(Struct):
    name: str
    """What was tried."""
    ok: bool
    """Whether it passed."""
    latency_ms: int
    detail: str
    """What happened, and if it failed what to change."""


async def probe(player: Player) -> Finding:
    """Ask the bot for one real decision, and give it time to wake up."""
    return _finding(Kind.ROLL, await _ask(player, Kind.ROLL, CHECK_GAME_ID, WAKE_UP_MS))


async def check_bot(player: Player, max_games: int, is_http: bool = True) -> list[Finding]:
    """Ask for each kind of decision, then `max_games` at once, within BUDGET_S. Stop at a silent bot.

    Only with `is_http` do the findings give advice about web servers.
    """
    deadline = time.monotonic() + BUDGET_S
    answers: list[Answer] = []
    while kinds := list(Kind)[len(answers) :]:
        # One at a time tells a wrong answer from a failure under load, but a slow bot would run out of time.
        is_slow = len(answers) > 1 and answers[-1].ms > DEFAULT_TIMEOUT_MS
        answers += await _ask_at_once(player, kinds[: max_games if is_slow else 1], deadline)
        if any(answer.fault in (Fault.UNREACHABLE, Fault.TIMEOUT) for answer in answers):
            break
    findings = [_finding(kind, answer, is_http) for kind, answer in zip(Kind, answers, strict=False)]
    if not all(finding.ok for finding in findings):
        return findings
    together = await _ask_at_once(player, [Kind.ROLL] * max_games, deadline)
    alone_ms = max(answer.ms for answer in answers[1:])
    return [*findings, _latency(answers, is_http), _under_load(together, alone_ms, is_http)]


async def _ask_at_once(player: Player, kinds: Sequence[Kind], deadline: float) -> list[Answer]:
    limit_ms = max(1, min(WAKE_UP_MS, round((deadline - time.monotonic()) * 1000)))
    # Bots keep state by game id, so games at once need their own.
    ids = [CHECK_GAME_ID, *(f"{CHECK_GAME_ID}-{number}" for number in range(2, len(kinds) + 1))]
    calls = [_ask(player, kind, id, limit_ms) for kind, id in zip(kinds, ids, strict=True)]
    answers = await asyncio.gather(*calls)
    for answer in answers:
        if answer.fault is Fault.TIMEOUT and limit_ms < WAKE_UP_MS:
            answer.detail += f" That was all that was left of the check's {BUDGET_S} s."
    return answers


async def _ask(player: Player, kind: Kind, game_id: str, limit_ms: int) -> Answer:
    game = game_at(kind)
    setup = GameSetup(game_id, seed="", reserve_ms=max(0, limit_ms - DEFAULT_TIMEOUT_MS))
    _, answer, _ = await ask_seat(player, Seat(setup, game, game.seat), game.legal_actions, limit_ms)
    return answer


@cache
def game_at(kind: Kind) -> Game:
    """Find a real game that is waiting for this kind of decision."""
    rng, seeds = random.Random(0), count()
    while True:
        game = Game(_TABLES[kind], next(seeds))
        while game.result is None:
            if game.kind is kind:
                return game
            game.apply(rng.choice(game.legal_actions))


def _finding(kind: Kind, answer: Answer, is_http: bool = True) -> Finding:
    detail = _describe_fault(answer, is_http) if answer.fault else "Answered with a legal action."
    return Finding(kind.value, not answer.fault, round(answer.ms), detail)


def _describe_fault(answer: Answer, is_http: bool) -> str:
    assert answer.fault
    advice = _ADVICE.get(answer.fault, "") if is_http or answer.fault is Fault.ILLEGAL_ACTION else ""
    return f"{fault_label(answer.fault)}: {answer.detail} {advice}".rstrip()


def _latency(answers: Sequence[Answer], is_http: bool) -> Finding:
    """Report the bot's typical time. This never fails: a slow bot is still a valid one."""
    times = [answer.ms for answer in answers]
    typical = median(times[1:])
    detail = f"A decision typically takes {typical:.0f} ms."
    # A connection's first reply is acknowledged at once, so it is the one that escapes the stall.
    if is_http and any(_STALL_MS - 2 <= delay <= _STALL_MS + 15 for delay in (typical, typical - min(times))):
        detail += (
            f" Unless the bot thinks that long or is far away, {_STALL_MS} ms of it is a delayed ACK:"
            " the server writes its headers and its body apart. Write them together, or set TCP_NODELAY"
            " (in Python's http.server, disable_nagle_algorithm = True)."
        )
    elif typical > DEFAULT_TIMEOUT_MS:
        detail += (
            f" That is over the default timeout of {DEFAULT_TIMEOUT_MS} ms, so it would forfeit such games:"
            " make it quicker, or register it with a min_timeout_ms that it can keep."
        )
    return Finding("latency", True, round(typical), detail)


def _under_load(answers: Sequence[Answer], alone_ms: float, is_http: bool) -> Finding:
    games, slowest = len(answers), round(max(answer.ms for answer in answers))
    advice = (
        "Lower max_games, or serve requests in parallel (threads, async or more processes),"
        " with a listen backlog of at least max_games."
        if is_http
        else "Lower max_games."
    )
    if failed := [answer for answer in answers if answer.fault]:
        first = f"{fault_label(str(failed[0].fault))}: {failed[0].detail}"
        problem = f"{len(failed)} of {games} requests at once failed. {first}"
    elif games > 1 and slowest > max(DEFAULT_TIMEOUT_MS, 2 * alone_ms):
        problem = f"The slowest of {games} requests at once took {slowest} ms, but one alone {alone_ms:.0f}."
    else:
        return Finding("max_games", True, slowest, f"Answered {games} at once.")
    return Finding("max_games", False, slowest, f"{problem} {advice}")
