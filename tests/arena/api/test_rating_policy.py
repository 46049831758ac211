"""An arena that others can reach rates only the games that its members can't choose."""

import io

import pytest

from arena.core.rating_policy import RatingPolicy, others_can_reach
from arena.core.settings import Settings
from arena.service import rating_policy
from arena.service.context import Arena
from arena.store.backup import back_up, restore
from tests.arena.api.client import variables, with_settings
from tests.waiting import wait_until

PUBLIC_URL = "https://arena.example"
GUARDED, OPEN = RatingPolicy("admin", ladder=True), RatingPolicy("anyone", ladder=False)


@pytest.fixture
def process(redis_url):
    return lambda **settings: Arena(Settings.from_environment(variables(redis_url, **settings)))


def test_others_reach_what_listens_beyond_loopback_or_has_a_public_url():
    assert not any(others_can_reach(host, Settings()) for host in ("127.0.0.1", "127.0.0.2", "::1"))
    assert all(others_can_reach(host, Settings()) for host in ("0.0.0.0", "::", "192.168.1.7"))
    assert others_can_reach("127.0.0.1", Settings(public_url=PUBLIC_URL))


@pytest.mark.parametrize(
    ("api", "worker", "policy"),
    [
        ({}, {}, OPEN),
        ({"ladder": 1}, {}, OPEN),
        ({}, {"ladder": 1}, RatingPolicy("anyone", ladder=True)),
        ({"public_url": PUBLIC_URL}, {}, GUARDED),
        ({"public_url": PUBLIC_URL, "rated": "anyone"}, {}, RatingPolicy("anyone", ladder=True)),
        ({"public_url": PUBLIC_URL, "ladder": 0}, {}, RatingPolicy("admin", ladder=False)),
        ({"public_url": PUBLIC_URL}, {"rated": "anyone", "ladder": 0}, OPEN),
    ],
)
def test_a_worker_follows_the_api_unless_it_has_a_setting_of_its_own(process, api, worker, policy):
    rating_policy.record(process(**api), "127.0.0.1", 1)
    assert rating_policy.in_force(process(**worker)) == policy


def test_a_server_on_loopback_takes_back_only_its_own_record(process):
    arena = process()
    for port in (1, 2):
        rating_policy.record(process(public_url=PUBLIC_URL), "127.0.0.1", port)
    for port, policy in ((3, GUARDED), (2, GUARDED), (1, OPEN)):
        rating_policy.record(arena, "127.0.0.1", port)
        assert rating_policy.in_force(arena) == policy


def test_the_server_that_started_last_decides_and_an_only_server_forgets_the_others(process):
    arena = process()
    rating_policy.record(process(public_url=PUBLIC_URL, rated="anyone"), "127.0.0.1", 1)
    rating_policy.record(process(public_url=PUBLIC_URL), "127.0.0.1", 2)
    assert rating_policy.in_force(arena) == GUARDED
    rating_policy.record(arena, "127.0.0.1", 3, is_only_server=True)
    assert rating_policy.in_force(arena) == OPEN


def test_a_restore_keeps_the_policy_of_the_arena_that_it_goes_into(process):
    arena = process()
    arena.store.open()
    back_up(arena.store.database, at_home := io.BytesIO())
    rating_policy.record(process(public_url=PUBLIC_URL), "127.0.0.1", 1)
    back_up(arena.store.database, in_public := io.BytesIO())
    restore(arena.store.database, io.BytesIO(at_home.getvalue()), may_replace=True)
    assert rating_policy.in_force(arena) == GUARDED
    rating_policy.record(arena, "127.0.0.1", 1)
    restore(arena.store.database, io.BytesIO(in_public.getvalue()), may_replace=True)
    assert rating_policy.in_force(arena) == OPEN


@with_settings(public_url=PUBLIC_URL)
def test_a_member_is_told_that_their_tournaments_are_not_rated_and_why(pair, ann, admin):
    started = ann.start()
    assert not started["rated"] and "throw" in started["unrated_reason"]
    assert admin.start()["rated"]
    assert "tournaments and the ladder's are rated" in ann.http.get("/account").text
    assert "The ladder finds it opponents" in ann.http.get("/start").text


def test_a_running_worker_starts_the_ladder_once_a_public_api_starts(pair, ann, redis_url, commands):
    commands.run("arena-worker", **variables(redis_url, ladder_games=2))
    wait_until(ann.arena.store.workers.alive)
    commands.run("arena", "api", "--port", 0, **variables(redis_url, public_url=PUBLIC_URL))
    assert wait_until(lambda: ann.get("/tournaments", ladder="true")["items"])[0]["rated"]
    assert not ann.start()["rated"]


def test_a_running_server_records_its_policy_again_only_if_redis_has_lost_it(process):
    worker, first = process(), process(public_url=PUBLIC_URL)
    rating_policy.record(first, "127.0.0.1", 1)
    rating_policy.record(process(public_url=PUBLIC_URL, rated="anyone", ladder=0), "127.0.0.1", 2)
    rating_policy.record_if_lost(first, "127.0.0.1", 1)
    assert rating_policy.in_force(worker) == OPEN  # The server that started last still decides.

    worker.store.database.redis.flushall()
    rating_policy.record_if_lost(process(), "127.0.0.1", 3)
    assert worker.store.rating_policies.latest() is None
    rating_policy.record_if_lost(first, "127.0.0.1", 1)
    assert rating_policy.in_force(worker) == GUARDED
