"""`panda contest` for people, against a real server."""

import csv
import json
import os
import pty
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from arena.store.database import connect
from arena.store.keys import FORMAT
from sdk import ArenaClient
from sdk.cli.contest import contest as group
from sdk.client.stages import StageClient
from tests.arena.api.client import variables
from tests.arena.people.rosters import BY_HAND, CANVAS, groups
from tests.arena_process import ADMIN_KEY, Commands
from tests.redis_process import RedisProcess
from tests.sdk.cli.terminal_session import write

pytestmark = pytest.mark.process

KEYS = Path("keys.csv")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(RedisProcess()) as redis, Commands(tmp_path_factory.mktemp("arena")) as commands:
        api = commands.run("arena", "api", "--port", 0, **variables(redis.url))
        yield api.admin().url, connect(redis.url)


@pytest.fixture(autouse=True)
def empty_arena(new_user, server, monkeypatch):
    """An arena has one roster, so each test begins with none, and acts as the admin."""
    url, redis = server
    for key in set(redis.keys()) - {FORMAT.encode()}:
        redis.delete(key)
    monkeypatch.setenv("ARENA_URL", url)
    monkeypatch.setenv("ARENA_KEY", ADMIN_KEY)


def contest(*args, status=0, key=ADMIN_KEY):
    result = CliRunner().invoke(group, list(map(str, args)), env={"ARENA_KEY": key}, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def contest_json(*args, **options):
    return json.loads(contest(*args, "--json", **options).stdout)


def roster(file, *args, **options):
    return contest("roster", write("class.csv", file), "--keys", KEYS, *args, **options)


def rows(delimiter=","):
    with KEYS.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_the_keys_go_in_a_private_file_for_excel_and_not_on_the_screen():
    told = roster(BY_HAND + "-74;=HYPERLINK(1);", "--team", "Group").output
    assert KEYS.read_bytes().startswith(b"\xef\xbb\xbfid,name,team,key\r\n0071,Pupil One,")
    assert stat.S_IMODE(KEYS.stat().st_mode) == 0o600
    assert [(row["id"], row["name"]) for row in rows()[1::2]] == [
        ("0072", "Pupil Twö"),
        ("'-74", "'=HYPERLINK(1)"),
    ]
    assert all(ArenaClient(key=row["key"]).me().name == row["team"] for row in rows())
    assert "4 added, in 3 teams" in told

    before, another = rows(), CANVAS.replace("0071", "0075").replace("One", "Five")
    assert "tpa_" not in told + roster(another, "--json").output
    assert [row["key"] for row in rows()[:-1]] == [row["key"] for row in before]
    assert rows()[-1]["id"] == "0075"


def test_the_file_survives_a_spreadsheet_and_keeps_what_was_added_to_it():
    roster(BY_HAND)
    first = rows()
    lines = [f"{row['key']};{row['id'].lstrip('0')};{row['name']};{row['team']};sent" for row in first[::-1]]
    write(
        KEYS, "\r\n".join(["Key;id;name;team;mail", *lines, "tpa_other;9;Other;x;", ";;;;"]).encode("cp1252")
    )
    told = roster(BY_HAND + "0074;Pupil Four;").stderr
    *kept, other, new = rows(";")
    assert [(row["id"], row["name"], row["Key"], row["mail"]) for row in kept[::-1]] == [
        (row["id"], row["name"], row["key"], "sent") for row in first
    ]
    assert (other["Key"], new["id"]) == ("tpa_other", "0074")
    assert "were kept: 1" in told and "lacks" not in told


def test_the_file_survives_a_spreadsheet_that_took_each_line_for_one_cell():
    roster(CANVAS)
    before = KEYS.read_bytes()
    headings, *lines = before.decode("utf-8-sig").splitlines()
    write(KEYS, "\n".join([headings, *('"' + line.replace('"', '""') + '"' for line in lines)]))
    roster(CANVAS)
    assert KEYS.read_bytes() == before


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("class.csv", "not a file of keys"),
        ("nowhere/keys.csv", "can't be written"),
        (os.devnull, "not an ordinary"),
    ],
)
def test_nothing_is_imported_if_the_keys_would_be_lost_or_replace_another_file(path, message):
    assert message in contest("roster", write("class.csv", CANVAS), "--keys", path, status=1).stderr
    assert Path("class.csv").read_bytes() == CANVAS.encode()
    assert contest_json("people") == {"items": []}


