"""Which of an author's files an upload sends."""

from pathlib import Path

import pytest

from sdk.authoring.loading import LoadError
from sdk.client.packing import pack
from tests.sdk.cli.terminal_session import write
from tests.uploads import unzipped


def write_all(files):
    for path, content in files.items():
        write(path, content)


def test_a_python_file_takes_only_the_modules_beside_it_that_it_imports():
    sent = {
        "mine.py": "import json, sdk, odds\ndef decide(d):\n from plans import late\n import loose.part as p",
        "odds.py": "import mine; from tables import *; open('w.json')",
        "tables.py": "syntax error",
        "plans/__init__.py": "",
        "plans/late.py": "from . import shared; from .deep.one import f",
        "plans/shared.py": "",
        "plans/deep/one.py": "from ..other import g; from .... import nothing",
        "plans/other.py": "",
        "loose/part.py": "",
    }
    write_all(
        sent | dict.fromkeys(["diary.py", "plans/unused.py", "loose/x.py", "sdk/__init__.py", "w.json"], "")
    )
    bot = pack(Path("mine.py"), "decide")
    assert (unzipped(bot.zip()), bot.bot, bot.unsent_data) == (sent, "mine.py:decide", ("w.json",))


def test_a_folder_is_sent_whole_but_for_environments_caches_and_dot_files():
    sent = {"bot.toml": "", "src/été.c": "1", "node_modules/a/index.js": "", "notes.log": ""}
    left = [".env", ".git/HEAD", "src/__pycache__/a.pyc", "env/pyvenv.cfg", "env/x.py", "target/CACHEDIR.TAG"]
    write_all({f"mine/{path}": content for path, content in (sent | dict.fromkeys(left, "")).items()})
    Path("mine/env/python").symlink_to("elsewhere")
    Path("mine/copy.c").symlink_to("src/été.c")
    for typed in ("mine", "mine/bot.toml"):
        assert unzipped(pack(Path(typed)).zip()) == sent | {"copy.c": "1"}


@pytest.mark.parametrize("target", ["../canary.txt", ".", "gone"])
def test_a_link_to_anything_but_one_of_the_folders_files_is_refused(target):
    write_all({"mine/bot.py": "", "canary.txt": ""})
    Path("mine/data").symlink_to(target)
    with pytest.raises(LoadError, match="data is a link"):
        pack(Path("mine"))


def test_a_folder_that_is_no_bot_or_has_too_many_files_is_refused(monkeypatch):
    write_all({"a.py": "", "b.py": ""})
    with pytest.raises(LoadError, match=r"no bot\.py"):
        pack(Path())
    write("bot.py", "")
    monkeypatch.setattr("sdk.client.packing.MAX_UPLOAD_FILES", 2)
    with pytest.raises(LoadError, match="over 2 files"):
        pack(Path())
