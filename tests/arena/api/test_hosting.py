"""A bot's hosting, and changing it from one version to the next."""


def test_a_connected_bot_needs_no_url_and_is_down_until_it_connects(ann, visitor):
    made = ann.post("/bots", 201, name="rocky", hosting="connected", code_digest="a")
    assert [made[name] for name in ("hosting", "status", "url", "code_digest")] == [
        "connected",
        "down",
        None,
        "a",
    ]
    assert not {"url", "code_digest"} & visitor.get("/bots/rocky").keys()


def test_only_other_code_starts_a_version_of_a_connected_bot(ann):
    ann.post("/bots", 201, name="rocky", hosting="connected", code_digest="a")
    changes = [
        {"hosting": "connected", "code_digest": "a"},
        {"max_games": 2},
        {"code_digest": "b", "label": "B"},
    ]
    assert [ann.patch("/bots/rocky", **change)["version"] for change in changes] == [1, 1, 2]
    assert [version["label"] for version in ann.get("/bots/rocky/versions")["items"]] == ["B", None]


def test_a_bot_moves_between_a_url_and_a_connection(ann, bot):
    assert ann.register("rocky", bot.url, secret="hush")["hosting"] == "url"
    moved = ann.patch("/bots/rocky", hosting="connected")
    assert [moved[name] for name in ("version", "status", "url", "signed")] == [2, "down", None, False]
    back = ann.patch("/bots/rocky", url=bot.url)
    assert [back[name] for name in ("version", "status", "hosting")] == [3, "active", "url"]


def test_a_field_of_another_hosting_is_refused(ann, bot):
    ann.register("served", bot.url)
    ann.post("/bots", 201, name="dials", hosting="connected")
    for refusal, field in (
        (ann.post("/bots", 422, name="both", hosting="connected", url=bot.url), "url"),
        (ann.post("/bots", 422, name="neither"), "url"),
        (ann.patch("/bots/served", 422, code_digest="a"), "code_digest"),
        (ann.patch("/bots/dials", 422, secret="hush"), "secret"),
        (ann.patch("/bots/dials", 422, hosting="url"), "url"),
    ):
        assert list(refusal["errors"]) == [field]
