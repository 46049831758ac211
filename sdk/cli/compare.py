"""`panda compare`"""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import click

from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.mishaps import mishaps_as_json, tell_mishaps
from sdk.cli.terminal import plain_text, print_json, progress
from sdk.local.entrants import parse_entrants
from sdk.local.output_files import ReplayWriter
from sdk.local.pool import play_in_pool
from sdk.local.results import MatchResults, Mishaps
from sdk.local.runner import LocalGame, build_bots
from sdk.local.seating import new_setup, rotations
from sdk.stats.sprt import DEFAULT_ERROR, DEFAULT_MARGIN, MAX_GAP, Sprt
from sdk.stats.standings import Row

_VERDICTS = {
    "better": "{new} is better than {old}.",
    "worse": "{new} is worse than {old}.",
    "no difference": "No difference: {new} and {old} are within {margin:g} Elo of each other.",
    "undecided": "Undecided: allow more --games, or a wider --margin.",
}


@click.command(epilog=options.BOT_HELP)
@click.argument("new")
@click.argument("old")
@click.option(
    "--margin", default=DEFAULT_MARGIN, show_default=True, help="The least Elo gap that matters, 1 to 400."
)
@click.option(
    "--error", default=DEFAULT_ERROR, show_default=True, help="The chance of a wrong verdict, up to 0.25."
)
@options.games("Stop after so many, even with no verdict.", default=100_000, least=2)
@options.table_size("OLD fills all seats but one.")
@options.rules
@options.seed
@options.replay
@options.as_json_with(
    "{verdict, elo, elo_low, elo_high, score, games, seed, items, faults, forfeits}. The verdict is"
    " `better`, `worse`, `no difference` or `undecided`. faults and forfeits are each {new, old}."
)
@options.for_local_games
@plain_errors()
def compare(
    new: str,
    old: str,
    margin: float,
    error: float,
    games: int,
    table_size: int,
    rules: dict[str, Any] | None,
    seed: str | None,
    replay: Path | None,
    as_json: bool,
    jobs: int | None,
    timeout_ms: int,
    reserve_ms: int,
    secret: str | None,
) -> None:
    """Is NEW stronger than OLD, and how sure is that?

    Each deal is played with NEW in each seat, until a sequential test (SPRT) has its verdict:
    better, worse or no difference. NEW's score is the share of its opponents that it outranks.
    """
    if "human" in (new, old):
        raise click.UsageError("A comparison takes hundreds of games. To play one: panda play human BOT")
    try:
        test = Sprt(margin, error)
    except ValueError as problem:
        raise click.UsageError(str(problem)) from None
    if games < table_size:
        raise click.UsageError(f"One deal takes {table_size} games at this table. Allow more --games.")
    run = new_setup(seed, timeout_ms, reserve_ms, options.rules_for(rules, table_size))
    entrants = parse_entrants([new, *[old] * (table_size - 1)])
    build_bots(entrants)
    labels = [entrant.label for entrant in entrants]
    results = MatchResults(labels, is_duplicate=True)
    schedule = islice(
        rotations(run, table_size, wants_replays=bool(replay), is_duplicate=True), games - games % table_size
    )
    jobs = min(games, jobs or options.default_jobs(entrants))
    source = play_in_pool(dict(zip(labels, entrants, strict=True)), secret, schedule, jobs)
    with closing(source), ReplayWriter(replay) as replays:
        _play_to_a_verdict(source, labels, test, results, replays)
    rows = sorted(results.rows(), key=lambda row: labels.index(row.bot))
    mishaps = results.mishaps()
    if as_json:
        elo, low, high = (round(figure, 1) for figure in test.gap)
        gap = {"elo": elo, "elo_low": low, "elo_high": high, "score": round(test.score, 4)}
        verdict: dict[str, object] = {"verdict": test.verdict, **gap}
        of_old = Mishaps(sum(row.faults for row in rows[1:]), sum(row.forfeits for row in rows[1:]))
        verdict |= mishaps_as_json({"new": mishaps[labels[0]], "old": of_old})
        print_json({**verdict, "games": results.games, "seed": run.seed, "items": rows})
    else:
        _tell(test, rows, run.seed)
        tell_mishaps(mishaps)


def _play_to_a_verdict(
    source: Iterator[LocalGame], labels: list[str], test: Sprt, results: MatchResults, replays: ReplayWriter
) -> None:
    with progress("Evidence", 100) as report:
        for deal in zip(*[source] * len(labels), strict=True):
            for played in deal:
                results.add(played)
                replays.write(played.replay)
            test.add(*[points for played in deal for points in played.points_of(labels[0])])
            if test.verdict != "undecided":
                return
            report(round(100 * test.progress), f"{results.games:,} games, scoring {test.score:.1%}")


def _tell(test: Sprt, rows: list[Row], seed: str) -> None:
    (new, old, *_), (elo, low, high) = rows, map(round, test.gap)
    click.secho(_VERDICTS[test.verdict].format(new=new.bot, old=old.bot, margin=test.margin), bold=True)
    click.echo(f"Elo gap: {elo:+} ({100 * (1 - test.error):g}% interval: {_interval(low, high)}).")
    record = f"{new.wins:,} won, {new.draws:,} drawn, {new.losses:,} lost"
    click.echo(f"It scored {test.score:.1%} in {new.games:,} games: {record}. Seed: {plain_text(seed)}")


def _interval(low: int, high: int) -> str:
    if low > -MAX_GAP and high >= MAX_GAP:
        return f"{low:+} or more"
    return f"{high:+} or less" if low <= -MAX_GAP and high < MAX_GAP else f"{low:+} to {high:+}"
