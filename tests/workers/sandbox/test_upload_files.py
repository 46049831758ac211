"""An upload is built from its sources, and its scripts and programs play or are refused with the cause."""

import os
import platform
import subprocess

import pytest

from sdk.authoring.loading import LoadError
from sdk.transports.process.launch import manifest_launch
from tests.programs import require
from tests.workers.sandbox.inside import answers, returned
from workers.sandbox.build import built_folder

SAYS = """#!/bin/sh\nwhile read -r line; do echo '{"action": "roll", "memory": ["%s"]}'; done\n"""
NEW, OLD = SAYS % "new", SAYS % "old"
COPY = "\n\tinstall main.sh bot\n"
C_MAIN = r"""#include <stdio.h>
const char *age(void);
int main(void) {
    for (int c; (c = getchar()) != EOF;)
        if (c == '\n') { printf("{\"action\": \"roll\", \"memory\": [\"%s\"]}\n", age()); fflush(stdout); }
}"""
C_AGE = 'const char *age(void) { return "%s"; }'
OTHER_ELF = b"\x7fELF".ljust(18, b"\0") + (b"\x3e\0" if platform.machine() == "aarch64" else b"\xb7\0")


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


def write(source, files, run="./bot", build=""):
    for name, content in {"bot.toml": f"run = '{run}'\nbuild = '{build}'", **files}.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (source / name).chmod(0o755)


@pytest.fixture
def play(sandbox, source, tmp_path):
    def play():
        for path in source.rglob("*"):
            os.utime(path, (1e9, 1e9))  # As in an upload, no file is newer than another.
        return returned(answers(sandbox, built_folder(sandbox, source, ".", tmp_path / "built"))[0])

    return play


@pytest.mark.parametrize(
    ("build", "files"),
    [
        ("make", {"Makefile": f"bot: main.sh{COPY}"}),
        ("make -s", {"Makefile": f"bot:{COPY}"}),
        (
            "make -j2 bot",
            {"Makefile": "all:\nbot: text\n\tinstall text bot\ntext: main.sh\n\tcp $< $@", "text": OLD},
        ),
        ("sh go", {"go": "mkdir new /tmp/new && make -f rules.mk", "rules.mk": f"bot: main.sh{COPY}"}),
        (
            "make",
            {
                "Makefile": "all:\n\t$(MAKE) -C a\n\tcp a/b bot",
                "a/Makefile": "b: ../main.sh\n\tcp $< $@",
                "a/b": OLD,
            },
        ),
        (
            "make",
            {
                "Makefile": f"bot: main.sh data | out{COPY}out:\n\tmkdir out\ndata:\n\tfalse",
                "out/x": "",
                "data": "",
            },
        ),
    ],
    ids=["program", "no prerequisites", "generated text", "script", "recursive", "folder and download"],
)
def test_what_make_has_a_rule_for_is_made_again(play, source, build, files):
    require("make")
    write(source, {"main.sh": NEW, "bot": OLD} | files, build=build)
    assert play() == "new"


@pytest.mark.parametrize(
    ("tool", "build", "run", "files"),
    [
        ("make", "make", "./bot", {"Makefile": "bot: bot.o age.o"}),
        (
            "cmake",
            "mkdir out && cd out && cmake .. && make",
            "out/bot",
            {"CMakeLists.txt": "project(b C)\nadd_executable(bot bot.c age.c)"},
        ),
    ],
    ids=["make", "cmake"],
)
def test_a_folder_that_was_built_before_its_last_edit_plays_the_edit(play, source, tool, build, run, files):
    require(tool), require("cc")
    write(source, files | {"bot.c": C_MAIN, "age.c": C_AGE % "old"}, run, build)
    subprocess.run(build, shell=True, cwd=source, check=True, capture_output=True)
    (source / "age.c").write_text(C_AGE % "new")
    assert play() == "new"


