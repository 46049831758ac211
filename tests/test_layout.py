"""Rules for the code's shape that import-linter can't hold."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def nodes_in(*folders):
    for folder in folders:
        for file in sorted((ROOT / folder).rglob("*.py")):
            for node in ast.walk(ast.parse(file.read_bytes())):
                yield str(file.relative_to(ROOT)), node


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for folder in ("engine", "sdk", "arena", "workers"):
        for file in (ROOT / folder).rglob("*.py"):
            for name in re.findall(r"^ *class (\w+)[(:\[]", file.read_text("utf-8"), re.MULTILINE):
                files[name].append(str(file.relative_to(ROOT)))
    assert "Game" in files
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_the_api_and_the_pages_never_reach_into_the_store():
    nodes = nodes_in("arena/api", "arena/http", "arena/web", "arena/contest/api", "arena/contest/web")
    assert [file for file, node in nodes if isinstance(node, ast.Attribute) and node.attr == "store"] == []
