"""The options that the commands share."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import msgspec
from click.decorators import FC

from engine import Rules, RulesError
from sdk.cli.terminal import plain_text
from sdk.local.entrants import Entrant
from sdk.local.output_files import is_game_page, is_replay_file
from sdk.local.processes import MAX_PROCESSES, cores
from sdk.protocol import wire
from sdk.transports.process.child import BotStreams

MAX_GAMES = 1_000_000

BOT_HELP = (
    "A bot is a file (my_bot.py, my_bot.py:name or bot.js), a folder with a bot.py or a bot.toml,"
    " module:name, cmd:PROGRAM, a URL, or a house bot: random, cautious, counting, search or champion."
    ' To override its PARAMS, write "my_bot.py?draw=3&bold=true", with the quotes.'
)
LOCAL_BOT_HELP = BOT_HELP.replace(" a URL,", "")


class Whole(click.IntRange):
    """A whole number in a range, shown in --help as `N`."""

    name = "whole number"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "N"


class _OutputFile(click.Path):
    """A file to write. It is refused before the work is done if writing would fail, or lose another file."""

    def __init__(self, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True)
        self._kind, self._is_of_kind = kind, is_of_kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"There is no folder {plain_text(path.parent)}.", param, ctx)
        if path.is_file() and path.stat().st_size and not self._is_of_kind(path):
            advice = "It is left as it is. Give this option the name of a new file."
            self.fail(f"{plain_text(path)} exists, and is not {self._kind}. {advice}", param, ctx)
        return path


def _text(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """Refuse a shell's stray bytes, which Python hands over as surrogates that can't be encoded."""
    if value and any("\ud800" <= char <= "\udfff" for char in value):
        raise click.BadParameter("It has bytes that are not text. Type it again, in UTF-8.")
    return value


def json_object(ctx: click.Context, param: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        return None if text is None else msgspec.json.decode(text, type=dict)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise click.BadParameter("""It must be a JSON object, as in '{"bonus_turn": false}'.""") from None


def rules_for(changes: dict[str, Any] | None, table_size: int) -> Rules:
    """Make the rules that --rules gives, if so many can play by them."""
    try:
        chosen = Rules.from_dict(changes or {})
        chosen.check_table(table_size)
    except RulesError as error:
        raise click.BadParameter(plain_text(error), param_hint="--rules") from None
    return chosen


REPLAY_FILE = _OutputFile("a replay", is_replay_file)
PAGE_FILE = _OutputFile("a page that panda wrote", is_game_page)
GAMES_AT_ONCE = Whole(1, wire.MOST_GAMES_AT_ONCE)
PROCESSES = Whole(1, MAX_PROCESSES)
TABLE_SIZE = Whole(2, 4)
TIMEOUT_MS = Whole(wire.MIN_TIMEOUT_MS, wire.MAX_TIMEOUT_MS)
RESERVE_MS = Whole(0, wire.MAX_RESERVE_MS)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
replay = click.option("--replay", type=REPLAY_FILE, help="Write each game's replay, one a line.")
html = click.option("--html", type=PAGE_FILE, help="Write the game as a page that opens offline.")
seed = click.option(
    "--seed", callback=_text, help="Any text. The same seed gives the same games.  [default: random]"
)
rules = click.option(
    "--rules",
    metavar="JSON",
    callback=json_object,
    help="""Changes to the rules, as in '{"bonus_turn": false}'.""",
)
secret = click.option(
    "--secret",
    callback=_text,
    envvar="PANDA_SECRET",
    show_envvar=True,
    help="The secret that requests are signed with.",
)
jobs = click.option(
    "--jobs",
    type=PROCESSES,
    help=f"Games at once, each in a process.  [default: one a core; {wire.DEFAULT_MAX_GAMES} with a URL]",
)
timeout_ms = click.option(
    "--timeout-ms",
    type=TIMEOUT_MS,
    default=wire.DEFAULT_TIMEOUT_MS,
    show_default=True,
    help="The time for each decision.",
)
reserve_ms = click.option(
    "--reserve-ms",
    type=RESERVE_MS,
    default=wire.DEFAULT_RESERVE_MS,
    show_default=True,
    help="Each seat's extra time for a whole game.",
)


def as_json_with(shape: str) -> Callable[[FC], FC]:
    """Make a --json whose help says what it prints."""
    return click.option("--json", "as_json", is_flag=True, help=f"Print JSON: {shape}")


min_timeout_ms = click.option("--min-timeout-ms", type=TIMEOUT_MS, help="No one may enter it with less time.")
entry = click.option(
    "--entry", type=click.Choice(["anyone", "owner"]), help="Who may enter it in a tournament."
)
ladder = click.option(
    "--ladder/--no-ladder", default=None, help="Whether the arena's ladder may schedule it."
)


def games(help: str, default: int | None = None, least: int = 1) -> Callable[[FC], FC]:
    return click.option(
        "--games", type=Whole(least, MAX_GAMES), default=default, show_default=True, help=help
    )


def table_size(help: str = "Players in each game.") -> Callable[[FC], FC]:
    return click.option("--table-size", type=TABLE_SIZE, default=2, show_default=True, help=help)


def for_local_games(command: FC) -> FC:
    return jobs(timeout_ms(reserve_ms(secret(command))))


def for_entering_tournaments(command: FC) -> FC:
    return min_timeout_ms(entry(ladder(command)))


def default_jobs(entrants: Sequence[Entrant]) -> int:
    """How many games to play at once: one a core, or with a URL as many as an arena would."""
    has_url = any(entrant.kind == "url" for entrant in entrants)
    return wire.DEFAULT_MAX_GAMES if has_url else min(cores(), MAX_PROCESSES)


def bot_streams(as_json: bool) -> BotStreams:
    """Where the bots of a game in this terminal print. They have the keyboard too, for `breakpoint()`."""
    return BotStreams(sys.stderr, None if as_json else sys.stdout, has_keyboard=True)
