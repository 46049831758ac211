"""Rules for the code's shape that import-linter can't hold."""

import ast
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
    for file, node in nodes_in("engine", "sdk", "arena", "workers"):
        if isinstance(node, ast.ClassDef):
            files[node.name].append(file)
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_the_api_and_the_pages_never_reach_into_the_store():
    nodes = nodes_in("arena/api", "arena/http", "arena/web")
    assert [file for file, node in nodes if isinstance(node, ast.Attribute) and node.attr == "store"] == []
