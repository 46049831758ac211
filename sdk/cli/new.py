"""`panda new`"""

import os
import re
import sys
from importlib.resources import files
from pathlib import Path

import click

from sdk.authoring.loading import OUR_PACKAGES
from sdk.bots import HOUSE_BOTS
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import as_argument

_TEST = """\
from pathlib import Path

from sdk import play_match

BOT = Path(__file__).with_name("{file}")


def test_it_beats_random_nine_times_in_ten() -> None:
    mine, _ = play_match(BOT, "random", games=100)
    assert mine.faults == 0
    assert mine.wins >= 90
"""
_NEXT = """\
Wrote {bot} and {test}. Next:

  panda play {bot} random                # one game, turn by turn
  panda play {bot} cautious --games 200  # standings
  panda compare {bot} counting           # which is stronger?
  panda serve {bot}                      # put it on a URL, for an arena

To run its test: pip install pytest, then pytest {test}"""


@click.command()
@click.argument("name")
@plain_errors()
def new(name: str) -> None:
    """Write a working bot, NAME.py, and its test."""
    path = Path(name.removesuffix(".py"))
    _refuse_bad_name(path.name)
    bot, test = path.with_name(f"{path.name}.py"), path.with_name(f"test_{path.name}.py")
    for file in (bot, test):
        if os.path.lexists(file):
            raise click.ClickException(f"{file} exists already, and is left as it is. Choose another name.")
    bot.parent.mkdir(parents=True, exist_ok=True)
    bot.write_bytes(files("sdk.cli").joinpath("starter.py").read_bytes())
    test.write_text(_TEST.format(file=bot.name), encoding="utf-8")
    click.echo(_NEXT.format(bot=as_argument(bot), test=as_argument(test)))


def _refuse_bad_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w\u0300-\u036f -]{0,39}", name):
        raise click.UsageError("A name has 1 to 40 letters, digits, - and _, as in: panda new my_bot")
    if name.lower() in (*OUR_PACKAGES, *HOUSE_BOTS, "human", *sys.stdlib_module_names):
        raise click.UsageError(
            f"{name} clashes with a Python module or a house bot. Try: panda new my_{name}"
        )