def test_code_that_a_rule_with_no_prerequisites_compiles_is_made_again_but_not_a_download(
    sandbox, source, tmp_path
):
    makefile = "all: engine lib.so\nengine:\n\techo new > engine\nlib.so:\n\tcurl -o lib.so file:///missing\n"
    write(
        source,
        {"Makefile": makefile, "engine": b"\x7fELF", "lib.so": b"\x7fELF", "bot": SAYS % ""},
        build="make",
    )
    built = built_folder(sandbox, source, ".", tmp_path / "built")
    assert [(built / name).read_bytes() for name in ("engine", "lib.so")] == [b"new\n", b"\x7fELF"]


def test_a_build_that_never_calls_make_is_run_once(sandbox, source, tmp_path):
    write(source, {"Makefile": "all:\n", "bot": SAYS % ""}, build="printenv MAKEFILES > first-run")
    assert (built_folder(sandbox, source, ".", tmp_path / "built") / "first-run").read_text()


def test_an_object_file_with_no_source_is_linked_as_it_is(play, source):
    require("make")
    write(source, {"Makefile": "bot: bot.o age.o", "bot.c": C_MAIN, "age.c": C_AGE % "given"}, build="make")
    subprocess.run([require("cc"), "-c", "age.c"], cwd=source, check=True)
    (source / "age.c").unlink()
    assert play() == "given"


def test_classes_that_have_a_source_and_mavens_folder_are_gone_before_the_build(sandbox, source, tmp_path):
    kept, gone = (
        ["src/A.java", "lib/Given.class"],
        ["A.class", "A$1.class", "target/maven-status/a", "target/a.jar"],
    )
    write(source, dict.fromkeys(kept + gone, ""), "java A", "true")
    built = built_folder(sandbox, source, ".", tmp_path / "built")
    assert [name for name in kept + gone if (built / name).exists()] == kept


@pytest.mark.parametrize(
    ("files", "run", "build"),
    [
        ({"bot": NEW.replace("\n", "\r\n")}, "./bot", ""),
        ({"go.sh": "\ufeff" + NEW.replace("\n", "\r\n")}, "sh go.sh", ""),
        ({"go.sh": "#!/bin/sh\r\ninstall main.sh bot\r\n", "main.sh": NEW}, "bot", "go.sh"),
        ({"bot": NEW}, "bot --fast", ""),
        ({"bot": b"MZ\0", "main.sh": NEW}, "./bot", "install main.sh bot"),
    ],
    ids=["crlf", "bom", "build script", "no dot", "rebuilt"],
)
def test_what_is_written_as_on_windows_plays(play, source, files, run, build):
    write(source, files, run, build)
    assert play() == "new"


@pytest.mark.parametrize(
    ("files", "run", "build", "said"),
    [
        ({"bot.exe": b"MZ\0"}, "bot.exe", "", "'bot.exe' was built for Windows"),
        ({"bot.exe": b"MZ\0"}, "./bot", "", "'bot.exe' was built for Windows"),
        ({"bot": b"\xcf\xfa\xed\xfe"}, "./bot", "true", "built for macOS"),
        ({"bot": OTHER_ELF}, "./bot", "", r"built for Linux \("),
        ({"play.py": "import sys"}, "play.py", "", "python3 play.py"),
        ({}, "./bot", "true", "the build did not make it"),
    ],
)
def test_a_program_that_cannot_run_is_refused_with_the_cause(play, source, files, run, build, said):
    write(source, files, run, build)
    with pytest.raises(LoadError, match=said):
        play()


def test_local_play_finds_the_same_program_and_names_the_same_causes(source):
    write(source, {}, "bot", "make")
    assert manifest_launch(source).argv == ("./bot",)
    write(source, {}, "./bot\N{NO-BREAK SPACE}--fast")
    assert manifest_launch(source).argv == ("./bot", "--fast")
    write(source, {}, "no-such-runtime bot.x", "make")
    assert manifest_launch(source).argv[0] == "no-such-runtime"
    for content, said in ((b"#!/usr/bin/env python3\r\n", "CRLF"), (OTHER_ELF, "was built for")):
        write(source, {"bot": content})
        with pytest.raises(LoadError, match=said):
            manifest_launch(source)
