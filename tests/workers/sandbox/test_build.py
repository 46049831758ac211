"""Building a bot, and playing programs in other languages."""

import io
import tarfile
from dataclasses import replace

import pytest

from sdk.authoring.loading import LoadError
from tests.programs import require
from tests.workers.sandbox.inside import answers, returned, write_bot
from workers.sandbox.build import BUILD_LIMITS, _unpack, built_folder
from workers.sandbox.proof import runtimes_in

C_BOT = r"""
#include <stdio.h>
int main(void) {
    for (int c; (c = getchar()) != EOF;)
        if (c == '\n') { puts("{\"action\": \"roll\", \"memory\": [\"c\"]}"); fflush(stdout); }
}
"""
NODE_BOT = """
require("readline").createInterface({input: process.stdin})
    .on("line", () => console.log(JSON.stringify({action: "roll", memory: ["node"]})));
"""


@pytest.fixture
def build(sandbox, tmp_path):
    def build(command, files=None, **limits):
        source = tmp_path / "source"
        source.mkdir()
        for name, text in {"bot.toml": f"run = './bot'\nbuild = '''{command}'''", **(files or {})}.items():
            (source / name).write_text(text)
        return built_folder(sandbox, source, ".", tmp_path / "built", limits=replace(BUILD_LIMITS, **limits))

    return build


def test_a_c_bot_is_built_apart_from_its_source_and_plays(sandbox, build, tmp_path):
    require("cc")
    built = build("cc -o bot bot.c", {"bot.c": C_BOT})
    assert sorted(path.name for path in built.iterdir()) == ["bot", "bot.c", "bot.toml"]
    assert not (tmp_path / "source/bot").exists()
    assert returned(answers(sandbox, built)[0]) == "c"


def test_a_javascript_file_plays_and_the_runtimes_are_listed(sandbox, tmp_path):
    runtimes = runtimes_in(sandbox)
    assert "numpy" in runtimes.packages
    if not require("node").startswith("/usr/"):
        pytest.skip("This node is not among the system's programs.")
    assert runtimes.programs["node"].startswith("v")
    (tmp_path / "my.js").write_text(NODE_BOT)
    assert returned(answers(sandbox, tmp_path, bot="my.js")[0]) == "node"


def test_a_bot_with_no_build_is_played_as_it_is(sandbox, tmp_path):
    assert built_folder(sandbox, write_bot(tmp_path), ".", tmp_path / "built") == tmp_path


def test_a_failed_build_shows_the_compilers_message(build):
    require("cc")
    with pytest.raises(LoadError, match=r"(?s)exited with status 1.*bot\.c:1:.*error"):
        build("cc -o bot bot.c", {"bot.c": "int main(void) { return missing; }"})


@pytest.mark.parametrize(
    ("command", "limits", "message"),
    [
        ("no-such-compiler bot.x", {}, "'no-such-compiler' can't be run"),
        ("sleep 20", {"load_s": 0.3}, "time limit of 0.3 s"),
        ("head -c 3000000 /dev/zero > big; sleep 20", {"scratch_mb": 2}, "limit of 2 MB of scratch"),
        ("seq 2001 | xargs touch", {}, "2000 files"),
        ("truncate -s 130M big", {}, "128 MB"),
    ],
)
def test_a_build_has_limits(build, command, limits, message):
    with pytest.raises(LoadError, match=message):
        build(command, **limits)


def test_a_link_that_the_build_leaves_is_followed_only_inside_the_sandbox(build, tmp_path):
    (tmp_path / "canary").write_text("canary")
    built = build(f"ln -s {tmp_path}/canary outside; ln -s bot.toml bot")
    assert {path.name: path.is_symlink() for path in built.iterdir()} == {"bot.toml": False, "bot": False}


@pytest.mark.parametrize(("name", "kind"), [("../canary", tarfile.REGTYPE), ("link", tarfile.SYMTYPE)])
def test_only_plain_files_within_the_folder_are_taken_from_a_build(tmp_path, name, kind):
    archive, member = io.BytesIO(), tarfile.TarInfo(name)
    member.type = kind
    with tarfile.open(fileobj=archive, mode="w") as writing:
        writing.addfile(member)
    archive.seek(0)
    with pytest.raises(tarfile.TarError):
        _unpack(archive, tmp_path / "built")
    assert list(tmp_path.rglob("*")) == [tmp_path / "built"]
