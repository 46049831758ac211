"""What it costs to give each local bot a process of its own."""

import time
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import Table
from benchmarks.speed.rig import by_turns
from sdk import Action, Decision
from sdk.authoring.bot import BotLike
from sdk.bots import search
from sdk.local.entrants import parse_entrant
from sdk.local.pool import play_in_pool
from sdk.local.processes import cores
from sdk.local.runner import LocalBot
from sdk.local.seating import new_setup, rotations

_TRIVIAL = "def decide(decision):\n    return decision.legal_actions[0]\n"
_THINKING = "from sdk.bots import search as decide\n"


def local_bots() -> Table:
    what = "Local games a second of two trivial files, against the same inside the referee's process"
    yield [what, *_compare(_TRIVIAL, _trivial, games=150)]
    yield ["... of two that think as `search` does", *_compare(_THINKING, search, games=15)]


def _trivial(decision: Decision) -> Action:
    return decision.legal_actions[0]


def _compare(source: str, function: BotLike, games: int) -> list[str]:
    with TemporaryDirectory() as folder:
        file = Path(folder, "bot.py")
        file.write_text(source)
        bots = parse_entrant(str(file)), function
        apart, inside = by_turns(3, *(partial(_games_a_second, bot, games * cores()) for bot in bots))
    return [f"{apart:,.1f} : {inside:,.1f}", f"{apart / inside:.0%}"]


def _games_a_second(bot: LocalBot, games: int) -> float:
    """On all cores, as `panda play` does it. The clock starts when the first game has ended."""
    schedule = islice(rotations(new_setup(1, 1000, 5000), 2), games + 1)
    ends = [time.perf_counter() for _ in play_in_pool({"a": bot, "b": bot}, None, schedule, cores())]
    return games / (ends[-1] - ends[0])
