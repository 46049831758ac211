import json

import pytest
from standardwebhooks import Webhook

from tests.bad_bots import crashes

SECRET = "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0"


def test_a_bot_is_sent_one_real_decision_and_registered_with_the_defaults(ann, visitor, bot):
    response = ann.send("POST", "/bots", 201, json={"name": "Röcky", "url": bot.url})
    [call] = bot.calls
    assert (call.request["type"], call.request["game"]["id"]) == ("decide", "check")
    assert visitor.http.get(response.location).json | {"created_at": 0} == {
        "hosting": "url", "joins_ladder": True,
        "name": "Röcky", "owner": "ann", "description": "", "version": 1, "status": "active", "max_games": 4,
        "min_timeout_ms": 50, "entry": "anyone", "ladder": True, "created_at": 0,
    }  # fmt: skip
    assert visitor.get("/bots/RÖCKY")["name"] == "Röcky"


def test_every_setting_can_be_given_and_changed_alone(ann, bot):
    given = {"description": "<b>", "max_games": 256, "min_timeout_ms": 900, "entry": "owner", "ladder": False}
    made = ann.register("rocky", bot.url, **given)
    assert made | given == made
    assert ann.patch("/bots/rocky", max_games=1) == made | {"max_games": 1} == ann.get("/bots/rocky")
    assert len(bot.calls) == 1


def test_a_bad_setting_is_refused_before_the_bot_is_called(ann, bot):
    ann.register("rocky", bot.url)
    for field, values in {
        "max_games": [0, 257, "4", 2.5, True, None],
        "min_timeout_ms": [49, 30_001],
        "entry": ["Owner", None],
        "ladder": [0, "false"],
        "description": ["x" * 501, 5],
        "secret": ["", "x" * 257],
        "url": ["", 5, None, f"{bot.url}/a b", f"{bot.url}/{'x' * 2000}", bot.url.replace("http", "ftp")],
        "house": [True],
        "owner": ["bob"],
        "version": [9],
    }.items():
        for value in values:
            body = {"url": f"{bot.url}/new", field: value}
            assert list(ann.post("/bots", 422, name="bandit", **body)["errors"]) == [field]
            assert list(ann.patch("/bots/rocky", 422, **body)["errors"]) == [field]
    assert list(ann.patch("/bots/rocky", 403, name="bandit")["errors"]) == ["name"]
    assert len(bot.calls) == 1


def test_a_bot_that_fails_its_check_is_not_kept_and_the_finding_is_given(ann, crowd):
    crowd["rocky"].is_dead = True
    refusal = ann.post("/bots", 422, name="rocky", url=crowd.url("rocky"))
    assert "failed its check. unreachable: " in refusal["errors"]["url"][0]
    ann.get("/bots/rocky", 404)


def test_a_taken_name_is_refused_before_the_bot_is_called(ann, bob, bot):
    ann.register("rocky", bot.url)
    assert "You already have" in ann.post("/bots", 409, name="ROCKY", url=bot.url)["detail"]
    assert "another account" in bob.post("/bots", 409, name="Rocky", url=bot.url)["detail"]
    assert len(bot.calls) == 1


def test_requests_are_signed_until_the_secret_is_taken_away(ann, bot):
    assert ann.register("rocky", bot.url, secret=SECRET)["signed"] is True
    assert Webhook(SECRET).verify(bot.calls[0].body, bot.calls[0].headers) == json.loads(bot.calls[0].body)
    assert ann.patch("/bots/rocky", secret=None, url=f"{bot.url}/open")["signed"] is False
    assert "webhook-signature" not in bot.calls[1].headers


@pytest.mark.usefixtures("pair")
def test_bots_are_listed_by_owner(visitor):
    assert visitor.names("/bots") == ["rocky", "bandit"]
    assert visitor.names("/bots", owner="BOB") == ["bandit"]
    assert visitor.names("/bots", owner="nobody") == []


def test_a_new_url_is_checked_and_starts_a_version_unless_told_to_keep_it(ann, bot):
    ann.register("rocky", f"{bot.url}/1")
    assert ann.patch("/bots/rocky", url=f"{bot.url}/1")["version"] == 1
    assert ann.patch("/bots/rocky", url=f"{bot.url}/2")["version"] == 2
    moved = ann.patch("/bots/rocky", url=f"{bot.url}/3", keep_version=True)
    assert (moved["version"], moved["url"]) == (2, f"{bot.url}/3")
    assert [call.target for call in bot.calls] == ["/1", "/2", "/3"]


def test_a_new_url_or_a_url_with_a_new_secret_that_fails_changes_nothing(ann, crowd):
    before = ann.register("rocky", crowd.url("rocky"))
    crowd["dead"].is_dead = True
    ann.patch("/bots/rocky", 422, url=crowd.url("dead"), description="Moved")
    crowd["rocky"].is_dead = True
    ann.patch("/bots/rocky", 422, url=crowd.url("rocky"), secret=SECRET)
    assert ann.get("/bots/rocky") == before


@pytest.mark.usefixtures("pair")
def test_versions_are_listed_with_their_labels_the_newest_first(ann, visitor):
    made = ann.post("/bots/rocky/versions", 201, label="Rolls less")
    assert (made["version"], made["label"]) == (2, "Rolls less")
    ann.send("POST", "/bots/rocky/versions", 201)
    versions = visitor.get("/bots/rocky/versions")["items"]
    assert [(v["version"], v["label"]) for v in versions] == [(3, None), (2, "Rolls less"), (1, None)]


@pytest.mark.usefixtures("pair")
def test_a_retired_bot_is_unlisted_and_its_name_stays_its_owners(ann, bob, bot):
    assert ann.send("DELETE", "/bots/rocky", 204).content_type is None
    assert bob.get("/bots/rocky")["status"] == "retired"
    assert (bob.names("/bots"), bob.names("/bots", status="retired")) == (["bandit"], ["rocky"])
    ann.patch("/bots/rocky", 409, max_games=1)
    ann.post("/bots/rocky/versions", 409)
    ann.post("/bots/rocky/check", 409)
    bob.post("/bots", 409, name="rocky", url=bot.url)

    back = ann.register("rocky", bot.url)
    assert (back["status"], back["version"]) == ("active", 2)


def test_a_check_covers_every_kind_of_decision_and_then_max_games_at_once(ann, bot):
    ann.register("rocky", bot.url, max_games=3)
    report = ann.post("/bots/rocky/check")
    kinds = ["roll", "bust", "resolve", "yum_yum", "block", "mask"]
    assert report["ok"] is True
    assert [check["name"] for check in report["checks"]] == [*kinds, "latency", "max_games"]
    assert set(report["checks"][0]) == {"name", "ok", "latency_ms", "detail"}
    assert [call.request["decision"]["kind"] for call in bot.calls[1:]] == [*kinds, *["roll"] * 3]


def test_only_a_passed_check_or_a_new_url_brings_a_down_bot_back(ann, bot):
    ann.register("rocky", bot.url)
    ann.put_down("rocky")
    healthy, bot.behaviour = bot.behaviour, crashes
    report = ann.post("/bots/rocky/check")
    assert report["ok"] is False and "crash or error" in report["checks"][-1]["detail"]
    assert ann.post("/bots/rocky/versions")["status"] == ann.get("/bots/rocky")["status"] == "down"

    bot.behaviour = healthy
    ann.post("/bots/rocky/check")
    assert ann.get("/bots/rocky")["status"] == "active"
    ann.put_down("rocky")
    assert ann.patch("/bots/rocky", url=f"{bot.url}/new")["status"] == "active"
