"""`panda games`: lists a bot's games on an arena, and fetches their replays."""

from itertools import islice
from pathlib import Path
from typing import get_args

import click

from sdk.api_replies.games import GameRecord
from sdk.cli import options, remote
from sdk.cli.replay_source import fetch_replays
from sdk.cli.terminal import as_argument, counted, plain_text, print_columns, print_json, progress
from sdk.cli.times import local_time
from sdk.client import ArenaClient
from sdk.client.api import Result
from sdk.local.output_files import ReplayWriter
from sdk.stats.tally import placing

_HEADINGS = ("game", "ended", "version", "result", "score", "against", "faults")


@click.command()
@click.argument("name", metavar="BOT")
@click.option("--result", type=click.Choice(get_args(Result)), help="Only these games.")
@click.option("--version", type=options.Whole(1, 10**9), help="Only this version's games.")
@click.option("--opponent", metavar="NAME", help="Only games against this bot.")
@click.option("--last", type=options.Whole(1, 100_000), default=200, show_default=True, help="How many.")
@options.replay
@remote.arena
@options.as_json_with("{items}, which are the API's games.")
def games(
    name: str,
    result: Result | None,
    version: int | None,
    opponent: str | None,
    last: int,
    replay: Path | None,
    arena: str,
    as_json: bool,
) -> None:
    """List the latest games of a bot on an arena, and fetch their replays.

    BOT is its name there. To study its losses: panda games BOT --result loss --replay losses.jsonl
    """
    with remote.connected(arena) as client:
        name = client.bot(name).name
        listed = client.bot_games(name, opponent=opponent, result=result, version=version)
        found = list(islice(listed, last))
        has_more = next(listed, None) is not None
        written = _write_replays(client, found, replay) if replay else 0
    if as_json:
        print_json({"items": found})
    elif found:
        rows = (_row(game, name) for game in reversed(found))
        print_columns(_HEADINGS, rows, left=("game", "ended", "result", "against"))
        click.echo("\n" + plain_text(f"To retell one: panda replay {client.url}/games/{found[0].id}"))
    else:
        click.echo(plain_text(f"{name} has no {'such ' if result or version or opponent else ''}games."))
    if has_more:
        click.echo(f"These are the newest {last:,}. For more: --last N", err=True)
    if replay:
        wrote = f"Wrote {counted(written, 'replay')}. Next: panda stats {as_argument(replay)}"
        click.echo(plain_text(wrote if written else f"There is no replay to write to {replay}."), err=True)


def _write_replays(client: ArenaClient, found: list[GameRecord], path: Path) -> int:
    with ReplayWriter(path) as writer, progress("Fetching", len(found)) as report:
        for replay in fetch_replays(client, found):
            writer.write(replay.to_json())
            report(writer.count)
    return writer.count


def _row(game: GameRecord, name: str) -> tuple[object, ...]:
    seat = next((seat for seat, player in enumerate(game.players) if player.bot == name), 0)
    others = [other for other in range(len(game.players)) if other != seat]
    outcome, scores = "void", ""
    if result := game.result:
        outcome = "forfeit" if seat in result.forfeits else placing(result.ranks, seat)
        scores = "" if game.unplayed else "-".join(str(result.scores[each]) for each in (seat, *others))
    against = ", ".join(game.players[other].bot for other in others)
    version, faults = game.players[seat].version, game.faults[seat]
    return game.id, local_time(game.finished_at), version, outcome, scores, against, faults
