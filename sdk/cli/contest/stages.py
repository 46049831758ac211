"""The subcommands of `panda contest` that make, play, correct and publish stages."""

from typing import Any

import click

from sdk.api_replies.contest.stages import LeftOut, StagePlan, StageTable, TableScore
from sdk.bots import HOUSE_BOTS
from sdk.cli import hand_in, options, remote
from sdk.cli.contest.copies import print_copies
from sdk.cli.contest.following import following
from sdk.cli.contest.teams import members_by_team
from sdk.cli.terminal import as_argument, plain_text, print_columns, print_json, progress, spinner
from sdk.cli.times import MOMENT, duration, local_time, with_local_times
from sdk.client import ArenaError
from sdk.client.stages import StageClient

_AUDIENCES = {"staff": "staff alone", "own": "each team, which sees only its own", "all": "everyone"}


@click.command()
@click.argument("name")
@click.option(
    "--deadline", type=MOMENT, help='As in "2030-05-01 17:00", in your own time zone unless it has one.'
)
@click.option("--timeout-ms", type=options.TIMEOUT_MS, help="The time for each decision.  [at first: 50]")
@click.option("--reserve-ms", type=options.RESERVE_MS, help="Extra time for a whole game.  [at first: 2000]")
@click.option(
    "--house-bots/--no-house-bots",
    default=None,
    help="Whether entries may import sdk.bots, or carry its weights.  [at first: no]",
)
@click.option(
    "--scale",
    metavar="SCALE",
    help='The scale of its grades, as in starter=40,champion=100 or 40:100. Its marks play. "" is none.',
)
@click.option(
    "--against",
    type=click.Choice(list(HOUSE_BOTS)),
    multiple=True,
    help="Entries meet only house bots, all on the same secret deals. Repeat it for each.",
)
@click.option(
    "--round-robin", is_flag=True, help="Entries meet each other, as at first. It undoes --against."
)
@click.option("--remove", is_flag=True, help="Remove a stage that has not been played. Hand-ins stay.")
@remote.arena
@options.as_json
def stage(
    name: str,
    house_bots: bool | None,
    round_robin: bool,
    remove: bool,
    arena: str,
    as_json: bool,
    **settings: Any,
) -> None:
    """Make a stage, such as week1 or final, or change or remove one (staff)."""
    settings["hides_house_bots"] = None if house_bots is None else not house_bots
    if round_robin and settings["against"]:
        raise click.UsageError("Give --against or --round-robin, not both.")
    settings["against"] = [] if round_robin else list(settings["against"]) or None
    if remove:
        if remote.given(settings):
            raise click.UsageError("A stage that is removed takes no settings.")
        with remote.connected(arena) as client:
            removed = StageClient(client).remove_stage(name)
        print_json(removed) if as_json else click.echo(plain_text(f"{removed.name} has been removed."))
        return
    with remote.connected(arena) as client:
        saved = StageClient(client).save_stage(name, **remote.given(settings))
    if as_json:
        print_json(saved)
        return
    click.echo(plain_text(f"{saved.name} is due {local_time(saved.deadline)}."))
    click.echo(
        f"An entry has {saved.timeout_ms:,} ms for a decision, and {saved.reserve_ms:,} ms in reserve."
    )
    if saved.against:
        click.echo(f"Entries meet only {', '.join(saved.against)}, all on the same secret deals.")
    else:
        click.echo("Entries meet each other. To grade them against house bots instead, add --against BOT.")
    if saved.hides_house_bots:
        click.echo("Entries can't import sdk.bots, or carry its weights. --house-bots allows that.")
    else:
        click.echo("Entries may import the house bots, which are hard to beat. --no-house-bots forbids that.")
    if saved.scale:
        click.echo(plain_text(f"Its grades are on the scale {saved.scale}."))
    if saved.games:
        click.echo(
            f"At worst, if all use all their time, its {saved.games:,} games take {duration(saved.worst_s)}."
        )
    else:
        click.echo("Import the roster, and run this again to see how long it could take at worst.")


