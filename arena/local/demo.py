"""The demo's tournament, and what to try next."""

import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import click

from arena.core.errors import CannotStart, Refusal
from arena.core.model import ADMIN, TournamentOptions
from arena.local.up import RunningArena
from arena.service import tournaments
from arena.service.context import Arena
from arena.service.leaderboard import leaderboard
from arena.service.standings import standings_of
from sdk.cli.standings import print_standings
from sdk.cli.terminal import progress

BOTS = ("random", "cautious", "counting", "search")
"""The weakest first. `champion` is left to the ladder, because its games take far longer."""

ROUNDS, EXTRA_ROUNDS = 5, 21
"""The best two are close, so they play more. Every other pair's result is plain after a few games."""

_ROUNDS_TO_SEPARATE = {("counting", "search"): 130, ("cautious", "counting"): 40, ("random", "cautious"): 80}
"""With so many more, the two bots' ratings nearly always have intervals that don't overlap."""


def play_demo(running: RunningArena) -> None:
    arena = running.local.arena
    names, title = _house_bots(arena), "The house bots, with more games between the best two"
    try:
        tournament = tournaments.start_with_play_off(arena, names, title, ROUNDS, EXTRA_ROUNDS)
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


def separate_neighbours(running: RunningArena) -> None:
    """Start a match between each two neighbours whose intervals overlap on the leaderboard."""
    arena, has_started = running.local.arena, False
    rows, names = leaderboard(arena, 2).by_name, _house_bots(arena)
    for (weaker, stronger), rounds in _ROUNDS_TO_SEPARATE.items():
        are_rated = all(name in names and name in rows for name in (weaker, stronger))
        if are_rated and rows[stronger].rating_low <= rows[weaker].rating_high:
            with suppress(Refusal):
                options, title = TournamentOptions(rounds=rounds), f"{stronger} against {weaker}"
                tournaments.start(arena, ADMIN, options, [stronger, weaker], title)
                has_started = True
    if has_started:
        click.echo(f"Bots whose intervals overlap play on. Watch them narrow at {running.url}/")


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


def _house_bots(arena: Arena) -> list[str]:
    directory = arena.store.bots.directory()
    return [name for name in BOTS if (bot := directory.named(name)) and bot.house and not bot.has_left]
