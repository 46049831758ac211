"""The options and errors that the commands share."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import click

from sdk.authoring.loading import LoadError
from sdk.matches.entrants import Entrant
from sdk.matches.processes import cores
from sdk.play.player import OwnTrouble
from sdk.play.replay import ReplayError
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS

MAX_GAMES = 1_000_000
MAX_PROCESSES = 60  # Windows can wait for few more at once.
DEFAULT_MAX_GAMES = 4

BOT_HELP = (
    "A bot is a file (my_bot.py, or my_bot.py:name), module:name, a URL,"
    " or a house bot: random, cautious, counting or search."
)


class Whole(click.IntRange):
    """In --help, `N` reads better than `INTEGER RANGE`."""

    name = "whole number"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "N"


class _OutputFile(click.Path):
    """Refused before the work is done, not after."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"There is no folder {path.parent}.", param, ctx)
        return path


OUTPUT_FILE = _OutputFile(dir_okay=False, writable=True)
TABLE_SIZE = Whole(2, 4)
TIMEOUT_MS = Whole(50, 30_000)
RESERVE_MS = Whole(0, 60_000)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
html = click.option("--html", type=OUTPUT_FILE, help="Write the game as a page that opens offline.")
seed = click.option("--seed", help="Any text. The same seed gives the same games.  [default: random]")
secret = click.option(
    "--secret", envvar="PANDA_SECRET", show_envvar=True, help="The secret that requests are signed with."
)
jobs = click.option(
    "--jobs",
    type=Whole(1, MAX_PROCESSES),
    help=f"Games at once, each in a process.  [default: one a core; {DEFAULT_MAX_GAMES} with a URL]",
)
timeout_ms = click.option(
    "--timeout-ms",
    type=TIMEOUT_MS,
    default=DEFAULT_TIMEOUT_MS,
    show_default=True,
    help="The time for each decision.",
)
reserve_ms = click.option(
    "--reserve-ms",
    type=RESERVE_MS,
    default=DEFAULT_RESERVE_MS,
    show_default=True,
    help="Each seat's extra time for a whole game.",
)


def default_jobs(entrants: Sequence[Entrant]) -> int:
    """A bot behind a URL gets as many games at once as an arena would give it."""
    has_url = any(entrant.kind == "url" for entrant in entrants)
    return DEFAULT_MAX_GAMES if has_url else min(cores(), MAX_PROCESSES)


def prints_aside(as_json: bool) -> AbstractContextManager[object]:
    """Keeps what bots print out of the JSON."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


@contextmanager
def plain_errors() -> Iterator[None]:
    """What the user can put right is told without a traceback of ours."""
    try:
        yield
    except (LoadError, ReplayError, OwnTrouble) as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # As after `| head`, which click takes quietly.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{place}{error.strerror or error}.") from None
