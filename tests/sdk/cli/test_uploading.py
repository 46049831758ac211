"""`panda submit` with files, against a real arena and its real sandbox."""

import json
import socket
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
import pytest
from click.testing import CliRunner
from yarl import URL

from sdk import ArenaClient
from sdk.cli.faults import faults
from sdk.client import ArenaError
from tests.arena_process import Commands
from tests.crowd import SHORT_GAMES
from tests.sdk.cli.terminal_session import FIRST, panda, panda_json, write
from tests.sdk.cli.test_params import PROGRAM, TELLER
from tests.sdk.client.gateway import Gateway, loses_the_answer, passes_on, says
from tests.sdk.fixtures import fresh
from tests.uploads import unzipped, zip_of
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox

DICE_BOT = """\
import random
from pathlib import Path

def decide(decision):
    return random.choice(decision.legal_actions[: int(Path("données/width.txt").read_text())])
"""
SLOW_TO_LOAD = f"import time\ntime.sleep(2)\n{FIRST}"


def start_arena(commands, *arguments):
    real_sandbox()
    up = commands.up("--house-bots", *arguments, ARENA_UPLOADS="1")
    up.url = up.admin().url
    wait_until(lambda: up.admin().get("/sandbox")["available"])
    return up


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Commands(tmp_path_factory.mktemp("arena")) as commands:
        up = start_arena(commands)
        up.commands = commands
        yield up


@pytest.fixture
def client(new_user, running, monkeypatch):
    monkeypatch.setenv("ARENA_URL", running.url)
    panda("signup", fresh("ann"))
    with ArenaClient() as made:
        yield made


def play(client, name):
    started = client.start_tournament([name, "cautious"], rounds=1, rules=SHORT_GAMES)
    return list(client.tournament_games(client.wait(started.id, timeout_s=120).id))


def job_that_checks(file, up):
    """Wait until the file is in a sandbox, and give the process that started that."""

    def job():
        with suppress(psutil.Error):
            family = up.process.children(recursive=True)
            return next((process.parent() for process in family if f"/bot/{file}" in process.cmdline()), None)

    return wait_until(job)


def test_a_file_is_listed_checked_and_given_a_receipt(client, monkeypatch):
    monkeypatch.setenv("PANDA_SECRET", "for another bot")
    panda("new", "my_bot")
    write("better.py", "from my_bot import decide\nNOTES = 'notes.txt'")
    write("notes.txt", "Private.")
    told = panda("submit", name := fresh("rocky"), "better.py", "--label", "first", "--no-ladder")

    [upload] = client.bot_uploads(name)
    assert all(part in told.stderr for part in ("2 files", "better.py", "my_bot.py", "Not sending notes.txt"))
    assert all(
        part in told.stdout for part in ("version  1", upload.sha256, f"{upload.arrived_at:%H:%M:%S} UTC")
    )
    assert (client.bot(name).hosting, client.bot(name).ladder, upload.label) == ("uploaded", False, "first")

    write("again.zip", client.download_version(name, 1))
    assert unzipped(Path("again.zip").read_bytes()).keys() == {"better.py", "my_bot.py"}
    assert "better.py, my_bot.py" in panda("submit", name, "again.zip", status=1).stderr
    again = panda_json("submit", name, "better.py")
    assert (again["version"], again["upload"]["sha256"], again["ladder"]) == (1, upload.sha256, False)
    assert client.check_bot(name).ok


def test_a_change_of_hosting_is_told_and_at_a_terminal_asked_about(client, monkeypatch):
    client.connect_bot(name := fresh("rocky"), "a")
    assert "takes that out of play" in panda("submit", name, write("mine.py", FIRST)).stderr
    monkeypatch.setattr("sdk.cli.hosting._is_at_a_terminal", lambda: True)
    for command in (("connect", name, "mine.py"), ("submit", name, f"{client.url}/no-bot")):
        assert f"{name} is uploaded now, as version 2" in panda(*command, input="n\n", status=1).stderr
    assert client.bot(name).hosting == "uploaded"


def test_a_project_with_its_bot_below_the_top_plays_as_a_zip_and_is_explained_as_a_folder(client):
    files = {"README.md": "", "src/bot.py": "open('w.txt'); open('../README.md')\n" + FIRST, "src/w.txt": ""}
    upload = panda_json("submit", name := fresh("rocky"), write("mine.zip", zip_of(files)))["upload"]
    assert upload["bot"] == "src/" and play(client, name)[0].faults == [0, 0]
    for path, content in files.items():
        write(f"mine/{path}", content)
    assert "Give the bot itself: mine/src" in panda("submit", name, "mine", status=1).stderr
    assert "Give the bot itself: mine/src" in panda("play", "mine", "random", status=1).stderr
    assert "is a notebook" in panda("submit", name, write("mine.ipynb", "{}"), status=1).stderr


def test_a_failure_prints_the_message_as_text_and_changes_nothing(client):
    write("mine.py", "raise SystemExit('No.\\x1b[2J\\nNot today.')")
    told = panda("submit", name := fresh("rocky"), "mine.py", status=1).stderr
    assert "\nNot today." in told and "\x1b" not in told
    assert panda_json("submit", name, "mine.py", status=1)["status"] == "failed"
    assert client.me().bots == []


