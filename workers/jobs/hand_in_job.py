"""Checks a hand-in as its stage will play it: in whole games, in the sandbox, under the stage's clock.

The deals are fixed, and are no stage's. As with an upload, a LoadError or a forfeit is the bot's. Any other
error is the arena's own trouble, and ends the job, so that the check is made again.
"""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from arena.contest.core.hand_ins import HandInCheck
from arena.contest.core.stages import PlayLimits
from arena.contest.service import checks
from arena.service.context import Arena
from sdk.authoring.loading import LoadError
from sdk.bots import cautious
from sdk.protocol.wire import fault_label
from sdk.referee.check import CHECK_GAME_ID
from sdk.referee.game import FaultReport, Outcome, play_game
from sdk.referee.player import Player
from sdk.referee.seat import FAULTS_TO_FORFEIT, GameSetup
from sdk.referee.untimed import UntimedPlayer
from sdk.transports.in_process import Alarm, InProcessPlayer
from sdk.transports.seeds import random_seeds
from workers.jobs.house_play import CheckedGame, plays_like
from workers.jobs.house_weights import find_house_weights
from workers.jobs.upload_job import advice, building
from workers.sandbox.bot import playing
from workers.sandbox.bubblewrap import Sandbox
from workers.sandbox.proof import open_sandbox, prove

GAMES = 6
"""Half of them in each seat."""
ENOUGH_S = 10
"""After this long, and a game in each seat, no more games begin: other teams' checks are waiting."""
BUDGET_S = 300
"""A game that goes on beyond this is left unfinished. Only a stage with very long limits allows that."""


def check_hand_in(arena: Arena, team: int, id: str) -> None:
    """Give a hand-in its outcome, and start the check of its team's next one."""
    if hand_in := checks.begin(arena, team, id):
        files, limits, sandbox, built = hand_in.files, hand_in.limits, open_sandbox(arena.settings), None
        assert files
        try:
            build = building(arena, sandbox, files.sha256, files.bot, limits.hides_house_bots)
            with build as (folder, built):
                check = asyncio.run(_check_in_sandbox(sandbox, folder, files.bot, limits))
        except LoadError as error:
            check = _failed(sandbox, error, files.bot, limits)
        checks.settle(arena, hand_in, check, built)
        checks.enqueue_first_checks(arena, team)


def check_entry_again(arena: Arena, team: int) -> None:
    """Make the next check that a team's entries lack. They have been built before."""
    if due := checks.next_recheck(arena, team):
        (hand_in, limits), sandbox = due, open_sandbox(arena.settings)
        assert hand_in.files
        with TemporaryDirectory(prefix="arena-check-") as folder:
            arena.store.files.unpack(hand_in.files.built_sha256, Path(folder))
            try:
                check = asyncio.run(_check_in_sandbox(sandbox, Path(folder), hand_in.files.bot, limits))
            except LoadError as error:
                check = _failed(sandbox, error, hand_in.files.bot, limits)
        checks.record_recheck(arena, hand_in, check)


async def play_check(player: Player, limits: PlayLimits) -> HandInCheck:
    """Play the check's games against a house bot. Raises LoadError if the player forfeits one."""
    started, games = time.monotonic(), 0
    faults: list[FaultReport] = []
    times_ms: list[int] = []
    played: list[CheckedGame] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(BUDGET_S):
            while games < 2 or (games < GAMES and time.monotonic() < started + ENOUGH_S):
                seat, outcome = games % 2, await _play_one(player, games, limits)
                own_faults = [fault for fault in outcome.faults if fault.seat == seat]
                if seat in outcome.result.forfeits:
                    raise LoadError(_about_forfeit(own_faults, limits))
                games, faults = games + 1, faults + own_faults
                times_ms += [move.ms for move in outcome.moves if move.seat == seat]
                played.append(CheckedGame(_name_of(len(played)), seat, outcome.moves))
    return HandInCheck(
        limits=limits,
        games=games,
        faults=len(faults),
        first_fault=_describe(faults[0]) if faults else "",
        decision_ms=fmean(times_ms) if times_ms else limits.timeout_ms,
        plays_like=plays_like(played),
    )


async def _check_in_sandbox(sandbox: Sandbox, folder: Path, bot: str, limits: PlayLimits) -> HandInCheck:
    if limits.hides_house_bots and (found := find_house_weights(folder)):
        house_bot, path = found
        raise LoadError(
            f"{path} has the weights of the house bot {house_bot}. This stage wants a bot of your own, so "
            "hand in without them."
        )
    async with playing(sandbox, folder, bot, limits.hides_house_bots, random_seeds("", 0)) as player:
        return await play_check(player, limits)


def _name_of(number: int) -> str:
    """Give a game's id, which is also its seed."""
    return f"{CHECK_GAME_ID}-{number + 1}"


async def _play_one(player: Player, number: int, limits: PlayLimits) -> Outcome:
    name = _name_of(number)
    opponent = UntimedPlayer(InProcessPlayer(cautious, random_seeds(name, 1), Alarm()))
    setup = GameSetup(name, seed=name, timeout_ms=limits.timeout_ms, reserve_ms=limits.reserve_ms)
    return await play_game(setup, [opponent, player] if number % 2 else [player, opponent])


def _about_forfeit(faults: list[FaultReport], limits: PlayLimits) -> str:
    return (
        f"The bot forfeited a game, by {FAULTS_TO_FORFEIT} faults. It had {limits.timeout_ms:,} ms for each "
        f"decision, and {limits.reserve_ms:,} ms in reserve for the game. "
        f"The first fault:\n{_describe(faults[0])}"
    )


def _describe(fault: FaultReport) -> str:
    return f"{fault_label(fault.fault)} at decision {fault.decision}: {fault.detail}"


def _failed(sandbox: Sandbox, error: LoadError, bot: str, limits: PlayLimits) -> HandInCheck:
    prove(sandbox)  # A sandbox that can't start looks just like a bot that can't.
    return HandInCheck(limits=limits, failure=f"{error}{advice(str(error), bot)}")
