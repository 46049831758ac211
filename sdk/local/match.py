"""Local games from Python, for tests and notebooks."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from engine.rules import STANDARD
from sdk.authoring.bot import BotLike, require_bot
from sdk.authoring.loading import Loaded, LoadError
from sdk.local.entrants import distinct, parse_entrant
from sdk.local.results import MatchResults
from sdk.local.runner import Contender, GameRunner
from sdk.local.seating import new_setup, rotations
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS
from sdk.stats.standings import Row


def play_match(*bots: BotLike | str | os.PathLike[str], games: int = 100, seed: int | str = 0) -> list[Row]:
    """Plays the games of `panda play`, in this process, and gives a row for each bot, in the order given.

    Raises ValueError if a bot can't be found. Faults are counted in the rows, and told on standard error.
    """
    STANDARD.check_table(len(bots))
    if games < 1:
        raise ValueError(f"A match needs at least one game, not {games}.")
    try:
        names, contenders = zip(*map(_contender, bots), strict=True)
        by_label = dict(zip(distinct(names), contenders, strict=True))
        if not _is_in_a_loop():
            return _play(by_label, games, seed)
        with ThreadPoolExecutor(1) as thread:  # A notebook has its own loop, and a thread can run only one.
            return thread.submit(_play, by_label, games, seed).result()
    except LoadError as error:
        raise ValueError(str(error)) from None


def _play(contenders: dict[str, Contender], games: int, seed: int | str) -> list[Row]:
    labels = list(contenders)
    results, run = MatchResults(labels), new_setup(seed, DEFAULT_TIMEOUT_MS, DEFAULT_RESERVE_MS)
    with GameRunner(contenders) as table:
        for scheduled in islice(rotations(run, len(labels)), games):
            results.add(table.play(scheduled))
    return sorted(results.rows(), key=lambda row: labels.index(row.bot))


def _contender(bot: BotLike | str | os.PathLike[str]) -> tuple[str, Contender]:
    if isinstance(bot, str | os.PathLike):
        entrant = parse_entrant(os.fspath(bot))
        return entrant.label, entrant
    return getattr(bot, "__name__", "bot"), Loaded(require_bot(bot))


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
