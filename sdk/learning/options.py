"""Checks the options that `Batch` and the environments share."""

import inspect
from numbers import Integral

from engine import Rules
from sdk.local.processes import cores

MAX_GAMES_IN_A_BATCH = 1_000_000
MAX_THREADS = 256


def check_table(players: int, rules: Rules) -> None:
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be an sdk.Rules, such as Rules(bonus_turn=False), not {rules!r:.80}.")
    rules.check_table(players)


def check_batch(count: int, players: int, seed: int | None, rules: Rules) -> None:
    check_table(players, rules)
    if not (_is_whole(count) and 1 <= count <= MAX_GAMES_IN_A_BATCH):
        raise ValueError(
            f"count must be a whole number from 1 to {MAX_GAMES_IN_A_BATCH:,}, not {count!r:.80}."
        )
    if seed is not None and not (_is_whole(seed) and seed >= 0):
        raise ValueError(f"seed must be None or a whole number from 0 up, not {seed!r:.80}.")


def thread_count(threads: int | None) -> int:
    if threads is not None and not (_is_whole(threads) and 1 <= threads <= MAX_THREADS):
        raise ValueError(
            f"threads must be from 1 to {MAX_THREADS}, or None for every core, not {threads!r:.80}."
        )
    return threads or cores()


def is_policy(opponent: object) -> bool:
    """Whether this takes observations and masks. A bot takes one argument, its decision."""
    if not callable(opponent) or isinstance(opponent, type):
        return False
    try:
        inspect.signature(opponent).bind("observations", "masks")
    except TypeError:
        return False
    # A second parameter with a default may be a bot's option. `*args`, as in a torch module, is a policy's.
    return all(
        each.default is each.empty for each in list(inspect.signature(opponent).parameters.values())[:2]
    )


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
