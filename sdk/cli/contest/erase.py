"""`panda contest erase`"""

import click

from sdk.api_replies.contest.end_of_term import ErasedPerson
from sdk.cli import options, remote
from sdk.cli.terminal import plain_text, print_json
from sdk.client.contest import ContestClient

_REWRITTEN_WITHIN_S = 300
_COPIES = (
    "Earlier backups and archives still have them, and so do your class lists, gradebooks and file of keys. "
    "A class list that has them would add them again."
)
_NOT_REWRITTEN = (
    "They are erased, but Redis's files still hold them. Those are written anew once a worker is running and "
    "the disk has room for a copy. If Redis forbids BGREWRITEAOF, ask whoever runs it to do that."
)


@click.command()
@click.argument("id")
@click.option("--reason", required=True, metavar="WHY", help="For the log, which gets it without their name.")
@remote.yes
@remote.arena
@options.as_json
def erase(id: str, reason: str, yes: bool, arena: str, as_json: bool) -> None:
    """Remove a person for good, even one who has left (admin).

    Their name, ids and key go, and the reasons given about their teams. A team that no one else has been in
    loses its alias, hand-ins and practice bots too. No one else's grade changes.
    """
    with remote.connected(arena) as client:
        contest = ContestClient(client)
        person = contest.erase(id, reason, dry_run=True)
        _print_teams(person)
        who = f"{person.name} ({person.id})".strip()
        remote.confirm(f"Erase {who}? This can't be undone.", yes)
        person = contest.erase(person.id, reason)
        if not contest.wait_for_erasure(_REWRITTEN_WITHIN_S):
            raise click.ClickException(f"{_NOT_REWRITTEN} {_COPIES}")
    if as_json:
        print_json(person)
    click.echo(plain_text(f"{who} is erased.") + f"\n{_COPIES}", err=as_json)


def _print_teams(person: ErasedPerson) -> None:
    for alias in person.own_teams:
        click.echo(plain_text(f"No one else has been in {alias}, so its code and its bots go too."), err=True)
    for alias in person.shared_teams:
        kept = "so its code and its bots stay as they are, with any name that is written in them"
        click.echo(plain_text(f"Others have been in {alias}, {kept}."), err=True)


COMMANDS = (erase,)
