"""The address guard at work. Every URL here leads to the test's own bot; test_network.py has the policy."""

import socket
from select import select

import pytest

from arena.service.house import register_house_bots
from tests.arena.api.client import open_arena, with_settings


@pytest.fixture
def names(monkeypatch):
    """In place of DNS: addresses by name. An IP literal is parsed as the system would, with no lookup."""
    addresses, parse = {}, socket.getaddrinfo

    def getaddrinfo(host, port, *options):
        return parse(addresses.get(host, host), port, *options, flags=socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return addresses


@with_settings(allowed_networks="none")
def test_no_spelling_of_a_private_address_is_called_and_the_refusal_names_the_setting(ann, admin, bot, names):
    names["bot.test"] = "127.0.0.1"
    hosts = ["127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:7f00:1]", "bot.test"]
    for user in (ann, admin):
        for host in [*hosts, "example.com@127.0.0.1"]:
            refusal = user.post("/bots", 422, name="rocky", url=f"http://{host}:{bot.port}/")
            assert "ARENA_ALLOWED_NETWORKS" in refusal["errors"]["url"][0]
    assert not bot.connections


def test_only_http_and_https_are_called(ann, bot):
    for scheme in ("ftp://", "gopher://", "redis://", "//", ""):
        refusal = ann.post("/bots", 422, name="rocky", url=f"{scheme}127.0.0.1:{bot.port}/")
        assert "http:// or https://" in refusal["detail"]
    assert not bot.connections


def test_a_name_that_is_pointed_elsewhere_after_registration_is_refused(ann, bot, names):
    names["bot.test"] = "127.0.0.1"
    ann.register("rocky", f"http://bot.test:{bot.port}/")
    # The same port on another loopback address, which the policy does not list.
    with socket.socket() as elsewhere:
        try:
            elsewhere.bind(("127.0.0.2", bot.port))
        except OSError:
            pytest.skip("This test needs a second loopback address.")
        elsewhere.listen()
        names["bot.test"] = "127.0.0.2"
        [finding] = ann.post("/bots/rocky/check")["checks"]
        assert "ARENA_ALLOWED_NETWORKS" in finding["detail"]
        assert select([elsewhere], [], [], 0) == ([], [], [])


@with_settings(allowed_networks="none")
def test_house_bots_open_their_address_to_no_other_bot(ann, admin, bot):
    register_house_bots(admin.arena, bot.url)
    assert admin.post("/bots/random/check")["ok"]
    bot.calls.clear()
    ann.post("/bots", 422, name="copy", url=admin.get("/bots/random")["url"])
    admin.patch("/bots/random", 422, url=f"{bot.url}/elsewhere")
    assert not bot.calls


@with_settings(allowed_networks="none")
def test_workers_hold_each_call_to_the_policy_of_the_day(redis_url, worker, bot):
    earlier = open_arena(redis_url).admin()
    for name in ("rocky", "bandit"):
        earlier.register(name, bot.url)
    bot.calls.clear()
    earlier.play(rounds=1)
    fault = earlier.get("/bots/rocky/faults")["items"][0]
    assert fault["fault"] == "unreachable" and "ARENA_ALLOWED_NETWORKS" in fault["detail"]
    assert not bot.calls


@with_settings(local_only=1)
def test_an_arena_open_to_private_networks_serves_only_this_machine(visitor):
    own = [{"Host": "127.0.0.1:8000"}, {"Host": "[::1]:8000"}, {"Origin": "http://localhost"}]
    foreign = [
        *({"Host": host} for host in ("tunnel.example.com", "localhost.example.com", "10.0.0.1")),
        *({"Origin": origin} for origin in ("https://example.com", "http://localhost:3000", "null")),
        *({name: "x"} for name in ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")),
    ]
    for headers in own:
        visitor.send("GET", "/bots", 200, headers=headers)
    for headers in foreign:
        refusal = visitor.send("POST", "/accounts", 403, json={"name": "ann"}, headers=headers)
        assert "ARENA_PUBLIC_URL" in refusal.json["detail"]
