"""`panda play`"""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from engine.rules import TABLE_SIZES
from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.human import Human
from sdk.cli.mishaps import tell_mishaps
from sdk.cli.retelling import retell, write_page
from sdk.cli.standings import print_standings
from sdk.cli.terminal import counted, plain_text, print_json, prints_aside, progress
from sdk.local.entrants import Entrant, parse_entrants
from sdk.local.output_files import ReplayWriter
from sdk.local.pool import play_in_pool
from sdk.local.results import MatchResults
from sdk.local.runner import GameRunner, LocalBot, LocalGame, ScheduledGame, build_bots
from sdk.local.seating import new_setup, rounds, tables_of
from sdk.referee.replay import Replay

if TYPE_CHECKING:
    from sdk.cli.stats import StatsReport

MAX_BOTS = 64
DEFAULT_ROUNDS = 10


@click.command(epilog=f"{options.BOT_HELP} `human` is you, in the terminal.")
@click.argument("bots", nargs=-1, required=True, metavar="BOT BOT...")
@options.games(f"In all.  [default: 1; {DEFAULT_ROUNDS} rounds of a gauntlet or a round robin]")
@click.option("--round-robin", is_flag=True, help="Play every table that the bots can make.")
@click.option("--gauntlet", is_flag=True, help="Play only the tables that have the first bot.")
@click.option("--table-size", type=options.TABLE_SIZE, help="Players at each of those tables.  [default: 2]")
@click.option("--duplicate", is_flag=True, help="Play each deal from every seat, which cuts the luck.")
@click.option("--stats", is_flag=True, help="Show what each bot does in a game, as `panda stats` does.")
@options.rules
@options.seed
@options.replay
@options.html
@options.as_json_with(
    "{games, decisions, seed, items}. The items are rows as in an arena's standings. --stats adds `stats`."
)
@options.for_local_games
@plain_errors()
def play(
    bots: tuple[str, ...],
    games: int | None,
    round_robin: bool,
    gauntlet: bool,
    table_size: int | None,
    duplicate: bool,
    stats: bool,
    rules: dict[str, Any] | None,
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
    Two to four bots share one table. Up to 64 can play a --gauntlet or a --round-robin.
    """
    entrants = parse_entrants(bots)
    tables = _tables(len(entrants), table_size, round_robin, gauntlet)
    games = _games_to_play(games, tables, round_robin or gauntlet or len(tables) > 1, duplicate)
    humans = sum(entrant.kind == "human" for entrant in entrants)
    _refuse_the_impossible(humans, games, html, replay)
    run = new_setup(seed, timeout_ms, reserve_ms, options.rules_for(rules, len(tables[0])))
    build_bots(entrants)
    results = MatchResults([entrant.label for entrant in entrants], len(tables[0]), duplicate)
    report = _stats_report() if stats else None
    schedule = islice(rounds(run, tables, games == 1 or bool(replay or stats), duplicate), games)
    if is_here := humans or games == 1:
        source = _play_here(entrants, secret, schedule, as_json)
    else:
        jobs = min(games, jobs or options.default_jobs(entrants))
        source = play_in_pool({entrant.label: entrant for entrant in entrants}, secret, schedule, jobs)
    last = _record(source, results, replay, report, total=None if is_here else games)
    if html:
        write_page(Replay.from_json(last.replay), html)
    challenger = entrants[0].label if gauntlet or len(entrants) == 2 else None
    if as_json:
        totals = {"games": results.games, "decisions": results.decisions, "seed": run.seed}
        extras = {"stats": report.to_json(challenger)} if report else {}
        print_json({**totals, "items": results.rows(), **extras})
        return
    if games > 1:
        print_standings(results.rows())
    else:
        if not humans:
            retell(Replay.from_json(last.replay))
        tell_mishaps(results.mishaps())
    if report:
        click.echo()
        report.print(challenger)
    click.echo(f"\n{counted(games, 'game')}, {results.decisions:,} decisions. Seed: {plain_text(run.seed)}")


def _stats_report() -> "StatsReport":
    from sdk.cli.stats import StatsReport  # One game need not wait for numpy.

    return StatsReport()


def _tables(bots: int, size: int | None, round_robin: bool, gauntlet: bool) -> list[tuple[int, ...]]:
    """Work out which bots meet. --table-size alone means a round robin."""
    if round_robin and gauntlet:
        raise click.UsageError("Choose one of --gauntlet and --round-robin.")
    if not (size or round_robin or gauntlet):
        if bots not in TABLE_SIZES:
            advice = "panda play my_bot.py random" if bots < 2 else "add --gauntlet or --round-robin."
            raise click.UsageError(f"A game takes 2 to 4 bots, not {bots}: {advice}")
        size = bots
    size = size or 2
    if not size <= bots <= MAX_BOTS:
        raise click.UsageError(f"Tables of {size} take {size} to {MAX_BOTS} bots, not {bots}.")
    return tables_of(bots, size, gauntlet)


def _games_to_play(given: int | None, tables: list[tuple[int, ...]], in_rounds: bool, duplicate: bool) -> int:
    in_a_round = len(tables) * len(tables[0])
    games = given or (DEFAULT_ROUNDS * in_a_round if in_rounds else in_a_round if duplicate else 1)
    if games > options.MAX_GAMES:
        raise click.UsageError(f"A round has {in_a_round:,} games. Say how many to play, with --games.")
    if games % in_a_round and (len(tables) > 1 or duplicate):
        click.echo(f"A round has {in_a_round:,} games, so the last one is cut short.", err=True)
    return games


def _refuse_the_impossible(humans: int, games: int, html: Path | None, replay: Path | None) -> None:
    if humans > 1:
        raise click.UsageError("Only one seat can be `human`: two would see each other's cards.")
    if html and games > 1:
        raise click.UsageError(
            "--html shows one game. Use --replay FILE, then: panda replay FILE --game N --html PAGE"
        )
    if html and replay and _is_one_file(html, replay):
        raise click.UsageError("--html and --replay name the same file. Give each its own.")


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
    source: Generator[LocalGame, None, None],
    results: MatchResults,
    replays: Path | None,
    stats: "StatsReport | None",
    total: int | None,
) -> LocalGame:
    """Add up the games, write their replays, and return the last. With a `total`, show a progress bar."""
    bar = progress("Playing", total) if total else nullcontext()
    with bar as report, closing(source), ReplayWriter(replays) as writer:
        for played in source:
            results.add(played)
            writer.write(played.replay)
            if stats:
                stats.add(msgspec.json.decode(played.replay, type=Replay))  # Our own needs no checking.
            if report:
                report(results.games)
    return played
