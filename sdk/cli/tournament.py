"""`panda tournament`: starts, follows or cancels a tournament on an arena."""

import sys
from math import comb
from typing import Any, get_args

import click
import msgspec

from sdk.cli import options, remote
from sdk.cli.standings import print_standings, share_interval
from sdk.cli.terminal import plain_text, print_json, progress
from sdk.client import ArenaClient, Standing, Standings, Tournament
from sdk.protocol.tournament_options import Format, TournamentOptions

BIG_TOURNAMENT_GAMES = 1000
_DEFAULTS = TournamentOptions()


@click.command()
@click.argument("bots", nargs=-1, metavar="[BOT BOT...]")
@click.option("--name", help="Shown to everyone.")
@click.option("--rounds", type=options.Whole(min=1), help="Each has every table in every rotation.")
@click.option("--table-size", type=options.TABLE_SIZE, help="Players in each game.")
@click.option(
    "--format",
    type=click.Choice(get_args(Format)),
    help="Every table; only those with the first bot; or tables dealt anew each round.",
)
@click.option("--timeout-ms", type=options.TIMEOUT_MS, help="The time for each decision.")
@click.option("--reserve-ms", type=options.RESERVE_MS, help="Each seat's extra time for a whole game.")
@click.option("--grace-s", type=options.Whole(0, 600), help="How long to wait for a bot that is down.")
@click.option("--seed", help="The same seed gives the same games. Not rated.")
@click.option("--duplicate", is_flag=True, default=None, help="A table's rotations share a deal. Not rated.")
@click.option("--one-per-owner", is_flag=True, default=None, help="Only each account's newest bot.")
@click.option(
    "--rules", metavar="JSON", callback=options.json_object, help="Changes to the rules. Not rated."
)
@click.option("--no-wait", is_flag=True, help="Leave it playing, and don't wait for the standings.")
@click.option("--watch", metavar="ID", help="Follow this tournament, and start none.")
@click.option("--cancel", metavar="ID", help="Cancel this tournament, and start none.")
@remote.arena
@options.as_json_with("the API's tournament, with its standings' `items` and `head_to_head`.")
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
    arena's defaults: 10 rounds of a round robin, at tables of 2. With no BOT and no --rounds, a terminal
    asks before it starts over 1,000 games. Ctrl-C leaves the tournament playing.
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
            _announce_if_big(client, bots, settings, may_ask=not (as_json or no_wait))
            latest = client.start_tournament(bots or None, **settings)
        try:
            _print_heading(latest, client.url)
            latest = latest if no_wait else _follow(client, latest)
        except KeyboardInterrupt:
            click.echo(f"\n{_how_to_return(latest)}", err=True)
            raise SystemExit(130) from None
        standings = client.standings(latest.id)
    if as_json:
        print_json(msgspec.structs.asdict(latest) | msgspec.structs.asdict(standings))
    elif latest.finished_at:
        _print_results(latest, standings)
    else:
        click.echo(_how_to_return(latest))


def _announce_if_big(
    client: ArenaClient, bots: tuple[str, ...], settings: dict[str, Any], may_ask: bool
) -> None:
    """Show a big tournament's size before it starts. If a person left that size to the defaults, ask them."""
    entrants = len(bots) or _count_entrants(client, settings)
    games = _count_games(entrants, settings)
    if games <= BIG_TOURNAMENT_GAMES:
        return
    click.echo(f"This is a big tournament: about {games:,} games among {entrants} bots.", err=True)
    if bots or "rounds" in settings:
        return
    click.echo("To try one bot, name it first: panda tournament BOT OTHER... --format gauntlet", err=True)
    if may_ask and all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        click.confirm("Start it?", abort=True, err=True)


def _count_entrants(client: ArenaClient, settings: dict[str, Any]) -> int:
    """Estimate how many bots the arena will enter when none is named."""
    me, timeout_ms = client.me(), settings.get("timeout_ms", _DEFAULTS.timeout_ms)
    owners = [
        bot.owner
        for bot in client.bots(status="active")
        if bot.min_timeout_ms <= timeout_ms and (bot.entry == "anyone" or bot.owner == me.name or me.admin)
    ]
    return len(set(owners) if settings.get("one_per_owner") else owners)


def _count_games(entrants: int, settings: dict[str, Any]) -> int:
    size: int = settings.get("table_size", _DEFAULTS.table_size)
    rounds: int = settings.get("rounds", _DEFAULTS.rounds)
    tables = {
        "round_robin": comb(entrants, size),
        "gauntlet": comb(max(0, entrants - 1), size - 1),
        "sampled": entrants // size,
    }
    return tables[settings.get("format", _DEFAULTS.format)] * size * rounds


def _print_heading(tournament: Tournament, url: str) -> None:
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


def _print_results(tournament: Tournament, standings: Standings) -> None:
    # In a gauntlet only the challenger meets everyone, so ranks would compare unlike things.
    is_gauntlet = tournament.format == "gauntlet"
    print_standings(standings.items, with_ranks=not is_gauntlet)
    for row in standings.items:
        if is_gauntlet and row.bot == tournament.bots[0] and row.games > row.unplayed:
            click.echo(f"\n{plain_text(_challengers_record(row))}")
    click.echo("\n" + "\n".join(map(plain_text, _summary(tournament))))


def _summary(tournament: Tournament) -> list[str]:
    """Say how many games were really played, and how many of those are rated."""
    played, unplayed = tournament.games_played - tournament.games_unplayed, tournament.games_unplayed
    withdrawal = f"{', '.join(tournament.withdrawn)} had been withdrawn"
    if unplayed and not played:
        return [f"No game was played, so nothing is rated: {withdrawal}."]
    ending = "It was cancelled after" if tournament.status == "cancelled" else "Finished:"
    if not tournament.rated:
        rating = f"They are not rated. {tournament.unrated_reason or ''}".rstrip()
    elif tournament.games_rated == played:
        rating = "They count for: panda leaderboard"
    else:
        rating = f"{tournament.games_rated:,} of them count for: panda leaderboard"
    others = [f"Another {unplayed:,} were never played: {withdrawal}."] if unplayed else []
    return [f"{ending} {played:,} games. {rating}", *others]


def _challengers_record(row: Standing) -> str:
    interval = share_interval(row.share_low, row.share_high)
    share = f"{row.points / row.games:.1%} of the points (95% interval: {interval})"
    return f"The challenger, {row.bot}, won {row.wins}, drew {row.draws} and lost {row.losses}: {share}."
