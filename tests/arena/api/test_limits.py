import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.core.errors import TooMany
from arena.service.concurrency import ConcurrencyLimit
from tests.arena.api.client import with_settings
from tests.bad_bots import answers
from tests.waiting import wait_until


def sign_up_from(client, address, name, expect, forwarded_for=None):
    headers = {"X-Forwarded-For": forwarded_for} if forwarded_for else {}
    options = {"json": {"name": name}, "headers": headers, "environ_overrides": {"REMOTE_ADDR": address}}
    return client.send("POST", "/accounts", expect, **options)


def test_the_defaults_leave_room_for_a_class_behind_one_address(visitor, pair, ann):
    for number in range(200):
        visitor.post("/accounts", 201, name=f"pupil{number}")
    for _ in range(120):
        ann.post("/bots/rocky/versions", 201)


@with_settings(signups_per_hour=1)
def test_sign_ups_are_limited_by_address_and_an_ipv6_network_is_one(visitor, admin):
    sign_up_from(visitor, "192.0.2.1", "a", 201)
    refusal = sign_up_from(visitor, "::ffff:192.0.2.1", "b", 429)
    assert "ARENA_SIGNUPS_PER_HOUR" in refusal.json["detail"]
    assert 3000 < int(refusal.headers["Retry-After"]) <= 3601
    sign_up_from(admin, "192.0.2.1", "b", 201)
    sign_up_from(visitor, "2001:db8::1", "c", 201)
    sign_up_from(visitor, "2001:db8::2", "d", 429)
    sign_up_from(visitor, "2001:db8:0:1::1", "d", 201)


@with_settings(signups_per_hour=2, invite="trash-day")
def test_guesses_at_the_invite_count_as_sign_ups(visitor):
    for status in (403, 403, 429):
        visitor.post("/accounts", status, name="ann", invite="guess")


@with_settings(signups_per_hour=1)
def test_without_a_public_url_proxy_headers_are_not_believed(visitor):
    sign_up_from(visitor, "192.0.2.1", "a", 201, forwarded_for="192.0.2.7")
    sign_up_from(visitor, "192.0.2.1", "b", 429, forwarded_for="192.0.2.8")


@with_settings(signups_per_hour=1, public_url="https://arena.example.com")
def test_with_a_public_url_the_address_is_the_one_that_the_proxy_added(visitor):
    sign_up_from(visitor, "10.0.0.1", "a", 201, forwarded_for="192.0.2.7")
    sign_up_from(visitor, "10.0.0.1", "b", 201, forwarded_for="192.0.2.8")
    sign_up_from(visitor, "10.0.0.1", "c", 429, forwarded_for="192.0.2.9, 192.0.2.7")


@with_settings(writes_per_minute=2)
def test_writes_are_limited_by_account_so_a_new_key_is_no_way_round(ann, bob):
    for _ in range(2):
        ann = ann.with_key(ann.post("/me/key")["key"])
    refusal = ann.send("POST", "/me/key", 429)
    assert "ARENA_WRITES_PER_MINUTE" in refusal.json["detail"]
    assert 1 <= int(refusal.headers["Retry-After"]) <= 61
    ann.get("/me")
    bob.post("/me/key")


@with_settings(bots_per_account=1)
def test_bots_are_limited_by_account_and_retiring_one_makes_room(pair, ann, bot):
    assert "ARENA_BOTS_PER_ACCOUNT" in ann.post("/bots", 409, name="second", url=bot.url)["detail"]
    assert not bot.calls
    ann.delete("/bots/rocky")
    ann.register("second", bot.url)
    ann.post("/bots", 409, name="rocky", url=bot.url)


@with_settings(versions_per_day=2)
def test_every_way_to_a_new_version_counts_towards_the_days_limit(pair, ann, bot):
    ann.post("/bots/rocky/versions", 201)
    refusal = ann.send("POST", "/bots/rocky/versions", 429)
    assert "ARENA_VERSIONS_PER_DAY" in refusal.json["detail"] and refusal.retry_after
    ann.patch("/bots/rocky", 429, url=bot.url)
    ann.post("/bots", 429, name="second", url=bot.url)
    assert ann.patch("/bots/rocky", url=bot.url, keep_version=True)["version"] == 2
    ann.delete("/bots/rocky")
    ann.post("/bots", 429, name="rocky", url=bot.url)


@with_settings(tournaments_per_account=1)
def test_unfinished_tournaments_are_limited_by_account(pair, ann, bob):
    first = ann.start()
    refusal = ann.send("POST", "/tournaments", 429)
    assert "ARENA_TOURNAMENTS_PER_ACCOUNT" in refusal.json["detail"] and refusal.retry_after
    bob.start()
    ann.post(f"/tournaments/{first['id']}/cancel")
    ann.start()


@with_settings(writes_per_minute=1, bots_per_account=1, versions_per_day=1, tournaments_per_account=1)
def test_the_admin_has_no_rate_limit_or_quota(admin, bot):
    for name in ("one", "two"):
        admin.register(name, bot.url)
        admin.post(f"/bots/{name}/versions", 201)
    assert admin.start()["id"] != admin.start()["id"]


def test_a_gate_admits_so_many_for_each_and_in_all_and_frees_a_place_after_an_error():
    gate = ConcurrencyLimit("jobs", each=1, in_all=2)
    with pytest.raises(KeyError), gate.admit("ann"):
        raise KeyError
    with gate.admit("ann"):
        with pytest.raises(TooMany), gate.admit("ann"):
            pass
        with gate.admit("bob"), pytest.raises(TooMany), gate.admit("cy"):
            pass


def test_one_accounts_slow_checks_do_not_hold_up_anothers(ann, bob, bot):
    ann.register("slow", bot.url, max_games=2)
    let_go, waiting = threading.Event(), []

    def dawdles(call):
        waiting.append(call)
        let_go.wait()
        answers(call)

    bot.behaviour = dawdles
    with ThreadPoolExecutor(24) as pool:
        checks = [pool.submit(ann.with_key(ann.key).post, "/bots/slow/check") for _ in range(24)]
        try:
            wait_until(lambda: len(waiting) == 24)
            assert "checks of bots" in ann.post("/bots/slow/check", 429)["detail"]
            bob.register("bandit", bot.url)
        finally:
            let_go.set()
    assert all(check.result()["checks"] for check in checks)
