"""The page /start, and the wheel that it has an author install."""

import ast
import csv
import html
import io
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.store.sandboxes import SandboxReport
from arena.web.sdk_wheel import SdkWheel, installed_files
from sdk.api_replies.uploads import Runtimes
from tests.arena.api.client import open_arena
from tests.arena_in_parts import ArenaInParts
from tests.crowd import Crowd

FILES = installed_files()
WHEEL = SdkWheel(FILES)


def commands_on(page):
    blocks = re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL)
    return [line for block in blocks for line in html.unescape(re.sub("<.*?>", "", block)).splitlines()]


def brought_in_by(requirements, extra=""):
    """Name every distribution that pip would install for these requirements."""
    names = set()
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            names.add(canonicalize_name(requirement.name))
            names |= brought_in_by(distribution(requirement.name).requires or ())
    return names


def installed_by(name):
    """Name the folders and files that a distribution has at the top of site-packages."""
    paths = [row[0] for row in csv.reader(distribution(name).read_text("RECORD").splitlines())]
    return {path.partition("/")[0] for path in paths} - {"..", "__pycache__"}


def make_venv_with_only(names, folder):
    """Link distributions from here into a new one, so that pip needs no index. Give its site-packages."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for name in names:
        for top in installed_by(name):
            (packages / top).symlink_to(distribution(name).locate_file(top))
    return packages


def test_the_wheel_requires_all_that_it_imports_and_no_server():
    nodes = [node for path in FILES if path.endswith(".py") for node in ast.walk(ast.parse(FILES[path]))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {module.split(".")[0] for module in modules} - {"engine", "sdk", *sys.stdlib_module_names}
    installed = brought_in_by(WHEEL.requirements, "pettingzoo") | brought_in_by(
        WHEEL.requirements, "learning"
    )
    assert outside <= {top.partition(".")[0] for name in installed for top in installed_by(name)}
    assert not installed & {"flask", "redis", "rq", "gunicorn", "py-rattler", "pytest"}
    assert not {"gymnasium", "numba", "pettingzoo"} & set(brought_in_by(WHEEL.requirements))


def test_the_wheel_asks_for_the_versions_that_the_whole_project_does():
    root = Path(__file__).parents[3]
    whole, sdk = (
        tomllib.loads((at / "pyproject.toml").read_text())["project"] for at in (root, root / "sdk")
    )
    assert set(sdk["dependencies"]) <= set(whole["dependencies"])
    assert sdk["requires-python"] == whole["requires-python"]
    for table in ("optional-dependencies", "scripts"):
        assert sdk[table].items() <= whole[table].items()


def test_the_same_files_give_the_same_wheel():
    assert SdkWheel(dict(reversed(FILES.items()))).content == WHEEL.content


def test_an_author_follows_the_page_with_the_wheel_alone_in_place_of_an_older_one(commands):
    admin = ArenaInParts(commands).admin()
    admin.register("rival", commands.enter_context(Crowd()).url("rival"))
    lines = commands_on(admin.http.get(f"{admin.url}/start").text)
    packages = make_venv_with_only({"pip", *brought_in_by(WHEEL.requirements)}, commands.folder / ".venv")
    older = SdkWheel({"sdk/pyproject.toml": FILES["sdk/pyproject.toml"], "sdk/cli/__init__.py": b""})
    zipfile.ZipFile(io.BytesIO(older.content)).extractall(packages)

    def start(*lines):
        script = "\n".join([". .venv/bin/activate", *lines])
        environment = {"PATH": os.defpath, "HOME": commands.folder}
        shell = ["sh", "-ec", script]
        return subprocess.Popen(
            shell, cwd=commands.folder, env=environment, stdout=subprocess.PIPE, text=True
        )

    installing = start(f"{lines[4]} -q --no-index --no-compile", "panda --version")
    assert installing.communicate()[0] == f"panda, version {WHEEL.version}\n"
    *first_steps, connect = lines[5:10]
    with start(*first_steps, f"exec {connect}") as connected:
        try:
            assert any("is connected" in line for line in connected.stdout)
            admin.finish(admin.start(bots=["rocky", "rival"], rounds=1))
        finally:
            connected.terminate()
    rows = {row["bot"]: row for row in admin.everything("/leaderboard")}
    assert (rows["rocky"]["owner"], rows["rocky"]["games"], rows["rocky"]["faults"]) == ("my_name", 2, 0)


def test_the_steps_fit_the_arena_and_the_readers_system(redis_url):
    http = open_arena(redis_url, public_url="https://arena.example", invite="hush", ladder="off").http
    windows = {"User-Agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"}
    page = http.get("/start", headers=windows).text
    assert {
        "py -m venv .venv",
        r'$env:Path = "$PWD\.venv\Scripts;$env:Path"',
        f'python -m pip install "https://arena.example/sdk/{WHEEL.file_name.replace("+", "%2B")}"',
        '$env:ARENA_URL = "https://arena.example"',
        "panda signup my_name --invite CODE",
    } <= set(commands_on(page))
    assert "no ladder" in page and "hush" not in page
    chosen = http.get("/start?shell=sh", headers=windows).text
    assert 'export ARENA_URL="https://arena.example"' in commands_on(chosen)

    outdated = http.get("/sdk/trash_pandas_sdk-0.9-py3-none-any.whl")
    assert outdated.status_code == 404 and "https://arena.example/start" in outdated.text


def test_the_page_says_what_an_uploaded_bot_can_use_or_why_there_are_no_uploads(redis_url):
    assert "ARENA_UPLOADS=1" in open_arena(redis_url).http.get("/start").text
    visitor = open_arena(redis_url, uploads=1, upload_mb=7, upload_memory_mb=300)
    visitor.arena.store.workers.beat("worker", 0)
    visitor.arena.store.sandboxes.announce(
        "worker", SandboxReport(Runtimes("3.13.1", {"scipy": "1.9"}, {"go": "<1>"}))
    )
    page = visitor.http.get("/start").text
    assert "panda submit rocky my_bot.py" in commands_on(page)
    said = ("Python 3.13.1", "scipy", "<code>go</code>", "&lt;1&gt;", ">7 MB", ">35 MB", ">300 MB")
    assert [part for part in said if part not in page] == []


@pytest.mark.parametrize("has_clipboard", [True, False], ids=["secure", "plain HTTP"])
def test_a_step_is_copied_as_it_is_shown(visit, page, has_clipboard):
    if not has_clipboard:
        page.add_init_script("delete Navigator.prototype.clipboard")
    visit("/start")
    page.locator("#write").get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("ControlOrMeta+v")
    assert page.locator("textarea").input_value() == "panda new my_bot\npanda play my_bot.py random"
