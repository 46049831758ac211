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
from sdk.transports.process.launch import MANIFEST

_TEST = """\
from pathlib import Path

from sdk import play_match

BOT = Path(__file__).with_name("{file}")


def test_it_beats_random_nine_times_in_ten() -> None:
    mine, _ = play_match(BOT, "random", games=100)
    assert mine.faults == 0
    assert mine.wins >= 90
"""
_MANIFESTS = {
    "node": ("bot.js", 'run = "node bot.js"\n'),
    "c": ("bot.c", 'build = "cc -O2 -o bot bot.c"\nrun = "./bot"\n'),
}
_PARAMS = "\n[params]\nmax_bust_chance = 0.4\n"
_NEXT = """\
Wrote {files}. Next:

  panda play {bot} random                        # one game, turn by turn
  panda play {bot} cautious --games 200 --stats  # standings, and how they differ
  panda tune {bot} --vs cautious --param max_bust_chance=0:1
  panda compare {bot} counting                   # which is stronger?
  panda connect NAME {bot}                       # play on an arena"""


@click.command()
@click.argument("name")
@click.option(
    "--language",
    type=click.Choice(["python", *_MANIFESTS], case_sensitive=False),
    default="python",
    show_default=True,
    help="For node or c, NAME is a folder.",
)
@plain_errors()
def new(name: str, language: str) -> None:
    """Write a working bot: NAME.py and its test, or a folder in another language."""
    path = Path(name.removesuffix(".py"))
    _refuse_bad_name(path.name)
    if language == "python":
        bot, test = path.with_name(f"{path.name}.py"), path.with_name(f"test_{path.name}.py")
        contents = {bot: _starter("bot.py"), test: _TEST.format(file=bot.name).encode()}
    else:
        bot, (source, manifest) = path, _MANIFESTS[language]
        contents = {path / source: _starter(source), path / MANIFEST: (manifest + _PARAMS).encode()}
        # The folder must be new or empty, since the build writes there too.
        if os.path.lexists(path) and (not path.is_dir() or any(path.iterdir())):
            raise _taken(path)
    _write_new_files(contents)
    click.echo(_NEXT.format(files=" and ".join(map(as_argument, contents)), bot=as_argument(bot)))
    if language == "python":
        click.echo(f"\nTo run its test: pip install pytest, then pytest {as_argument(test)}")


def _starter(name: str) -> bytes:
    return files("sdk.cli.starters").joinpath(name).read_bytes()


def _write_new_files(contents: dict[Path, bytes]) -> None:
    for file in contents:
        if os.path.lexists(file):
            raise _taken(file)
    for file, content in contents.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


def _taken(path: Path) -> click.ClickException:
    return click.ClickException(f"{path} exists already, and is left as it is. Choose another name.")


def _refuse_bad_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w\u0300-\u036f -]{0,39}", name):
        raise click.UsageError("A name has 1 to 40 letters, digits, - and _, as in: panda new my_bot")
    if name.lower() in (*OUR_PACKAGES, *HOUSE_BOTS, "human", *sys.stdlib_module_names):
        raise click.UsageError(
            f"{name} clashes with a Python module or a house bot. Try: panda new my_{name}"
        )
