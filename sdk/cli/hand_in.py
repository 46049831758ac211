"""`panda hand-in`: sends a team's entry for the contest, and says what will play."""

from datetime import datetime
from pathlib import Path

import click
from msgspec.structs import asdict

from sdk.api_replies.contest.hand_ins import Receipt, TeamStatus
from sdk.authoring.loading import LoadError
from sdk.cli import options, remote, uploading
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import plain_text, print_columns, print_json, spinner
from sdk.cli.times import local_time, time_left
from sdk.client import ArenaError
from sdk.client.stages import StageClient
from sdk.local.entrants import parse_entrant

for_team = click.option("--team", metavar="ID", help="For staff: a member's id, or the team's alias.")


@click.command("hand-in")
@click.argument("bot")
@for_team
@click.option("--reason", help="With --team: why, for the staff's log.")
@options.secret
@remote.arena
@options.as_json
@plain_errors()
def hand_in(
    bot: str, team: str | None, reason: str | None, secret: str | None, arena: str, as_json: bool
) -> None:
    """Hand in your team's entry for the contest.

    BOT is a file, a folder or a zip. Your last good hand-in before a stage's deadline plays in it. On an
    arena with no sandbox, BOT is a URL, or the name of a bot that you keep connected.
    """
    with remote.connected(arena) as client:
        stages = StageClient(client)
        team = stages.team_named(team)
        receipt = send(stages, bot, team, reason, secret)
        status, now = stages.status(team), stages.contest().now
    if as_json:
        print_json(asdict(receipt) | {"alias": status.alias, "stages": status.stages})
    if receipt.status != "passed":
        raise failure(receipt)
    if not as_json:
        click.echo(plain_text(f"Hand-in {receipt.number} of {status.alias} passed its check. Your receipt:"))
        click.echo(f"  id       {plain_text(receipt.id)}")
        if receipt.file_name:
            click.echo(f"  file     {plain_text(receipt.file_name)}")
        if receipt.sha256:
            click.echo(f"  SHA-256  {plain_text(receipt.sha256)}")
        click.echo(f"  arrived  {local_time(receipt.arrived_at)}, by the arena's clock")
        if receipt.faults:
            click.echo(uploading.plain_lines(receipt.message))
        if receipt.late_for:
            click.secho(_lateness(receipt), bold=True)
        click.secho(plain_text(_what_it_counts_for(receipt, status)), bold=True)
        print_stages(status, now)


def send(
    stages: StageClient,
    bot: str,
    team: str | None,
    reason: str | None,
    secret: str | None,
    appeal_in: str | None = None,
) -> Receipt:
    """Hand a BOT in, in the way that this arena takes, and wait for its check."""
    by_staff = remote.given({"team": team, "reason": reason, "appeal_in": appeal_in})
    if stages.contest().hand_in == "address":
        return stages.hand_in_address(**_address(bot, secret), **by_staff)
    entrant = parse_entrant(bot)
    if entrant.kind == "url":
        raise click.ClickException(
            "This arena runs the code that is handed in. Give your bot's file or folder."
        )
    files = uploading.packed(entrant)
    with spinner("Uploading"):
        receipt = stages.hand_in(files, file_name=Path(entrant.where).resolve().name, **by_staff)
    try:
        with spinner("It has arrived. The arena is checking it"):
            return stages.wait_for_check(receipt.id, team, uploading.saying_what_it_waits_for())
    except (KeyboardInterrupt, ArenaError):
        arrived = f"It arrived at {local_time(receipt.arrived_at)}, and will be checked."
        click.echo(f"{arrived} For the outcome: panda contest status", err=True)
        raise


def numbered(stages: StageClient, team: str | None, number: int | None) -> Receipt:
    """Find one of a team's hand-ins by its number, or with None its last good one."""
    for receipt in stages.hand_ins(team):
        if receipt.number == number or (number is None and receipt.status == "passed"):
            return receipt
    raise click.ClickException(
        "The team has no such hand-in. `panda contest status` lists those that it has."
    )


def failure(receipt: Receipt) -> click.ClickException:
    outcome = "has not been checked" if receipt.status == "error" else "did not pass"
    late = f" {_lateness(receipt)}" if receipt.late_for else ""
    return click.ClickException(
        f"Hand-in {receipt.number} {outcome}, so the entry is what it was before.{late}\n"
        + uploading.plain_lines(receipt.message)
    )


def _lateness(receipt: Receipt) -> str:
    return plain_text(f"It was late for {receipt.late_for}: it arrived after your deadline.")


def print_stages(status: TeamStatus, now: datetime) -> None:
    """Print what will play for a team in each stage, and how long it has left."""
    headings = ("stage", "deadline", "time left", "what plays")
    rows = [
        (
            stage.stage,
            local_time(stage.deadline) + " (extended)" * stage.extended,
            "played" if stage.played else time_left(stage.deadline, now),
            f"hand-in {stage.entry.number}  {(stage.entry.sha256 or '')[:12]}" if stage.entry else "nothing",
        )
        for stage in status.stages
    ]
    if rows:
        click.echo()
        print_columns(headings, rows, left=headings)
    for stage in status.stages:
        if stage.note:
            click.echo(plain_text(f"{stage.stage}: {stage.note}"))


def _address(bot: str, secret: str | None) -> dict[str, str]:
    try:
        entrant = parse_entrant(bot)
    except LoadError:
        return {"bot": bot}
    if entrant.kind == "url":
        return remote.given({"url": entrant.where, "secret": secret})
    if bot.lower().endswith((".py", ".js", ".zip")) or entrant.params or "/" in bot or "\\" in bot:
        raise click.ClickException(
            "This arena has no sandbox, so it takes no files. Leave `panda connect NAME BOT` running, and "
            "then run: panda hand-in NAME"
        )
    return {"bot": bot}


def _what_it_counts_for(receipt: Receipt, status: TeamStatus) -> str:
    if receipt.counts_for:
        return f"It counts for: {', '.join(receipt.counts_for)}."
    if any(stage.deadline >= receipt.arrived_at for stage in status.stages):
        return "It counts for no stage: a later hand-in has taken its place, or the stage has been played."
    return "It counts for no stage now, since none is open. It will for any that is added."
