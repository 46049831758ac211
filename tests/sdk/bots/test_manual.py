"""docs/house-bots.md, and the benchmark that gives its figures."""

import re
import shlex

import pytest
from click.testing import CliRunner

from benchmarks import house_bots
from tests.sdk.cli.terminal_session import panda_json
from tests.sdk.cli.test_manual import blocks, page, save


@pytest.mark.process
def test_the_example_plays_without_a_fault(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, source), (_, command) = blocks("house-bots.md")
    save(source)
    rows = panda_json(*shlex.split(command)[1:], "--jobs", 1)["items"]
    assert [(row["games"], row["faults"]) for row in rows] == [(4, 0), (4, 0)]


def test_the_benchmark_prints_the_rows_that_the_page_has():
    def rows(text):
        return re.findall(r"^\| (?:bot \| (?:against|table) .*|`\w+` \| (?:`\w+`|\d) \|)", text, re.MULTILINE)

    printed = CliRunner().invoke(house_bots.main, ["--games", "1"], catch_exceptions=False).stdout
    assert len(rows(printed)) == 23
    assert set() < set(rows(page("house-bots.md"))) <= set(rows(printed))


def test_the_interval_is_wilsons():
    assert house_bots.wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
