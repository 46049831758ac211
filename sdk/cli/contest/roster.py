"""`panda contest roster`: imports a class list, and writes each person's key to a file."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import click
import msgspec

from sdk.api_replies.contest.people import ImportedMember, RosterImport
from sdk.cli import options, remote
from sdk.cli.contest.files import CSV_INPUT, CSV_OUTPUT, read_csv_file
from sdk.cli.contest.keys_file import KeysFile
from sdk.cli.terminal import as_argument, counted, plain_text, print_columns, print_json
from sdk.client.contest import ContestClient


@click.command()
@click.argument("file", type=CSV_INPUT)
@click.option("--keys", type=CSV_OUTPUT, metavar="OUT.csv", help="Where each person's key is written.")
@click.option("--id", "id_column", metavar="COLUMN", help="The column of ids.  [default: the likeliest]")
@click.option("--team", "team_column", metavar="COLUMN", help="The column of groups. Blank means alone.")
@click.option("--remove-leavers", is_flag=True, help="Revoke the keys of those not in FILE, without asking.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@remote.arena
@options.as_json
def roster(
    file: Path,
    keys: Path | None,
    id_column: str | None,
    team_column: str | None,
    remove_leavers: bool,
    dry_run: bool,
    arena: str,
    as_json: bool,
) -> None:
    """Import a class list, and give each person a key (admin).

    FILE is a gradebook exported from Canvas or Moodle, or a CSV file made by hand. Importing again adds
    newcomers and changes no key. Without --team, no one changes team, and newcomers work alone.
    """
    if not (keys or dry_run):
        raise click.UsageError(
            "Say where to write the keys, as in --keys keys.csv. They are shown only once."
        )
    with remote.connected(arena) as client:
        keys_file = KeysFile(keys) if keys else None
        send = partial(ContestClient(client).import_roster, read_csv_file(file), id_column, team_column)
        if not (dry_run or remove_leavers or as_json) and sys.stdin.isatty():
            remove_leavers = _confirm_leavers(send(dry_run=True))
        result = send(remove_leavers=remove_leavers, dry_run=dry_run)
        warnings = list(result.warnings)
        if keys_file and not dry_run:
            keys_file.update(result.people)
            warnings += _about_file(keys_file, result)
    if any(person.change == "missing" for person in result.people):
        warnings.append(
            "Those who are missing from the file keep their keys. To revoke them: --remove-leavers"
        )
    if as_json:
        document = msgspec.to_builtins(result) | {"warnings": warnings}
        for person in document["people"]:
            del person["key"]  # Scripts' output ends up in logs.
        print_json(document)
        return
    _print_changes(result)
    if not dry_run:
        click.echo(plain_text(f"The keys are in {keys}. It has their only copies, so keep it safe."))
    for warning in warnings:
        click.echo(plain_text(warning), err=True)


def _confirm_leavers(preview: RosterImport) -> bool:
    missing = [person for person in preview.people if person.change == "missing"]
    if not missing:
        return False
    click.echo("These people are on the roster, but not in the file:")
    print_columns(("id", "name"), [(person.id, person.name) for person in missing], left=("id", "name"))
    return click.confirm("Have they left, so that their keys should be revoked?", default=False)


def _about_file(keys_file: KeysFile, result: RosterImport) -> list[str]:
    warnings, path = [], as_argument(keys_file.path)
    if lacking := keys_file.lacking(person for person in result.people if person.change != "removed"):
        ids = " ".join(as_argument(person.id) for person in lacking)
        warnings.append(
            f"{path} lacks the keys of {len(lacking)} who were given theirs before. If those keys are lost, "
            f"run: panda contest reset-key --reason lost --keys {path} {ids}"
        )
    if others := keys_file.count_others(result.people):
        warnings.append(
            f"Rows in {path} whose keys are of no one now on this roster, and were kept: {others}."
        )
    return warnings


def _print_changes(result: RosterImport) -> None:
    if changed := [person for person in result.people if person.change != "unchanged"]:
        headings = ("change", "id", "name", "group", "team")
        rows = [(one.change, one.id, one.name, one.group, _team_change(one)) for one in changed]
        print_columns(headings, rows, left=headings)
    counts = Counter(person.change for person in result.people)
    summary = ", ".join(f"{count} {change}" for change, count in counts.items())
    teams = counted(result.teams, "team")
    click.echo(plain_text(f'People: {summary}, in {teams}. Ids are from the column "{result.id_column}".'))
    if result.dry_run:
        click.echo("This was a dry run: nothing has changed.")


def _team_change(person: ImportedMember) -> str:
    team = person.team or "a new one"
    return f"{team}, from {person.former_team}" if person.former_team else team
