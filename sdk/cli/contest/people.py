"""The subcommands of `panda contest` for people, aliases, staff, sign-up and the log."""

from pathlib import Path

import click

from sdk.cli import options, remote
from sdk.cli.contest.files import CSV_OUTPUT
from sdk.cli.contest.keys_file import KeysFile
from sdk.cli.contest.roster import roster
from sdk.cli.terminal import plain_text, print_columns, print_json
from sdk.cli.times import local_time, with_local_times
from sdk.client import ArenaError
from sdk.client.contest import ContestClient


@click.command()
@remote.arena
@options.as_json
def people(arena: str, as_json: bool) -> None:
    """List everyone on the roster, with their team (staff)."""
    with remote.connected(arena) as client:
        everyone = list(ContestClient(client).people())
    if as_json:
        print_json({"items": everyone})
    elif everyone:
        headings = ("id", "name", "group", "team", "alias")
        print_columns(
            headings, [[getattr(one, name) for name in headings] for one in everyone], left=headings
        )
    else:
        click.echo("There is no roster yet. To import one: panda contest roster FILE --keys keys.csv")


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", required=True, help="Why, for the log.")
@click.option(
    "--keys", type=CSV_OUTPUT, metavar="OUT.csv", help="Also put the new keys in this file of keys."
)
@remote.arena
@options.as_json
def reset_key(ids: tuple[str, ...], reason: str, keys: Path | None, arena: str, as_json: bool) -> None:
    """Give people new keys, which ends their old ones (staff)."""
    reset, failures = {}, []
    with remote.connected(arena) as client:
        keys_file = KeysFile(keys) if keys else None
        try:
            for id in dict.fromkeys(ids):
                try:
                    person = ContestClient(client).reset_key(id, reason)
                except ArenaError as error:
                    if error.status != 404:
                        raise
                    failures.append(plain_text(f"{id}: {error.detail}"))
                else:
                    reset[person.id] = person
        finally:  # The keys that were made are shown only this once, whatever went wrong after them.
            holders = list(reset.values())
            if holders and keys_file:
                keys_file.update(holders)
            if holders and as_json:
                print_json({"items": holders})
            elif holders:
                headings = ("id", "name", "team", "key")
                print_columns(
                    headings, [(one.id, one.name, one.team, one.key) for one in holders], left=headings
                )
    if failures:
        raise click.ClickException("\n".join(failures))


@click.command()
@click.argument("new", required=False)
@click.option("--team", metavar="ID", help="For staff: a member's id, or the team's name or alias.")
@click.option("--reason", default="", help="For staff: why, for the log.")
@remote.arena
@options.as_json
def alias(new: str | None, team: str | None, reason: str, arena: str, as_json: bool) -> None:
    """Show or change your team's public alias."""
    if new is None and team is not None:
        raise click.UsageError("Give the team's new alias. To see each team's: panda contest people")
    with remote.connected(arena) as client:
        contest = ContestClient(client)
        found = contest.own_team() if new is None else contest.change_alias(new, team, reason)
    if found is None:
        raise click.ClickException(
            "Your key is not a team's. Give the key that staff sent you to: panda login"
        )
    if as_json:
        print_json(found)
    else:
        click.echo(plain_text(f"Everyone sees the team {found.name} as: {found.alias}"))


@click.group()
def staff() -> None:
    """List, add and remove staff, who have keys of their own."""


@staff.command("list")
@remote.arena
@options.as_json
def list_staff(arena: str, as_json: bool) -> None:
    """List the staff (staff)."""
    with remote.connected(arena) as client:
        accounts = list(ContestClient(client).staff())
    if as_json:
        print_json({"items": accounts})
    else:
        names = "\n".join(plain_text(account.name) for account in accounts)
        click.echo(names or "There are no staff but the admin. To add someone: panda contest staff add NAME")


@staff.command("add")
@click.argument("name")
@remote.arena
@options.as_json
def add_staff(name: str, arena: str, as_json: bool) -> None:
    """Make a key for a member of staff (admin)."""
    with remote.connected(arena) as client:
        made = ContestClient(client).add_staff(name)
    if as_json:
        print_json(made)
    else:
        click.echo(
            plain_text(f"The key of {made.name} is shown only this once. They give it to `panda login`.")
        )
        click.echo(plain_text(made.key))


@staff.command("remove")
@click.argument("name")
@remote.arena
@options.as_json
def remove_staff(name: str, arena: str, as_json: bool) -> None:
    """Take someone off the staff, and end their key (admin)."""
    with remote.connected(arena) as client:
        removed = ContestClient(client).remove_staff(name)
    if as_json:
        print_json(removed)
    else:
        click.echo(plain_text(f"{removed.name} is off the staff, and their key no longer works."))


@click.command()
@click.argument("state", type=click.Choice(["open", "closed"]), required=False)
@remote.arena
@options.as_json
def sign_up(state: str | None, arena: str, as_json: bool) -> None:
    """Show whether strangers may sign up, or choose (admin).

    Sign-up closes by itself when a roster is imported, unless you have opened it.
    """
    with remote.connected(arena) as client:
        contest = ContestClient(client)
        if state:
            contest.set_sign_up(state == "open")
        is_open = contest.is_sign_up_open()
    if as_json:
        print_json({"open": is_open})
    else:
        click.echo(f"Sign-up is {'open' if is_open else 'closed'}.")


@click.command()
@remote.arena
@options.as_json
def log(arena: str, as_json: bool) -> None:
    """Show who on the staff did what, when and why (staff)."""
    with remote.connected(arena) as client:
        entries = list(ContestClient(client).log())
    if as_json:
        print_json({"items": entries})
        return
    headings = ("when", "who", "what", "team", "person", "why")
    rows = [
        (
            local_time(one.at),
            one.by,
            with_local_times(one.action),
            one.team or "",
            f"{one.person.name} ({one.person.id})".strip() if one.person else "",
            one.reason,
        )
        for one in entries
    ]
    print_columns(headings, rows, left=headings)


COMMANDS = (roster, people, reset_key, alias, staff, sign_up, log)
