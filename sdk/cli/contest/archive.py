"""`panda contest archive`: writes a contest's records to a zip of CSV and JSON files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import click
import msgspec

from sdk.api_replies.contest.end_of_term import ArchivedTable, ArchivedTeam, Membership
from sdk.api_replies.contest.hand_ins import Receipt
from sdk.api_replies.contest.people import StaffAction
from sdk.api_replies.contest.stages import Stage, StageTable, TableScore
from sdk.cli import options, remote
from sdk.cli.contest.files import replacing_privately, require_new, require_writable
from sdk.cli.terminal import plain_text, print_json, spinner
from sdk.client.api import ArenaClient
from sdk.client.connection import ArenaError
from sdk.client.contest import ContestClient
from sdk.client.stages import StageClient
from sdk.protocol.spreadsheet import write_sheet

_README = """\
The contest at {url}, as it was at {now:%Y-%m-%d %H:%M} UTC. All times are in UTC.
This archive has people's names and ids, so keep it as you keep grades.

people.csv             Who was in which team, and when. Start here to find someone's team.
log.csv                What staff did, and why.
stages/STAGE/
  stage.json           Its deadline and limits.
  grades.csv           Each person's grade, on the stage's own scale, and the hand-in that earned it.
  table-N.csv          Each table, with its teams' members. The last one counts.
  table-N.json         The same in full: why it was made, who was left out, and whose games it was made from.
  knockout.json        The knockout, if there was one.
  replays.jsonl        Every game, one a line. `panda replay` shows them, with no arena.
teams/TEAM/
  team.json            Its members, and its deadline and entry in each stage.
  receipts.csv         Every hand-in: when it arrived, its SHA-256, and how its check went.
  hand-in-N.zip        Its code. One that failed its check, was an address, or was deleted as unused has none.
"""
_SCORE_COLUMNS = [name for name in TableScore.__struct_fields__ if name != "alias"]


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="FILE.zip",
    help="A new zip file.",
)
@remote.arena
@options.as_json
def archive(out: Path, arena: str, as_json: bool) -> None:
    """Write all that a later dispute needs, to be read with no arena (staff).

    It has each stage's tables, grades and replays, each team's members, code and receipts, and the log.
    """
    require_new(out)
    require_writable(out)
    with (
        remote.connected(arena) as client,
        replacing_privately(out) as file,
        ZipFile(file, "w", ZIP_DEFLATED) as zip_file,
        spinner("Writing the archive"),
    ):
        counts = _Archive(client, zip_file).write()
    if as_json:
        print_json({"file": str(out), **counts})
        return
    listed = ", ".join(f"{what.replace('_', '-')}: {count:,}" for what, count in counts.items())
    click.echo(plain_text(f"Wrote {out}, which only you can read. {listed.capitalize()}."))


class _Archive:
    def __init__(self, client: ArenaClient, zip_file: ZipFile) -> None:
        self._url, self._zip = client.url, zip_file
        self._stages, self._contest = StageClient(client), ContestClient(client)

    def write(self) -> dict[str, int]:
        """Write every file, and count what they hold."""
        contest, index = self._stages.contest(), self._contest.archive_index()
        self._zip.writestr("README.txt", _README.format(url=self._url, now=contest.now))
        members = [
            (*msgspec.structs.astuple(member), team.team, team.alias, team.group)
            for team in index.teams
            for member in team.members
        ]
        members.sort(key=lambda row: row[0])
        self._write_csv("people.csv", (*Membership.__struct_fields__, "team", "alias", "group"), members)
        hand_ins = sum(self._write_team(team) for team in index.teams if not team.erased)
        for table in index.tables:
            self._write_table(table)
        replays = sum(self._write_stage(stage, stage.name in index.knockouts) for stage in contest.stages)
        headings = ("at", "by", "action", "team", "id", "name", "reason")
        self._write_csv("log.csv", headings, map(_log_cells, self._contest.log()))
        if self._contest.archive_index() != index:
            raise click.ClickException("The teams or the tables changed meanwhile. Run this again.")
        return {
            "stages": len(contest.stages),
            "teams": len(index.teams),
            "hand_ins": hand_ins,
            "replays": replays,
        }

    def _write_team(self, team: ArchivedTeam) -> int:
        """Give the number of its hand-ins."""
        folder, receipts = f"teams/{team.team}", list(self._stages.hand_ins(team.team))[::-1]
        stages = self._stages.status(team.team).stages
        self._write_json(f"{folder}/team.json", msgspec.structs.asdict(team) | {"stages": stages})
        rows = map(msgspec.structs.astuple, receipts)
        self._write_csv(f"{folder}/receipts.csv", Receipt.__struct_fields__, rows)
        for receipt in receipts:
            try:
                code = self._stages.files(receipt.id, team.team)
            except ArenaError as error:
                if error.status != 404:  # Which says that the arena keeps no files for it.
                    raise
            else:
                self._zip.writestr(f"{folder}/hand-in-{receipt.number}.zip", code)
        return len(receipts)

    def _write_table(self, listed: ArchivedTable) -> None:
        table = self._stages.table(listed.stage, listed.number)
        path = f"stages/{listed.stage}/table-{listed.number}"
        self._write_json(f"{path}.json", msgspec.structs.asdict(table) | msgspec.structs.asdict(listed))
        headings = ("rank", "band", "team", "alias", "members", "hand_in", *_SCORE_COLUMNS, "left_out")
        self._write_csv(f"{path}.csv", headings, _table_rows(table, listed.members))

    def _write_stage(self, stage: Stage, has_knockout: bool) -> int:
        """Give the number of its replays."""
        folder, replays = f"stages/{stage.name}", 0
        self._write_json(f"{folder}/stage.json", stage)
        if has_knockout:
            self._write_json(f"{folder}/knockout.json", self._stages.knockout(stage.name))
        if stage.played:
            self._zip.writestr(f"{folder}/grades.csv", self._contest.grades_for_excel(stage.name))
            with self._zip.open(f"{folder}/replays.jsonl", "w", force_zip64=True) as file:
                for replay in self._stages.replays(stage.name):
                    file.write(replay.to_json() + b"\n")
                    replays += 1
        return replays

    def _write_json(self, path: str, document: object) -> None:
        self._zip.writestr(path, msgspec.json.format(msgspec.json.encode(document)))

    def _write_csv(self, path: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        cells = [[_cell(value) for value in row] for row in rows]
        self._zip.writestr(path, write_sheet([headings, *cells]))


def _cell(value: object) -> object:
    return "; ".join(value) if isinstance(value, list) else msgspec.to_builtins(value)


def _log_cells(line: StaffAction) -> Sequence[object]:
    id, name = (line.person.id, line.person.name) if line.person else (None, None)
    return line.at, line.by, line.action, line.team, id, name, line.reason


def _table_rows(table: StageTable, members: dict[str, list[str]]) -> Iterable[Sequence[object]]:
    """Give the teams that played, then the house bots, and then the teams that were left out."""
    for row in table.rows:
        team = row.team, row.alias, members.get(row.team or ""), row.entry and row.entry.number
        yield row.rank, row.band, *team, *(getattr(row, column) for column in _SCORE_COLUMNS), None
    for mark in table.marks:
        scores = (getattr(mark, column) for column in _SCORE_COLUMNS)
        yield None, None, None, mark.alias, None, None, *scores, None
    for left in table.left_out:
        no_scores = [None] * len(_SCORE_COLUMNS)
        yield None, None, left.team, left.alias, members.get(left.team), None, *no_scores, left.reason


COMMANDS = (archive,)
