"""The demo's tournament, and what to try next."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from arena.core.errors import CannotStart, Refusal
from arena.core.model import ADMIN, TournamentOptions
from arena.local.up import RunningArena
from arena.service import tournaments
from arena.service.standings import standings_of
from sdk.cli.standings import print_standings
from sdk.cli.terminal import progress

ROUNDS = 10
LEFT_OUT = "champion"
"""It would make the wait for the first standings twice as long. The ladder rates it afterwards."""


def play_demo(running: RunningArena) -> None:
    arena = running.local.arena
    bots = arena.store.bots.directory().bots.values()
    names = [bot.name for bot in bots if bot.house and not bot.has_left and bot.name != LEFT_OUT]
    try:
        tournament = tournaments.start(
            arena, ADMIN, TournamentOptions(rounds=ROUNDS), names, "The house bots"
        )
    except Refusal as refusal:
        raise CannotStart(f"The house bots can't play. {refusal}") from None
    click.echo(f"Playing {tournament.games_total} games among the house bots: {', '.join(names)}.")

    with progress("Games", tournament.games_total) as report:

        def is_over() -> bool:
            so_far = arena.store.tournaments.progress(tournament.id)
            report(so_far.games_played)
            return so_far.finished_at is not None

        running.local.wait_until(is_over)

    click.echo(f"The tournament has {arena.store.tournaments.progress(tournament.id).status}.\n")
    print_standings(standings_of(arena, tournament).items)
    click.echo(f"\nStandings and replays: {running.url}/tournaments/{tournament.id}")


def first_bot_lines(url: str) -> str:
    scripts = Path(sys.executable).parent
    is_installed_for_all = shutil.which("panda") and "VIRTUAL_ENV" not in os.environ
    find_panda = [] if is_installed_for_all else [f'export PATH={shlex.quote(str(scripts))}:"$PATH"']
    lines = [
        *find_panda,
        f"export ARENA_URL={url}",
        "panda new my_bot",
        "panda signup my_name",
        "panda connect my_bot my_bot.py",
    ]
    return "\n".join(f"  {line}" for line in lines)
