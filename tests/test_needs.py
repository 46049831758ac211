"""No test that starts a process stays among the quick ones."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = """
import asyncio, multiprocessing, os, subprocess
import pytest, uvloop

@pytest.fixture(scope="module")
def shared():
    os.system("true")

def test_plain(): pass
def test_subprocess(): subprocess.run("true")
def test_first_to_share(shared): pass
def test_second_to_share(shared): pass

def test_multiprocessing():
    (child := multiprocessing.get_context("spawn").Process()).start()
    child.join()

def test_uvloop():
    async def start():
        await (await asyncio.create_subprocess_exec("true")).wait()
    uvloop.run(start())

@pytest.mark.process
def test_marked(): subprocess.run("true")
"""


@pytest.mark.process
def test_a_quick_test_fails_if_it_starts_a_process_in_any_way(tmp_path):
    (tmp_path / "test_samples.py").write_text(SAMPLES)
    options = "--disable-plugin-autoload", "-p", "tests.needs", "-m", "quick", "-v", tmp_path
    command = [sys.executable, "-m", "pytest", *options]
    said = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout
    failing = ("subprocess", "first_to_share", "second_to_share", "multiprocessing", "uvloop")
    outcomes = dict(re.findall(r"::test_(\w+) (PASSED|FAILED)", said))
    assert outcomes == {"plain": "PASSED"} | dict.fromkeys(failing, "FAILED")
    assert "Mark it @pytest.mark.process" in said