@click.command()
@click.argument("stage")
@click.argument("id")
@click.option("--until", type=MOMENT, required=True, help="The team's new deadline.")
@click.option("--reason", default="", help="Why, for the log.")
@remote.arena
@options.as_json
def extend(stage: str, id: str, until: str, reason: str, arena: str, as_json: bool) -> None:
    """Move a stage's deadline for one person's team (staff)."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        status, contest = stages.extend(stage, id, until, reason), stages.contest()
    if as_json:
        print_json(status)
        return
    members = " and ".join(member.name or member.id for member in status.members)
    click.echo(plain_text(f"The deadline has moved for {status.alias}: {members}."))
    hand_in.print_stages(status, contest.now)
    if any(each.played and each.name.casefold() == stage.casefold() for each in contest.stages):
        click.echo(
            "That stage has been played. A new hand-in will count only if you make it an appeal's entry."
        )


@click.command()
@click.argument("stage")
@click.option(
    "--games", type=options.Whole(2, 100_000), default=1000, show_default=True, help="For each entry."
)
@click.option(
    "--mark",
    "marks",
    metavar="BOT",
    multiple=True,
    help="A house bot, or starter, that plays too for comparison.",
)
@click.option("--dry-run", is_flag=True, help="Only list the entries, and estimate the time.")
@click.option("--force", is_flag=True, help="Play though a deadline is open, or an entry doesn't answer.")
@click.option("--again", is_flag=True, help="Replace the table that the stage has.")
@remote.arena
@options.as_json
def play(stage: str, dry_run: bool, arena: str, as_json: bool, **settings: Any) -> None:
    """Play a stage's games, and follow them to the end (staff)."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        plan = stages.play(stage, dry_run=True, **settings)
        if dry_run:
            print_json(plan) if as_json else _print_plan(plan, members_by_team(stages, stage))
            return
        if plan.checks_under_way and (settings["force"] or not plan.deadline_open):
            with spinner("Waiting for the hand-ins that are still being checked"):
                stages.wait_for_checks(stage)
        try:
            plan = stages.play(stage, **settings)
        except ArenaError as error:
            raise _with_the_flag(error, plan) from None
        click.echo(
            f"{len(plan.entries)} entries play {plan.games:,} games: about {duration(plan.estimate_s)}.",
            err=True,
        )
        _show(_follow(stages, plan.stage), as_json)


@click.command()
@click.argument("stage")
@click.option("--number", type=options.Whole(min=1), help="For staff: a table that was corrected since.")
@remote.arena
@options.as_json
def table(stage: str, number: int | None, arena: str, as_json: bool) -> None:
    """Show a stage's results. If it is being played, follow it to the end."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        found = stages.table(stage, number)
        _show(found if found.finished or number else _follow(stages, stage), as_json)


@click.command()
@click.argument("stage")
@click.option(
    "--to",
    type=click.Choice(list(_AUDIENCES)),
    default="all",
    show_default=True,
    help="`own` shows each team only its own results, and `staff` hides them again.",
)
@remote.arena
@options.as_json
def publish(stage: str, to: str, arena: str, as_json: bool) -> None:
    """Show a stage's results to all, or to each team its own (staff)."""
    with remote.connected(arena) as client:
        published = StageClient(client).publish(stage, to)
    if as_json:
        print_json(published)
    else:
        click.echo(plain_text(f"The results of {published.name} are shown to {_AUDIENCES[to]}."))
        click.echo(plain_text(f"Its page: {client.url}/contest/stages/{published.name}"))


@click.command()
@click.argument("stage")
@click.argument("id")
@click.option("--replace", "bot", metavar="BOT", help="Play this instead, in this stage alone.")
@click.option(
    "--hand-in", "number", type=options.Whole(min=1), help="Play this one of the team's hand-ins instead."
)
@click.option("--exclude", is_flag=True, help="Drop the team's games.")
@click.option("--reason", required=True, help="Why. It stays on record, and an excluded team sees it.")
@remote.arena
@options.as_json
def appeal(
    stage: str,
    id: str,
    bot: str | None,
    number: int | None,
    exclude: bool,
    reason: str,
    arena: str,
    as_json: bool,
) -> None:
    """Replace or exclude the entry of one person's team, and correct the table (staff)."""
    if (bot is not None) + (number is not None) + exclude != 1:
        raise click.UsageError("Give one of --replace BOT, --hand-in N and --exclude.")
    with remote.connected(arena) as client:
        stages = StageClient(client)
        team, chosen = stages.team_named(id, stage), None
        if bot is not None:
            stages.table(stage)  # A mistyped stage must not leave a hand-in behind.
            chosen = hand_in.send(stages, bot, team, reason, secret=None, appeal_in=stage)
            if chosen.status != "passed":
                raise hand_in.failure(chosen)
        elif number is not None:
            chosen = hand_in.numbered(stages, team, number)
        action = {"action": "replace", "hand_in": chosen.id} if chosen else {"action": "exclude"}
        stages.appeal(stage, team=team, reason=reason, **action)
        _show(_follow(stages, stage), as_json)


@click.command()
@click.argument("stage")
@remote.arena
@options.as_json
def cancel(stage: str, arena: str, as_json: bool) -> None:
    """Stop a play or an appeal, and leave the stage's last table as it was (staff)."""
    with remote.connected(arena) as client:
        left = StageClient(client).cancel(stage)
    outcome = "Its last table stands." if left.played else "It has not been played."
    told = f"The games of {left.name} have stopped. {outcome}"
    print_json(left) if as_json else click.echo(plain_text(told))


