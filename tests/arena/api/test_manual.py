"""`/docs` is a complete reference to the API, and what docs/api.md says of it is true."""

import json
import re
from pathlib import Path

from arena.core.settings import Settings

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "api.md").read_text(encoding="utf-8")

DESCRIBED_ELSEWHERE = ("Replay", "Move", "Event", "Rules")
"""These are formats, which protocol.md and rules.md specify."""
SAY_ENOUGH = {
    *("id", "name", "owner", "description", "label", "version", "bot", "team", "alias", "stage", "reason"),
    *(
        "at",
        "created_at",
        "started_at",
        "finished_at",
        "arrived_at",
        "checked_at",
        "finished",
        "unrated_reason",
    ),
    *("games", "games_total", "games_played", "wins", "draws", "losses", "faults", "forfeits", "points_lost"),
    *("rank", "ranks", "scores", "rating", "table_size", "seat", "turn", "latency_ms"),
    *("items", "stages", "matches", "aliases"),
}


def test_every_route_has_a_summary_and_every_group_of_routes_a_description(visitor):
    assert [path for _, path, operation in visitor.operations() if not operation.get("summary")] == []
    assert [tag["name"] for tag in visitor.document()["tags"] if not tag.get("description")] == []


def test_every_field_is_described_unless_its_name_is_enough(visitor):
    fields = [
        (f"{method} {path}", parameter["name"], parameter)
        for method, path, operation in visitor.operations()
        for parameter in operation.get("parameters", ())
    ]
    for name, schema in visitor.document()["components"]["schemas"].items():
        if name not in DESCRIBED_ELSEWHERE:
            fields += [(name, *field) for field in schema.get("properties", {}).items()]
    bare = {(owner, name) for owner, name, field in fields if not field.get("description")}
    assert {(owner, name) for owner, name in bare if name not in SAY_ENOUGH} == set()


def test_a_replys_schema_has_its_structs_docstrings_and_requires_the_keys_that_are_always_sent(visitor):
    schemas = visitor.document()["components"]["schemas"]
    bot, tournament = schemas["RegisteredBot"], schemas["Tournament"]
    assert bot["properties"]["ladder"]["description"] == "Whether the ladder may schedule it."
    assert bot["properties"]["entry"]["enum"] == ["anyone", "owner"]
    assert bot["properties"].keys() - bot["required"] == {"url", "signed", "code_digest", "sha256"}
    assert tournament["properties"].keys() == set(tournament["required"])


def test_the_manuals_limits_are_the_defaults():
    limits = re.findall(r"\| ([\d,]+) \| `ARENA_(\w+)` \|", MANUAL)
    assert len(limits) == 7
    for limit, setting in limits:
        assert f"{getattr(Settings(), setting.lower()):,}" == limit


def test_the_manuals_error_is_a_real_one(ann):
    [example] = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    # Python 3.13 gives the status its newer title.
    assert ann.post("/tournaments", 422, timeout_ms="abc") | {"title": ""} == json.loads(example) | {
        "title": ""
    }
