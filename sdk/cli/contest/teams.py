"""The subcommands of `panda contest` that show a team's hand-ins, code, games and faults."""

from itertools import islice
from pathlib import Path

import click
from msgspec.structs import asdict

from sdk.api_replies.contest.hand_ins import TeamStatus
from sdk.cli import hand_in, options, remote
from sdk.cli.contest.files import require_new
from sdk.cli.terminal import plain_text, print_columns, print_json
from sdk.cli.times import local_time
from sdk.cli.uploading import plain_lines
from sdk.client.stages import StageClient
from sdk.protocol.wire import fault_label

last_option = click.option(
    "--last", type=options.Whole(min=1), default=10, show_default=True, help="How many."
)


@click.command()
@hand_in.for_team
@remote.arena
@options.as_json
def status(team: str | None, arena: str, as_json: bool) -> None:
    """Show what will play for your team, the time left, and its hand-ins."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        team = stages.team_named(team)
        found, receipts, contest = stages.status(team), list(stages.hand_ins(team)), stages.contest()
    if as_json:
        print_json(asdict(found) | {"hand_ins": receipts})
        return
    click.secho(plain_text(found.alias), bold=True)
    hand_in.print_stages(found, contest.now)
    for stage in contest.stages:
        if stage.against and not stage.played:
            click.echo(plain_text(f"\nIn {stage.name}, your bot meets only {', '.join(stage.against)}."))
            click.echo(
                plain_text(f"Its points in this command estimate your share: {stage.estimate_command}")
            )
    click.echo()
    if not receipts:
        click.echo("Nothing has been handed in. To do that: panda hand-in my_bot.py")
        return
    headings = ("hand-in", "file", "arrived", "check", "SHA-256")
    rows = [
        (
            one.number,
            one.file_name or "",
            local_time(one.arrived_at) + (f" (late for {one.late_for})" if one.late_for else ""),
            one.status,
            (one.sha256 or "")[:12],
        )
        for one in receipts
    ]
    print_columns(headings, rows, left=headings[1:])
    if receipts[0].message:
        click.echo(f"\nHand-in {receipts[0].number}: {plain_lines(receipts[0].message)}")


@click.command()
@remote.arena
@options.as_json
def teams(arena: str, as_json: bool) -> None:
    """List every team, with its members, its entries and its last hand-in (staff)."""
    with remote.connected(arena) as client:
        found = list(StageClient(client).teams())
    if as_json:
        print_json({"items": found})
    elif found:
        headings = ("alias", "members", "last hand-in", *(stage.stage for stage in found[0].stages))
        print_columns(headings, map(_team_cells, sorted(found, key=_members)), left=headings)
    else:
        click.echo("There is no roster yet. To import one: panda contest roster FILE --keys keys.csv")


@click.command()
@hand_in.for_team
@click.option("--hand-in", "number", type=options.Whole(min=1), help="Which.  [default: the last good one]")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A new zip file.")
@remote.arena
@options.as_json
def code(team: str | None, number: int | None, out: Path, arena: str, as_json: bool) -> None:
    """Download a hand-in's files."""
    require_new(out)
    with remote.connected(arena) as client:
        stages = StageClient(client)
        team = stages.team_named(team)
        receipt = hand_in.numbered(stages, team, number)
        out.write_bytes(stages.files(receipt.id, team))
    print_json(receipt) if as_json else click.echo(plain_text(f"Wrote hand-in {receipt.number} to {out}."))


@click.command()
@click.argument("stage")
@hand_in.for_team
@click.option("--result", type=click.Choice(["win", "draw", "loss", "fault"]), help="Only such games.")
@last_option
@click.option("--replay", type=options.REPLAY_FILE, help="Write their replays, one a line.")
@remote.arena
@options.as_json
def games(
    stage: str,
    team: str | None,
    result: str | None,
    last: int,
    replay: Path | None,
    arena: str,
    as_json: bool,
) -> None:
    """List your team's last games in a stage, once it is published."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        team = stages.team_named(team, stage)
        found = list(stages.games(stage, team, result))[-last:]
        if replay:
            replays = [stages.replay(stage, game.id, team).to_json() + b"\n" for game in found if game.result]
            replay.write_bytes(b"".join(replays))
    if as_json:
        print_json({"items": found})
        return
    rows = [
        (
            game.id,
            *(player.bot for player in game.players),
            "-".join(map(str, game.result.scores)) if game.result else "void",
        )
        for game in found
    ]
    print_columns(("game", "seat 0", "seat 1", "score"), rows, left=("game", "seat 0", "seat 1"))


@click.command()
@click.argument("stage")
@hand_in.for_team
@last_option
@remote.arena
@options.as_json
def faults(stage: str, team: str | None, last: int, arena: str, as_json: bool) -> None:
    """Show your team's last faults in a stage, once it is published."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        found = list(islice(stages.faults(stage, stages.team_named(team, stage)), last))
    if as_json:
        print_json({"items": found})
        return
    for fault in reversed(found):
        click.secho(
            plain_text(f"{fault_label(fault.fault)}: game {fault.game}, decision {fault.decision}"), bold=True
        )
        click.echo(f"{plain_lines(fault.detail)}\n")
    if not found:
        click.echo("It has no faults on record in this stage.")


def members_by_team(stages: StageClient, stage: str | None = None) -> dict[str, str]:
    """Name each team's members, by its account's name, since staff know people and not aliases."""
    return {team.team: _members(team) for team in stages.teams(stage)}


def _members(team: TeamStatus) -> str:
    return "; ".join(f"{member.name} ({member.id})".strip() for member in team.members)


def _team_cells(team: TeamStatus) -> list[str]:
    last = team.last_hand_in
    return [
        team.alias,
        _members(team),
        f"{last.number}: {last.status}, {local_time(last.arrived_at)}" if last else "none",
        *(
            (f"hand-in {stage.entry.number}" if stage.entry else "no entry")
            + f", until {local_time(stage.deadline)}" * stage.extended
            for stage in team.stages
        ),
    ]


COMMANDS = (status, teams, code, games, faults)