@click.command()
@click.argument("stage")
@click.argument("id")
@click.option("--team", metavar="ID", required=True, help="A member's id, or the team's alias.")
@click.option("--reason", required=True, help="Why, for the log.")
@remote.arena
@options.as_json
def assign(stage: str, id: str, team: str, reason: str, arena: str, as_json: bool) -> None:
    """Put a person in a team for one stage, where the roster was wrong (staff)."""
    with remote.connected(arena) as client:
        person = StageClient(client).assign(stage, id, team, reason)
    told = f"In {stage}, {person.name or person.id} is in {person.alias}, and gets its grade."
    print_json(person) if as_json else click.echo(plain_text(told))


def _with_the_flag(refusal: ArenaError, plan: StagePlan) -> Exception:
    """Name the option that would overrule a refusal, and whoever it would leave out."""
    name = as_argument(plan.stage)
    if "again" in refusal.errors:
        advice = f"See it with: panda contest table {name}. To replace its table, add --again."
        return click.ClickException(plain_text(f"{plan.stage} has been played. {advice}"))
    if "force" in refusal.errors and plan.obstacles:
        advice = "--dry-run lists who would play. To play all the same, add --force."
        return click.ClickException(plain_text(with_local_times(" ".join([*plan.obstacles, advice]))))
    return refusal


def _follow(stages: StageClient, stage: str) -> StageTable:
    with following("table", stage):
        first = stages.table(stage)
        with progress("Games", first.games_total) as report:
            last = stages.wait_for_table(
                stage, lambda now: report(now.games_played, " ".join(now.waiting[:1]))
            )
    if last.number < first.number:
        raise click.ClickException("Its games were cancelled, and the table before them stands.")
    return last


def _print_plan(plan: StagePlan, members: dict[str, str]) -> None:
    headings = ("team", "members", "hand-in", "SHA-256", "arrived")
    rows = [
        (
            one.alias,
            members.get(one.team, ""),
            one.number,
            (one.sha256 or "")[:12],
            local_time(one.arrived_at),
        )
        for one in plan.entries
    ]
    print_columns(headings, rows, left=set(headings) - {"hand-in"})
    notes = [(one.alias, members.get(one.team, ""), one.note) for one in plan.entries if one.note]
    left_out = [(one.alias, members.get(one.team, ""), one.reason) for one in plan.left_out]
    for title, told in (("note", notes), ("why it is left out", left_out)):
        if told:
            click.echo()
            print_columns(("team", "members", title), told, left=("team", "members", title))
    print_copies((one.alias, one.plays_like) for one in plan.entries)
    click.echo(
        f"\n{len(plan.entries)} entries would play {plan.games_each:,} games each, {plan.games:,} in all."
        f" That takes about {duration(plan.estimate_s)}, and at worst {duration(plan.worst_s)}."
    )
    for obstacle in plan.obstacles:
        click.echo(plain_text(with_local_times(obstacle)))


def _show(table: StageTable, as_json: bool) -> None:
    if as_json:
        print_json(table)
        return
    rows = [(row.rank, row.band, *_cells(row)) for row in table.rows]
    marks = [("", "mark", *_cells(mark)) for mark in table.marks]
    headings = ("#", "band", "team", "share", "95% interval", "games", "W-D-L", "faults", "forfeits")
    print_columns(headings, [*rows, *marks], left=("team",))
    _print_left_out(table.left_out)
    print_copies((row.alias, row.plays_like) for row in table.rows)
    click.echo("\nThe games can't tell the teams in a band from the best of them.")
    if table.against:
        click.echo(f"The shares are of games against {', '.join(table.against)}.")
    if table.reason:
        click.echo(plain_text(f"This is table {table.number} of {table.tables}. {table.reason}"))
    if table.published == "staff":
        click.echo(
            plain_text(f"Only staff can see it. To show it: panda contest publish {as_argument(table.stage)}")
        )


def _cells(score: TableScore) -> tuple[object, ...]:
    share = "" if score.share is None else f"{score.share:.1%}"
    interval = "" if score.share is None else f"{score.share_low:.1%} to {score.share_high:.1%}"
    record = f"{score.wins}-{score.draws}-{score.losses}"
    return score.alias, share, interval, score.games, record, score.faults, score.forfeits


def _print_left_out(teams: list[LeftOut]) -> None:
    if teams:
        click.echo("\nLeft out:")
    for team in teams:
        click.echo(plain_text(f"  {team.alias}: {team.reason}"))


COMMANDS = (stage, extend, play, table, publish, appeal, cancel, assign)
