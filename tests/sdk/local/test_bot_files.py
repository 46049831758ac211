import os
import subprocess
import sys
import time

import pytest

from sdk.local import bot_files
from sdk.local.bot_files import BotFiles
from tests.sdk.cli.terminal_session import write

WRITER = """
import os, sqlite3, sys
from sdk.authoring.file_journal import FileJournal
FileJournal(sys.argv[1]).record_this_process()
open("weights.json").read()
open("table.csv", "a").write("more")
open("draft", "w").close()
os.replace("draft", "data/state.json")
database = sqlite3.connect("games.db")
database.executescript("pragma journal_mode=wal; create table games (id)")
os._exit(0)
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("bot.py", "weights.json", "table.csv", "data/book.txt"):
        write(name, "first")
    with BotFiles(tmp_path) as files:
        yield files


def test_an_edit_a_new_file_and_a_removal_are_each_told_once(files):
    before = files.digest()
    write("data/book.txt", "second")
    write("new.bin", "")
    (files.folder / "table.csv").unlink()
    assert files.changed() == ["data/book.txt", "new.bin", "table.csv"]
    assert files.changed() == []
    assert files.digest() != before


def test_the_digest_goes_by_content_and_not_by_time(files):
    before = files.digest()
    write("bot.py", "first")
    files.changed()
    assert files.digest() == before


@pytest.mark.process
def test_what_a_python_bot_writes_does_not_count_in_this_run_or_the_next(files):
    subprocess.run([sys.executable, "-c", WRITER, files.journal], check=True)
    assert files.changed() == []
    write("table.csv", "later")
    with BotFiles(files.folder, files.written) as later:
        assert later.digest() == files.digest()
    write("weights.json", "second")
    files.record_work(0, time.time())
    assert files.changed() == ["weights.json"]


def test_data_written_while_a_program_works_is_its_own_but_source_never_is(files):
    started = time.time()
    write("table.csv", "second")
    write("bot.c", "")
    files.record_work(started, time.time())
    assert files.changed() == ["bot.c"]
    os.utime("table.csv", (started + 99, started + 99))
    assert files.changed() == ["table.csv"]


def test_what_tools_leave_beside_a_bot_does_not_count(files):
    before = files.digest()
    for name in (".git/index", "bot.py~", "run.log", "__pycache__/a.pyc", "env/pyvenv.cfg", "env/lib/a.py"):
        write(name, "")
    write("game.json", '{"format":1,"id":"a","seed":"b"')
    assert (files.changed(), files.digest()) == ([], before)


def test_in_a_huge_folder_only_the_nearest_files_count(files, monkeypatch):
    monkeypatch.setattr(bot_files, "MAX_FILES", 4)
    with BotFiles(files.folder) as few:
        write("bot.py", "second")
        write("data/book.txt", "second")
        assert few.changed() == ["bot.py"]
