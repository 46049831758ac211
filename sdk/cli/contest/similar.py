"""`panda contest similar`"""

from collections import Counter

import click

from sdk.api_replies.contest.similarity import Similarity, SimilarPair
from sdk.cli import options, remote
from sdk.cli.contest.copies import print_copies
from sdk.cli.contest.following import following
from sdk.cli.contest.teams import members_by_team
from sdk.cli.terminal import plain_text, print_columns, print_json, progress
from sdk.client.stages import StageClient

_ATTEMPTS = 3
_FILES = {"identical": "identical", "same_code": "same code"}


@click.command()
@click.argument("stage")
@remote.arena
@options.as_json
def similar(stage: str, arena: str, as_json: bool) -> None:
    """List entries that have the same files or choose alike: a hint, never a verdict (staff)."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        found, members = _compare(stages, stage), members_by_team(stages, stage)
    if as_json:
        print_json(found)
        return
    if found.entries:
        _print_pairs(found, members)
        print_copies((entry.alias, entry.plays_like) for entry in found.entries)
        _print_entries(found)
    else:
        click.echo(plain_text(f"{found.stage} has no uploaded entries to compare."))
    if found.not_compared:
        click.echo("\nNot compared:")
    for team in found.not_compared:
        click.echo(plain_text(f"  {team.alias}: {team.reason}"))
    click.echo(f"\n{plain_text(found.caution)}")


def _compare(stages: StageClient, stage: str) -> Similarity:
    """Follow the comparison to its end. It is started again if a worker lost one of its jobs."""
    with following("similar", stage):
        for _ in range(_ATTEMPTS):
            with progress("Bots asked", stages.start_comparison(stage).bots_total) as report:
                found = stages.wait_for_comparison(
                    stage, lambda now: report(now.bots_asked, " ".join(now.waiting[:1]))
                )
            if found.status == "finished":
                return found
    raise click.ClickException(
        f"The arena could ask only {found.bots_asked} of {found.bots_total} bots. Its workers' log says why. "
        "The answers so far are kept for the next try."
    )


def _print_pairs(found: Similarity, members: dict[str, str]) -> None:
    click.echo(f"{len(found.entries)} entries, in {found.positions} positions where the field disagrees.\n")
    if telling := [pair for pair in found.pairs if not pair.explained]:
        headings = ("team", "and team", "files", "choose alike", "both depart from")
        print_columns(headings, map(_cells, telling), left=set(headings) - {"choose alike"})
        aliases = {
            team: alias for pair in telling for team, alias in zip(pair.teams, pair.aliases, strict=True)
        }
        rows = [(alias, members.get(team, "")) for team, alias in aliases.items()]
        click.echo()
        print_columns(("team", "members"), rows, left=("team", "members"))
        click.echo(plain_text(f"To read one: panda contest code --team {telling[0].teams[0]} --out code.zip"))
    else:
        click.echo("No pair stands out.")
    explained_by = Counter(pair.nearest or "starter" for pair in found.pairs if pair.explained)
    for bot, pairs in explained_by.most_common():
        told = f"Pairs that share only common ideas, or are close to {bot}: {pairs}. --json lists them."
        click.echo(plain_text(told))
    if found.pairs_left_off:
        click.echo(f"Less telling pairs that were left off: {found.pairs_left_off:,}.")


def _cells(pair: SimilarPair) -> tuple[object, ...]:
    departs = f"{pair.nearest}, in {pair.departures} of {pair.positions}" if pair.nearest else ""
    return *pair.aliases, _FILES.get(pair.files or "", ""), _percent(pair.agreement), departs


def _print_entries(found: Similarity) -> None:
    click.echo("\nHow often each entry chooses as the bots that everyone was given:")
    rows = [
        (entry.alias, entry.positions, *map(_percent, entry.agreement.values())) for entry in found.entries
    ]
    print_columns(("team", "positions", *map(plain_text, found.entries[0].agreement)), rows, left=("team",))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


COMMANDS = (similar,)