def test_the_owner_reads_what_the_bot_printed_with_each_fault(client):
    write("mine.py", FIRST + "first = decide\n" + (
        "def decide(d):\n if d.number == 2:\n  print('About to slip.', flush=True); 1 / 0\n return first(d)"
    ))  # fmt: skip
    panda("submit", name := fresh("rocky"), "mine.py")
    play(client, name)
    told = CliRunner().invoke(faults, [name, "--last", "1"]).stdout
    assert told.count("ZeroDivisionError") == 1 and "\nAbout to slip.\n" in told
    assert told.startswith("crash or error: ")
    assert len(json.loads(CliRunner().invoke(faults, [name, "--json"]).stdout)["items"]) == 2


def test_a_lost_reply_makes_one_version_and_an_upload_that_is_cut_off_makes_nothing(client):
    address, content = URL(client.url), zip_of({"bot.py": FIRST})
    head = f"POST /api/v1/bots/cut/uploads HTTP/1.1\r\nHost: {address.authority}\r\n"
    head += f"Authorization: Bearer {client.key}\r\nContent-Length: {len(content) + 1}\r\n\r\n"
    with socket.create_connection((address.host, address.port)) as connection:
        connection.sendall(head.encode() + content)

    with Gateway(passes_on, loses_the_answer, arena=client.url) as gateway:
        upload = ArenaClient(gateway.url, client.key).upload_bot(fresh("rocky"), write("mine.py", FIRST))
    assert client.wait_for_upload(upload.id).version == 1
    assert [each.id for each in client.uploads()] == [upload.id]


def test_an_upload_is_checked_again_when_its_job_worker_is_killed(client, running):
    upload = client.upload_bot(fresh("rocky"), write("mine.py", SLOW_TO_LOAD))
    job_that_checks("mine.py", running).parent().kill()
    assert client.wait_for_upload(upload.id, timeout_s=120).status == "passed"
    assert "The job worker ended with status -9" in running.output


def test_a_restore_on_an_empty_machine_plays_the_code_as_it_plays_locally(client, running, commands):
    write("mine/bot.py", DICE_BOT)
    write("mine/données/width.txt", "3")
    panda("submit", name := fresh("rocky"), "mine")
    pending, backup = (
        client.upload_bot(fresh("late"), write("late.py", SLOW_TO_LOAD)),
        Path("backup").resolve(),
    )
    job = job_that_checks("late.py", running)
    job.suspend()
    assert running.commands.run("arena", "backup", backup).process.wait(120) == 0
    assert client.upload(pending.id).status == "pending"
    job.resume()
    assert commands.run("arena", "restore", backup).process.wait(120) == 0

    with ArenaClient(start_arena(commands).url, client.key) as restored:
        game = play(restored, name)[0]
        assert game.faults == [0, 0]
        write("game.json", (replay := restored.replay(game.id)).to_json())
        assert restored.wait_for_upload(pending.id, timeout_s=120).status == "passed"
    seat = [player.bot for player in game.players].index(name)
    asked = [move for move in replay.actions if move.seat == seat and move.asked]
    for number in (1, len(asked) // 2, len(asked)):
        again = panda_json("replay", "game.json", "--seat", seat, "--bot", "mine", "--decision", number)
        assert again["action"] == again["played"]


def test_what_is_too_large_is_refused_before_it_is_sent(client):
    write("mine/bot.py", FIRST)
    with Path("mine/weights.bin").open("wb") as file:
        file.truncate(101 * 10**6)
    assert "limit is 100 MB. The largest is weights.bin" in panda("submit", "rocky", "mine", status=1).stderr


def test_an_arena_that_runs_no_code_says_why_and_how_else_to_play(client):
    write("my bot.py", FIRST)
    off = says(200, msgspec.to_builtins(client.sandbox()) | {"available": False})
    with Gateway(says(404), off, says(403, {"detail": "It is off."}), off) as gateway:
        told = panda("submit", "rocky", "my bot.py", "--arena", gateway.url, status=1).stderr
    assert "It is off." in told and 'panda connect rocky "my bot.py"' in told


def test_parameters_are_frozen_with_a_version_and_reach_the_sandbox(client):
    def notes():
        moves = [move for game in play(client, name) for move in client.replay(game.id).actions]
        return {move.note for move in moves if move.note and move.note.startswith(("[", "PANDA"))}

    name = fresh("rocky")
    told = panda("submit", name, write("teller.py", TELLER) + "?draw=3&bold=true").stdout
    assert "params   draw=3&bold=true" in told
    assert "no parameter drew" in panda("submit", name, "teller.py?drew=3", status=1).stderr
    assert notes() == {"[6, 3, True, 0.5, 'calm']"}

    write("program.zip", zip_of({"tell.py": PROGRAM, "bot.toml": 'run = "python3 tell.py"'}))
    upload = client.wait_for_upload(client.upload_bot(name, "program.zip?PATH=a%26b").id)
    assert (upload.version, upload.bot) == (2, ".?PATH=a%26b")
    assert notes() == {"PANDA_PARAM_PATH=a&b"}
    with pytest.raises(ArenaError, match="is no parameter"):
        client.upload_bot(name, "program.zip?1=%00")
