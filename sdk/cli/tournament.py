"""`panda tournament`"""

from typing import Any

import click
import msgspec

from sdk.cli import options, remote
from sdk.cli.standings import print_standings
from sdk.cli.terminal import plain_text, print_json, progress
from sdk.client import ArenaClient, Standings, Tournament


def _json_object(ctx: click.Context, param: click.Parameter, text: str | None) -> object:
    try:
        return None if text is None else msgspec.json.decode(text, type=dict)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise click.BadParameter("""It must be a JSON object, as in '{"bonus_turn": false}'.""") from None


@click.command()
@click.argument("bots", nargs=-1, metavar="[BOT BOT...]")
@click.option("--name", help="Shown to everyone.")
@click.option("--rounds", type=options.Whole(min=1), help="Each has every table in every rotation.")
@click.option("--table-size", type=options.TABLE_SIZE, help="Players in each game.")
@click.option(
    "--format",
    type=click.Choice(["round_robin", "gauntlet", "sampled"]),
    help="Every table; only those with the first bot; or tables dealt anew each round.",
)
@click.option("--timeout-ms", type=options.TIMEOUT_MS, help="The time for each decision.")
@click.option("--reserve-ms", type=options.RESERVE_MS, help="Each seat's extra time for a whole game.")
@click.option("--grace-s", type=options.Whole(0, 600), help="How long to wait for a bot that is down.")
@click.option("--seed", help="The same seed gives the same games. Not rated.")
@click.option("--duplicate", is_flag=True, default=None, help="A table's rotations share a deal. Not rated.")
@click.option("--one-per-owner", is_flag=True, default=None, help="Only each account's newest bot.")
@click.option("--rules", metavar="JSON", callback=_json_object, help="Changes to the rules. Not rated.")
@click.option("--no-wait", is_flag=True, help="Leave it playing, and don't wait for the standings.")
@click.option("--watch", metavar="ID", help="Follow this tournament, and start none.")
@click.option("--cancel", metavar="ID", help="Cancel this tournament, and start none.")
@remote.arena
@options.as_json
def tournament(
    bots: tuple[str, ...],
    no_wait: bool,
    watch: str | None,
    cancel: str | None,
    arena: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Play a tournament on an arena, and show its standings.

    Each BOT is a name on that arena. With none, every active bot plays. Options that are left out have the
    arena's defaults: 10 rounds of a round robin, at tables of 2.
    """
    settings = remote.given(settings)
    if (watch is not None) + (cancel is not None) + bool(bots or settings) > 1:
        raise click.UsageError("--watch and --cancel go alone, with no bots or settings.")
    if len(bots) == 1:
        raise click.UsageError("Name at least two bots, or none to enter every active one.")
    with remote.connected(arena) as client:
        if watch is not None:
            latest = client.tournament(watch)
        elif cancel is not None:
            latest = client.cancel_tournament(cancel)
        else:
            latest = client.start_tournament(bots or None, **settings)
        try:
            _introduce(latest, client.url)
            latest = latest if no_wait else _follow(client, latest)
        except KeyboardInterrupt:
            click.echo(f"\n{_how_to_return(latest)}", err=True)
            raise SystemExit(130) from None
        standings = client.standings(latest.id)
    if as_json:
        print_json(msgspec.structs.asdict(latest) | msgspec.structs.asdict(standings))
    elif latest.finished_at:
        _tell(latest, standings)
    else:
        click.echo(_how_to_return(latest))


def _introduce(tournament: Tournament, url: str) -> None:
    kind = "rated" if tournament.rated else "unrated"
    lines = [
        f"{tournament.name}: {tournament.games_total:,} {kind} games, at {url}/tournaments/{tournament.id}",
        *(f"{skipped.bot} is left out: {skipped.reason}." for skipped in tournament.skipped),
    ]
    click.echo("\n".join(map(plain_text, lines)), err=True)


def _follow(client: ArenaClient, tournament: Tournament) -> Tournament:
    with progress("Games", tournament.games_total) as report:
        return client.wait(
            tournament.id, on_progress=lambda now: report(now.games_played, " ".join(now.waiting[:1]))
        )


def _how_to_return(tournament: Tournament) -> str:
    id = plain_text(tournament.id)
    return (
        f"It goes on. To follow it: panda tournament --watch {id}\nTo end it: panda tournament --cancel {id}"
    )


def _tell(tournament: Tournament, standings: Standings) -> None:
    print_standings(standings.items)
    ending = "It was cancelled after" if tournament.status == "cancelled" else "Finished:"
    click.echo(f"\n{ending} {tournament.games_played:,} games.", nl=False)
    click.echo(" They count for: panda leaderboard" if tournament.rated else " They are not rated.")
