"""`panda play`"""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import click

from engine.rules import TABLE_SIZES
from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.human import Human
from sdk.cli.retelling import retell, write_page
from sdk.cli.standings import print_standings
from sdk.cli.terminal import plain_text, print_json, prints_aside, progress
from sdk.local.entrants import Entrant, parse_entrants
from sdk.local.pool import play_in_pool
from sdk.local.results import MatchResults
from sdk.local.runner import GameRunner, LocalBot, LocalGame, ScheduledGame, build_bots
from sdk.local.seating import new_setup, rotations
from sdk.referee.replay import Replay


@click.command(epilog=f"{options.BOT_HELP} `human` is you, in the terminal.")
@click.argument("bots", nargs=-1, required=True, metavar="BOT BOT [BOT [BOT]]")
@click.option("--games", type=options.Whole(1, options.MAX_GAMES), default=1, show_default=True)
@options.seed
@click.option("--replay", type=options.REPLAY_FILE, help="Write each game's replay, one a line.")
@options.html
@options.as_json
@options.jobs
@options.timeout_ms
@options.reserve_ms
@options.secret
@plain_errors()
def play(
    bots: tuple[str, ...],
    games: int,
    seed: str | None,
    replay: Path | None,
    html: Path | None,
    as_json: bool,
    jobs: int | None,
    timeout_ms: int,
    reserve_ms: int,
    secret: str | None,
) -> None:
    """Play local games, with no server.

    One game is told turn by turn. Many are played on all cores, with the seats rotated, and give standings.
    """
    entrants = parse_entrants(bots)
    humans = sum(entrant.kind == "human" for entrant in entrants)
    _refuse_the_impossible(len(entrants), humans, games, html)
    if html and replay and _is_one_file(html, replay):
        raise click.UsageError("--html and --replay name the same file. Give each its own.")
    build_bots(entrants)
    run = new_setup(seed, timeout_ms, reserve_ms)
    results = MatchResults([entrant.label for entrant in entrants])
    schedule = islice(rotations(run, len(entrants), wants_replays=games == 1 or bool(replay)), games)
    if is_here := humans or games == 1:
        source = _play_here(entrants, secret, schedule, as_json)
    else:
        jobs = min(games, jobs or options.default_jobs(entrants))
        source = play_in_pool({entrant.label: entrant for entrant in entrants}, secret, schedule, jobs)
    last = _record(source, results, replay, total=None if is_here else games)
    if html:
        write_page(Replay.from_json(last.replay), html)
    if as_json:
        totals = {"games": results.games, "decisions": results.decisions}
        print_json({**totals, "seed": run.seed, "items": results.rows()})
        return
    if games > 1:
        print_standings(results.rows())
    elif not humans:
        retell(Replay.from_json(last.replay))
    click.echo(
        f"\n{games:,} game{'s' * (games > 1)}, {results.decisions:,} decisions. Seed: {plain_text(run.seed)}"
    )


def _refuse_the_impossible(players: int, humans: int, games: int, html: Path | None) -> None:
    if players not in TABLE_SIZES:
        raise click.UsageError(f"A game takes 2 to 4 bots, not {players}: panda play my_bot.py random")
    if humans > 1:
        raise click.UsageError("Only one seat can be `human`: two would see each other's cards.")
    if html and games > 1:
        raise click.UsageError(
            "--html shows one game. Use --replay FILE, then: panda replay FILE --game N --html PAGE"
        )


def _is_one_file(first: Path, second: Path) -> bool:
    """Whether writing one would replace the other. A device, such as /dev/null, can take both."""
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    # Windows and macOS take names that differ only in case for the same.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


def _play_here(
    entrants: Sequence[Entrant], secret: str | None, schedule: Iterable[ScheduledGame], as_json: bool
) -> Generator[LocalGame, None, None]:
    """Referee the games in this process, which has the keyboard that a person or a debugger needs."""
    human = Human()
    bots: dict[str, LocalBot] = {one.label: human if one.kind == "human" else one for one in entrants}
    with GameRunner(bots, options.bot_streams(as_json), secret) as runner, prints_aside(as_json):
        for scheduled in schedule:
            human.names = [entrants[index].label for index in scheduled.order]
            yield runner.play(scheduled)


def _record(
    source: Generator[LocalGame, None, None], results: MatchResults, replays: Path | None, total: int | None
) -> LocalGame:
    """Add up the games, write their replays, and return the last. With a `total`, show a progress bar."""
    with ExitStack() as stack:
        report = stack.enter_context(progress("Playing", total)) if total else None
        file = None
        for played in stack.enter_context(closing(source)):
            results.add(played)
            if replays:
                # Only now, so that a bot that fails to load doesn't empty an earlier file.
                file = file or stack.enter_context(replays.open("wb"))
                file.write(played.replay + b"\n")
            if report:
                report(results.games)
    return played
