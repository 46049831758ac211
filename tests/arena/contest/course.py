"""A class whose staff and students use `panda`."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from itertools import count

from click.testing import CliRunner

from sdk.cli import main
from tests.arena_process import ADMIN_KEY, User

PEOPLE = {"s001": "Strong", "s002": "Strong", "s003": "", "s004": "", "s005": "", "s006": ""}
_serials = count(1)


def in_days(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


class Course:
    """An arena with a roster. `people` has each one's group by their id."""

    def __init__(self, folder, arena, people=PEOPLE):
        self.arena = arena
        self.admin, self.folder, self.keys = self.arena.admin(), folder, {}
        rows = "".join(f"{id},Person Number{id},{group}\n" for id, group in people.items())
        roster, keys = self.file("Student number,Name,Group\n" + rows, ".csv"), self.folder / "keys.csv"
        self.staff("roster", roster, "--keys", keys, "--team", "Group")
        enrolled = csv.DictReader(io.StringIO(keys.read_text("utf-8-sig")))
        self.keys = {person["id"]: person["key"] for person in enrolled}
        self.visitor = User(self.admin.url)

    def file(self, text, suffix=".py"):
        path = self.folder / f"secret_name_{next(_serials)}{suffix}"
        path.write_text(text)
        return path

    def panda(self, key, *arguments, status=0):
        environment = {"ARENA_URL": self.admin.url, "ARENA_KEY": self.keys.get(key, key)}
        result = CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    def staff(self, *arguments, status=0):
        return self.panda(ADMIN_KEY, "contest", *arguments, status=status)

    def hand_in(self, id, source, status=0):
        return self.panda(id, "hand-in", self.file(source), "--json", status=status)

    def user(self, id):
        return User(self.admin.url, self.keys[id])

    def team(self, id):
        return self.user(id).get("/me")["name"]

    def rows(self, table):
        """By the id of each team's last member."""
        ids = {self.team(id): id for id in self.keys}
        return {ids[row["team"]]: row for row in table["rows"]}
