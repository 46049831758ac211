"""The API, the client's types and the pages say whether a version is better, and who is isolated."""

import pytest
from markupsafe import escape
from msgspec import convert

from arena.service.leaderboard import describe_change
from sdk.api_replies.bots import RatingChange
from sdk.client import Version
from tests.arena.store.test_stored_ratings import record


def test_a_version_is_compared_with_the_one_before(ann, pair):
    ann.post("/bots/rocky/versions", 201)
    store = ann.arena.store
    record(store, ("1.1", "2.1", 200), ("2.1", "1.1", 200), ("1.2", "2.1", 300), ("2.1", "1.2", 100))
    store.ratings.refit(2)
    new, old = convert(ann.get("/bots/rocky/versions")["items"], list[Version])
    change = new.ratings[0].change
    assert old.ratings[0].change is None
    assert (change.since_version, change.isolated, new.ratings[0].isolated) == (1, False, False)
    assert (change.low, change.elo, change.high) == pytest.approx((139, 191, 243), abs=1)
    assert (
        change.summary
        == "It is stronger than version 1, by about 191 rating points (95% interval: 139 to 243)."
    )
    assert escape(change.summary) in ann.http.get("/bots/rocky").text
    assert "better?" not in ann.http.get("/bots/rocky?version=1").text


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ((-60, -90, -30, False), "weaker than version 3, by about 60 rating points (95% interval: 30 to 90)"),
        (
            (20, -15, 55, False),
            "can't tell it from version 3: it may be anything from 15 rating points weaker to 55",
        ),
        ((3000, 900, 5100, True), "can't be compared with version 3"),
    ],
)
def test_the_words_claim_only_what_the_interval_shows(figures, words):
    assert words in describe_change(RatingChange(3, *figures))


def test_pages_mark_an_isolated_bot_and_say_what_that_means(ann, pair, crowd):
    for name in ("third", "loner", "hermit"):
        ann.register(name, crowd.url(name))
    store = ann.arena.store

    def marks():
        store.ratings.refit(2)
        pages = [ann.http.get(path).text for path in ("/", "/bots", "/bots/loner", "/bots/rocky")]
        return [(page.count('data-kind="isolated"'), "only with its own group" in page) for page in pages]

    record(store, ("1.1", "2.1", 9), ("2.1", "3.1", 9), ("4.1", "5.1", 9))
    assert marks() == [(2, True), (2, True), (2, True), (0, False)]
    assert ann.get("/bots/loner/versions")["items"][0]["ratings"][0]["isolated"]
    record(store, ("4.1", "1.1", 1))
    assert marks() == [(0, False)] * 4
