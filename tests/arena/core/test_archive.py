"""Zips as people make them are read, and those that pass a limit are refused with the cause."""

import io
import random
import stat
import tarfile
import unicodedata
import zipfile

import pytest

from arena.core.archive import MAX_MEMBERS, BotArchive
from arena.core.errors import Refusal
from sdk.protocol.bot_archive import MAX_UPLOAD_FILES
from tests.uploads import zip_of

LIMIT = 1_000_000
BOT = {"bot.py": b"code", "data/w.txt": b"1"}


def read(content):
    with BotArchive(content, LIMIT).files() as files:
        return {path: b"".join(iter(lambda file=file: file.read(4096), b"")) for path, file in files}


def refusal(content):
    with pytest.raises(Refusal) as refused:
        read(content)
    return str(refused.value)


def with_unlabelled_name(name, encoding, code=""):
    """Python marks a name as UTF-8 unless it is ASCII, so the bytes are put in afterwards."""
    raw = name.encode(encoding)
    return zip_of({"bot.py": code, "~" * len(raw): b"1"}).replace(b"~" * len(raw), raw)


@pytest.mark.parametrize(
    "files",
    [
        BOT,
        {"./bot.py": b"code", "./data//w.txt": b"1"},
        {"my bot\\": b"", "my bot\\bot.py": b"code", "my bot\\data\\w.txt": b"1", "my bot\\Thumbs.db": b""},
        {"a/": b"", "a/b/bot.py": b"code", "a/b/data/w.txt": b"1", "__MACOSX/a/._b": b"", ".DS_Store": b""},
        BOT | {".env": b"", ".git/HEAD": b"", "data/__pycache__/w.pyc": b"", "Icon\r": b""},
        BOT | {"env/pyvenv.cfg": b"", "env/lib/x.py": b"0" * 2 * LIMIT, "data/conda/conda-meta/history": b""},
    ],
    ids=["plain", "dots", "windows", "macos", "hidden", "environments"],
)
def test_only_the_bots_own_files_are_read(files):
    assert read(zip_of(files)) == BOT


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("données.txt", "utf-8"),
        ("größe.txt", "cp437"),
        ("pesos_São.txt", "cp850"),
        ("веса.txt", "cp866"),
        ("表.txt", "cp932"),  # Its second byte is a backslash.
        ("权重.txt", "gbk"),
    ],
)
def test_a_name_in_a_code_page_is_the_one_that_the_code_opens(name, encoding):
    assert set(read(with_unlabelled_name(name, encoding, f'open("{name}")'))) == {"bot.py", name}


