"""docs/api.md and the contest's references keep up with the API."""

import json
import re
from pathlib import Path

from arena.core.settings import Settings

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "api.md").read_text(encoding="utf-8")
WITH_THE_CONTEST = MANUAL + "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("contest-*.md"))


def test_the_manual_has_every_route_and_no_other(visitor):
    routes = {(method, path) for method, path, _ in visitor.operations()}
    assert set(re.findall(r"\| `([A-Z]+) (/\S+)`", WITH_THE_CONTEST)) == routes


def test_the_manual_names_every_field_but_those_that_other_pages_describe(visitor):
    fields = {
        parameter["name"] for *_, route in visitor.operations() for parameter in route.get("parameters", ())
    }
    for name, schema in visitor.http.get("/openapi.json").json["components"]["schemas"].items():
        if name not in ("Replay", "Move", "Event", "Rules"):
            fields |= schema.get("properties", {}).keys()
    code = " ".join(re.findall(r"```.*?```|`.*?`", WITH_THE_CONTEST, re.DOTALL))
    assert fields - set(re.findall(r"[\w-]+", code)) == set()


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
