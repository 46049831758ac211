"""docs/operations.md's tables and examples, against the product."""

import gzip
import io
import re
from dataclasses import fields

from prometheus_client.parser import text_string_to_metric_families

from arena.core import upload_limits
from arena.core.settings import Settings
from arena.service.context import Arena
from arena.service.metrics import metrics_text
from arena.store import backup_file
from arena.store.database import FORMAT
from tests.system.manual import ROOT, blocks

PAGE = (ROOT / "docs/operations.md").read_text(encoding="utf-8")


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(ARENA_\w+)` \| (?:`([^`]+)` \|)?", PAGE, re.MULTILINE))
    limits = re.findall(
        r"\| ([\d,]+) \| `(ARENA_\w+)` \|", (ROOT / "docs/api.md").read_text(encoding="utf-8")
    )
    listed |= {name: default.replace(",", "") for default, name in limits}
    assert listed.keys() == {f"ARENA_{setting.name.upper()}" for setting in fields(Settings)} | {"ARENA_DATA"}
    assert Settings.from_environment(listed) == Settings()


def test_the_sandboxs_limits_are_listed():
    table = PAGE.partition("| limit | in play |")[2].partition("\n\n")[0]
    limits = {value for name, value in vars(upload_limits).items() if name.isupper() and name != "MB"}
    assert limits <= set(map(int, re.findall(r"\d+", table)))


def test_the_metrics_that_are_named_exist_and_each_has_help(redis_url):
    families = [*text_string_to_metric_families(metrics_text(Arena(Settings(redis_url=redis_url))).decode())]
    names = {family.name + "_total" * (family.type == "counter") for family in families}
    assert set() < set(re.findall(r"`(arena_\w+)`", PAGE)) <= names
    assert all(family.documentation for family in families)


def test_the_example_of_a_backup_is_one():
    [example] = blocks("operations.md", "json")
    assert backup_file.verify(io.BytesIO(gzip.compress(example.encode()))) == FORMAT
