"""What the client does when the answer is not the one that it hoped for."""

import socket
from types import SimpleNamespace

import pytest

from sdk import ArenaClient, ArenaError
from sdk.client import connection
from tests.sdk.client.gateway import Gateway, hangs_up, is_silent, says

THAWED = says(200, {"frozen": False, "reason": None, "at": None, "a_newer_field": 1})
KEY = says(201, {"name": "ann", "key": "anns-key"})


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


def failure(call, *args):
    with pytest.raises(ArenaError) as raised:
        call(*args)
    return raised.value


def too_many(wait_s):
    return says(429, {"detail": "Slow down."}, {"Retry-After": wait_s})


def test_a_read_is_retried_with_longer_and_longer_pauses(pauses):
    with Gateway(hangs_up, says(502), says(503), THAWED) as gateway:
        assert ArenaClient(gateway.url).freeze_status().frozen is False
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


@pytest.mark.parametrize("retries", [0, 2])
def test_the_last_failure_is_raised_when_the_retries_are_used_up(retries):
    with Gateway(*[says(503, {"detail": "Redis is away."})] * 9) as gateway:
        error = failure(ArenaClient(gateway.url, retries=retries).freeze_status)
    assert (str(error), error.status, error.is_temporary) == ("Redis is away.", 503, True)
    assert len(gateway.requests) == 1 + retries


@pytest.mark.parametrize("status", [404, 422, 500])
def test_a_refusal_is_not_retried(status):
    with Gateway(says(status, {"detail": "No."}), THAWED) as gateway:
        error = failure(ArenaClient(gateway.url).freeze_status)
    assert (error.status, error.is_temporary) == (status, False)


@pytest.mark.parametrize("step", [hangs_up, says(502), says(503), says(504)])
def test_a_write_that_may_have_been_done_is_not_sent_again(step):
    with Gateway(step, KEY) as gateway:
        assert "may have acted" in failure(ArenaClient(gateway.url).sign_up, "ann").detail
    assert len(gateway.requests) == 1


def test_a_write_that_met_a_rate_limit_is_sent_again_when_the_arena_says(pauses):
    with Gateway(too_many(7), KEY) as gateway:
        assert ArenaClient(gateway.url).sign_up("ann").key == "anns-key"
    assert pauses == [7]


def test_a_wait_of_over_a_minute_is_left_to_the_caller():
    with Gateway(too_many(3600), KEY) as gateway:
        assert failure(ArenaClient(gateway.url).sign_up, "ann").retry_after_s == 3600


def test_a_write_that_was_never_sent_is_retried_and_then_says_how_to_start_an_arena(pauses):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        error = failure(ArenaClient(f"127.0.0.1:{not_listening.getsockname()[1]}").sign_up, "ann")
    assert error.status is None
    assert "arena up" in error.detail
    assert len(pauses) == 3


def test_silence_ends_at_the_timeout():
    with Gateway(is_silent) as gateway:
        assert "silent for 0.05 s" in failure(ArenaClient(gateway.url, timeout_s=0.05, retries=0).me).detail


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (says(200, b"<html>"), "Is that the arena's address?"),
        (says(200, {"frozen": "perhaps"}), "Is that the arena's address?"),
        (says(200, b'{"more":' + b"[" * 100_000), "Is that the arena's address?"),
        (says(404, b"\xff<html>"), "answered 404. Is that the arena's address?"),
        (says(502, b"<html>"), "may be restarting"),
        (says(200, b"{", {"Content-Length": 99}), "cut short"),
        (says(200, b" " * (2**20 + 1)), "over 1 MiB"),
        (says(308, headers={"Location": "/moved/api/v1/freeze"}), "redirects to: /moved"),
    ],
)
def test_what_is_no_arenas_answer_is_explained(step, message, monkeypatch):
    monkeypatch.setattr(connection, "MAX_BODY_BYTES", 2**20)
    with Gateway(step) as gateway:
        assert message in failure(ArenaClient(gateway.url, retries=0).freeze_status).detail
    assert len(gateway.requests) == 1


def test_https_to_a_plain_server_suggests_http():
    with Gateway() as gateway:
        client = ArenaClient(gateway.url.replace("http", "https"), timeout_s=10, retries=0)
        assert "does it speak http://" in failure(client.me).detail


def test_a_stream_that_stops_within_a_line_is_an_error():
    with Gateway(says(200, b'{"format": 1,')) as gateway:
        assert "cut short" in failure(list, ArenaClient(gateway.url).replays("a")).detail


def test_the_key_does_not_follow_a_link_to_another_server():
    with Gateway() as other:
        pages = [{"items": [], "next": f"{other.url}/api/v1/bots?cursor=7"}, {"items": [], "next": None}]
        with Gateway(*(says(200, page) for page in pages)) as gateway:
            assert list(ArenaClient(gateway.url, "a-key").bots()) == []
    assert other.requests == []
    assert gateway.requests[1].path == "/api/v1/bots?cursor=7"
    assert gateway.requests[1].headers["Authorization"] == "Bearer a-key"


def test_an_arena_on_this_machine_is_not_called_through_a_proxy(monkeypatch):
    with Gateway(says(403)) as proxy, Gateway(THAWED) as gateway:
        for name, value in {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        assert ArenaClient(gateway.url).freeze_status().frozen is False