def test_the_keys_are_printed_if_the_disk_fills_after_the_import(monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    *_, key = roster(CANVAS, status=1).stderr.strip().split(",")
    assert ArenaClient(key=key).me()
    assert [path.name for path in Path().iterdir()] == ["class.csv"]


def test_a_dry_run_needs_no_file_of_keys_and_an_import_does():
    assert "3 added" in contest("roster", write("class.csv", CANVAS), "--dry-run").stdout
    assert "--keys" in contest("roster", "class.csv", status=2).stderr
    assert "no roster" in contest("people").stdout


def test_a_reset_key_takes_its_holders_row_and_a_lost_file_can_be_made_again():
    roster(CANVAS)
    one, two, three = rows()
    ArenaClient(key=two["key"]).replace_key()
    told = contest("reset-key", "72", "0072", "--reason", "Lost.", "--keys", KEYS, status=1)
    assert "72: No one" in told.stderr
    assert rows() == [one, two | {"key": told.stdout.split()[-1]}, three]

    KEYS.unlink()
    contest(*roster(CANVAS).stderr.partition("run: panda contest")[2].split())
    assert [ArenaClient(key=row["key"]).me().name for row in rows()] == [
        row["team"] for row in (one, two, three)
    ]


def test_leavers_are_removed_by_a_flag_or_an_answer_and_keep_their_rows():
    def at_a_terminal(answer):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        command = [sys.executable, "-c", "from sdk.cli.contest import contest; contest()"]
        subprocess.run([*command, "roster", "class.csv", "--keys", KEYS], stdin=terminal, check=True)
        os.close(keyboard), os.close(terminal)

    def ids():
        return [person["id"] for person in contest_json("people")["items"]]

    roster(groups(a="", b="", c=""))
    assert "--remove-leavers" in roster(groups(a="", b="")).stderr
    at_a_terminal(b"\n")
    assert ids() == ["a", "b", "c"]
    at_a_terminal(b"y\n")
    assert ids() == ["a", "b"]
    roster(groups(a=""), "--remove-leavers")
    assert (ids(), [row["id"] for row in rows()]) == (["a"], ["a", "b", "c"])


def test_any_of_a_persons_ids_becomes_the_teams_name_before_it_goes_in_a_url(server):
    roster("Student number,Name,Email\n007,Pupil One,One@example.edu\n")
    with ArenaClient(server[0], ADMIN_KEY) as client:
        names = {StageClient(client).team_named(id) for id in ("007", "one@example.edu")}
    assert names == {person["team"] for person in contest_json("people")["items"]}


def test_staff_aliases_sign_up_and_the_log():
    roster(CANVAS)
    student, staff = rows()[0]["key"], contest_json("staff", "add", "assistant")["key"]
    assert contest("staff", "list", key=staff).stdout == "assistant\n"
    contest("alias", "Rude Words", key=student)
    contest("alias", "Kind Words", "--team", "rude words", "--reason", "Too\x1b[2J rude.", key=staff)
    assert contest_json("alias", key=student)["alias"] == "Kind Words"
    assert "not a team's" in contest("alias", key=staff, status=1).stderr
    assert "Kind Words" in contest("people", key=staff).stdout
    assert [contest_json("sign-up", *state)["open"] for state in ([], ["open"])] == [False, True]
    assert "Too\ufffd[2J rude." in contest("log", key=staff).stdout
    contest("staff", "remove", "assistant")
    assert contest_json("log")["items"][-1]["action"] == "removed assistant from the staff"
    contest("log", key=staff, status=1)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda: contest("reset-key", "a", "--reason", "Leaked."), "key has been replaced"),
        (lambda: roster(groups(b="x"), "--remove-leavers"), "key has been replaced"),
        (lambda: roster(groups(a="", b="x"), "--team", "group"), "moved to another team"),
    ],
    ids=["reset", "revoked", "moved"],
)
def test_a_connection_ends_when_its_key_is_no_longer_the_teams(commands, change, said):
    roster(groups(a="x", b="x"), "--team", "group")
    settings = {"ARENA_URL": os.environ["ARENA_URL"], "ARENA_KEY": rows()[0]["key"]}
    settings["XDG_CACHE_HOME"] = str(commands.folder / "cache")
    connection = commands.run("panda", "connect", "rocky", "random", "--max-games", 1, **settings)
    connection.wait_for("is connected as version")
    change()
    assert connection.process.wait(30) == 1
    assert said in connection.output
