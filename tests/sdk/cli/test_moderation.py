"""`moderate`, `delete` and `storage`, against a real arena."""

import pytest

from sdk import ArenaClient
from tests.arena_process import ADMIN_KEY
from tests.sdk.cli.terminal_session import panda, panda_json
from tests.sdk.fixtures import fresh


@pytest.fixture(autouse=True)
def arena_url(new_user, arena, monkeypatch):
    monkeypatch.setenv("ARENA_URL", arena)


def test_each_change_asks_first_and_is_made_only_after_a_yes(crowd, monkeypatch):
    name, bots = panda_json("signup", fresh("ann"))["name"], [fresh("rocky"), fresh("bandit")]
    ann = ArenaClient()
    for bot in bots:
        ann.submit(bot, crowd.url(bot))
    id = ann.wait(ann.start_tournament(bots, rounds=1).id).id
    assert "uses 0.00 MB of 200.00 MB" in panda("storage").stdout
    assert "no files that can be deleted" in panda("delete", "files", bots[0]).stdout
    assert "Only the admin" in panda("moderate", "unrate", id, "--yes", status=1).stderr

    monkeypatch.setenv("ARENA_KEY", ADMIN_KEY)
    for arguments in (("moderate", "unrate", id), ("delete", "tournament", id), ("delete", "account", name)):
        for typed in ("n\n", "\n", ""):
            panda(*arguments, input=typed, status=1)
    assert ann.tournament(id).rated and ann.me()

    for command, is_rated in (("unrate", False), ("rate", True)):
        panda("moderate", command, id, input="y\n")
        assert ann.tournament(id).rated == is_rated
    for command, status in (("disable", "disabled"), ("enable", "active")):
        panda("moderate", command, name, "--yes")
        assert ann.bot(bots[0]).status == status
    for kind, old, new in (
        ("bot", bots[0], f"{bots[0]}-b"),
        ("account", name, f"{name}-b"),
        ("tournament", id, "Friday"),
    ):
        panda("moderate", "rename", kind, old, new, "--yes")
    shown = ann.tournament(id)
    assert (shown.name, shown.owner, shown.bots[0]) == ("Friday", f"{name}-b", f"{bots[0]}-b")

    assert '"Friday" and its 2 games' in panda("delete", "tournament", id, input="y\n").stderr
    assert list(ann.bot_games(bots[1])) == []
    monkeypatch.delenv("ARENA_KEY")
    panda("delete", "account", f"{name}-b", "--yes")
    assert list(ArenaClient(key="").bots(owner=f"{name}-b")) == []