def test_a_name_from_macos_is_composed_as_it_is_in_source_code():
    content = with_unlabelled_name(unicodedata.normalize("NFD", "données.txt"), "utf-8")
    assert "donn\u00e9es.txt" in read(content)


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("files", "said"),
    [
        *(({path: b""}, "leaves the bot's folder") for path in ("../x", "a/../../x", "/x", "..\\x", "C:\\x")),
        ({link("w"): b"bot.py"}, "is a link"),
        ({"a\nb": b""}, "control character"),
        ({"é" * 128: b""}, "over 255 bytes"),
        ({"data": b""}, "as a file and as a folder"),
        ({"data\\w.txt": b""}, "twice"),
        ({"zeros": bytes(LIMIT)}, "The limit is 1 MB"),
        ({str(number): b"" for number in range(MAX_UPLOAD_FILES)}, "the limit is 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_breaks_a_rule_is_refused(files, said):
    assert said in refusal(zip_of(BOT | files))


def test_what_is_no_ordinary_zip_is_refused():
    assert "not a zip" in refusal(b"def decide(): ...")
    assert "only part of one" in refusal(zip_of(BOT)[:-30])
    assert "no files" in refusal(zip_of({".env": b""}))
    assert "unusual compression" in refusal(zip_of(BOT, zipfile.ZIP_BZIP2))
    assert "entries" in refusal(b"PK\x01\x02" * (MAX_MEMBERS + 1))


def test_a_file_that_is_longer_than_the_zip_says_is_refused():
    size = 2 * LIMIT
    content = zip_of({"bot.py": bytes(size)}).replace(size.to_bytes(4, "little"), (9).to_bytes(4, "little"))
    assert "damaged" in refusal(content)


def test_a_damaged_zip_is_refused_or_read_but_never_crashes():
    rng, whole, refused = random.Random(0), zip_of(BOT | {"é.py": b"x" * 100}), 0
    for _ in range(3000):
        content = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            read(bytes(content))
        except Refusal:
            refused += 1
    assert refused > 1000


@pytest.mark.parametrize(
    ("files", "named", "found"),
    [
        (["bot.py", "other.py"], None, "."),
        (["bot.toml", "bot.c"], None, "."),
        (["top/mine.py", "top/lib/x.py", "top/w.txt"], None, "mine.py"),
        (["bot.js"], None, "bot.js"),
        (["README.md", "setup.py", "src/bot.py", "src/odds.py"], None, "src/"),
        (["README.md", "src/mine.py", "tests/test_mine.py"], None, "src/mine.py"),
        (["my_bot.py", "test_my_bot.py"], None, "my_bot.py"),
        (["my_bot.py.txt"], None, "my_bot.py.txt"),
        (["old/bot.py", "new/bot.py"], "new/", "new/"),
        (["a.py", "b.py"], "b.py:Best", "b.py:Best"),
        (["bot.py"], ".:Best", ".:Best"),
    ],
)
def test_the_bot_is_found(files, named, found):
    assert BotArchive(zip_of(dict.fromkeys(files, "")), LIMIT).find_bot(named) == found


@pytest.mark.parametrize("named", [None, ".", "c.py", "../a.py", "cmd:sh", "random"])
def test_a_bot_that_is_not_plainly_among_the_files_is_refused(named):
    with pytest.raises(Refusal, match=r"Say which file is the bot: a\.py, b\.py"):
        BotArchive(zip_of({"a.py": "", "b.py": ""}), LIMIT).find_bot(named)


def tar_of(files, mode="w:gz", **options):
    target = io.BytesIO()
    with tarfile.open(fileobj=target, mode=mode, **options) as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.type = (
                len(content or b""),
                tarfile.SYMTYPE if content is None else tarfile.REGTYPE,
            )
            archive.addfile(member, io.BytesIO(content))
    return target.getvalue()


def test_a_tar_and_an_archive_in_a_zip_are_read_as_a_zip_is():
    in_folder = {f"./mine/{path}": content for path, content in (BOT | {"._bot.py": b""}).items()}
    tars = [tar_of(in_folder), tar_of(BOT, "w"), zip_of({"mine.tar.gz": tar_of(BOT)})]
    for content in [*tars, zip_of({"mine/mine.zip": zip_of(BOT), "__MACOSX/._mine": b""})]:
        assert read(content) == BOT


def test_a_tar_and_an_archive_in_a_zip_are_held_to_the_same_rules():
    assert "leaves the bot's folder" in refusal(tar_of(BOT | {"../x": b""}))
    assert "is a link" in refusal(tar_of(BOT | {"w": None}))
    assert "over 1 MB" in refusal(tar_of({"zeros": bytes(6 * LIMIT)}))
    assert "The limit is 1 MB" in refusal(zip_of({"a.zip": zip_of({"zeros": bytes(LIMIT + 1)})}))
    assert "damaged" in refusal(tar_of(BOT)[:-30])
    assert "a .rar file" in refusal(b"Rar!\x1a\x07\x01\0")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (["mine.rar"], "mine.rar is a kind of archive"),
        (["mine.ipynb", "README.md"], "mine.ipynb is a notebook"),
        (["a.zip", "b.zip"], "a.zip is an archive. Unpack it"),
        (["bot.toml.txt", "play.py"], "bot.toml.txt was saved with .txt"),
        (["setup.py", "Main.java"], "no bot among these files: Main.java, setup.py"),
        (["README.md", "c/bot.toml"], "bot.toml is in c/"),
        (["old/bot.py", "new/bot.py"], "which file is the bot: new/, old/"),
        (["train.py", "src/bot.py"], "which file is the bot: src/, train.py"),
    ],
)
def test_a_zip_with_no_plain_bot_is_refused_with_what_was_found(files, said):
    with pytest.raises(Refusal, match=said):
        BotArchive(zip_of(dict.fromkeys(files, "")), LIMIT).find_bot(None)


def test_a_bot_that_is_named_like_a_test_or_lies_beside_an_older_one_is_found():
    files = {"test_bot.py": "def decide(decision): ...", "old/bot.py": ""}
    assert BotArchive(zip_of(files), LIMIT).find_bot(None) == "test_bot.py"


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tars_long_and_foreign_names_are_kept(format):
    files = {"données/" + "w" * 120: b"1" * 512, "bot.py": b""}
    assert read(tar_of(files, format=format)) == files
