"""Local games from Python, for tests and notebooks."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from engine.rules import STANDARD
from sdk.authoring.bot import BotLike, require_bot
from sdk.authoring.loading import LoadError, find_bot
from sdk.local.entrants import Entrant, distinct, parse_entrant
from sdk.local.results import MatchResults
from sdk.local.runner import GameRunner, LocalBot, build_bots
from sdk.local.seating import new_setup, rotations
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS
from sdk.stats.standings import Row
from sdk.transports.process.child import BotStreams
from sdk.transports.process.frames import IMPORT_PATH_VARIABLE


def play_match(*bots: BotLike | str | os.PathLike[str], games: int = 100, seed: int | str = 0) -> list[Row]:
    """Plays the games of `panda play`, and gives a row for each bot, in the order given.

    A function or a class plays in this process, and a file, folder or program in one of its own.
    Raises ValueError if a bot can't be found. Faults are counted in the rows, and told on standard error.
    """
    STANDARD.check_table(len(bots))
    if games < 1:
        raise ValueError(f"A match needs at least one game, not {games}.")
    try:
        given = [parse_entrant(os.fspath(bot)) if isinstance(bot, str | os.PathLike) else bot for bot in bots]
        if not _is_in_a_loop():
            return _play(given, games, seed)
        with ThreadPoolExecutor(1) as thread:  # A notebook has its own loop, and a thread can run only one.
            return thread.submit(_play, given, games, seed).result()
    except LoadError as error:
        raise ValueError(str(error)) from None


def _play(given: list[Entrant | BotLike], games: int, seed: int | str) -> list[Row]:
    labels = distinct(
        [bot.label if isinstance(bot, Entrant) else getattr(bot, "__name__", "bot") for bot in given]
    )
    bots = dict(zip(labels, map(_local_bot, given), strict=True))
    build_bots(bot for bot in given if isinstance(bot, Entrant))
    results, run = MatchResults(labels), new_setup(seed, DEFAULT_TIMEOUT_MS, DEFAULT_RESERVE_MS)
    with GameRunner(bots, BotStreams(sys.stderr, sys.stdout, has_keyboard=True)) as runner:
        for scheduled in islice(rotations(run, len(labels)), games):
            results.add(runner.play(scheduled))
    return sorted(results.rows(), key=lambda row: labels.index(row.bot))


def _local_bot(bot: Entrant | BotLike) -> LocalBot:
    if not isinstance(bot, Entrant):
        return require_bot(bot)
    # The caller may have made or changed a module. Parameters need a copy of it, in another process.
    if bot.kind == "module" and bot.where in sys.modules and not bot.params:
        return find_bot(sys.modules[bot.where], bot.name, bot.where)
    if bot.is_program or not bot.is_process:
        return bot
    launch = bot.launch(seats=1)
    return replace(launch, env={**launch.env, IMPORT_PATH_VARIABLE: os.pathsep.join(map(str, sys.path))})


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
