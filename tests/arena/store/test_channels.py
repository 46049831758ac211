"""A Redis user who may not use the arena's channels is told so."""

import asyncio
from contextlib import closing

import pytest

from arena.cli.startup import wait_for_store
from arena.core.errors import CannotStart
from arena.core.settings import Settings
from arena.service.context import Arena
from arena.store.pubsub import PubSubLink
from tests.redis_process import RedisProcess

pytestmark = pytest.mark.process


@pytest.fixture(scope="module")
def server():
    with closing(RedisProcess()) as server:
        yield server


def url_of_a_user_with(server, *rules):
    server.client.execute_command("ACL", "SETUSER", "arena", "reset", "on", ">hunter2", "~*", "+@all", *rules)
    return server.url.replace("//", "//arena:hunter2@")


@pytest.mark.parametrize(
    "rules", [["resetchannels"], ["allchannels", "-publish"], ["allchannels", "-subscribe"]]
)
def test_the_arena_does_not_start_and_says_what_to_allow(server, rules):
    store = Arena(Settings(redis_url=url_of_a_user_with(server, *rules))).store
    with pytest.raises(CannotStart, match=r"channels.*ACL SETUSER") as refusal:
        wait_for_store(store)
    assert "hunter2" not in str(refusal.value)


def test_channels_that_are_taken_away_later_are_logged_once_and_work_when_given_back(server, caplog):
    async def until(condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.01)

    async def scenario():
        url = url_of_a_user_with(server, "resetchannels", "&arena:*")
        wait_for_store(Arena(Settings(redis_url=url)).store)
        async with PubSubLink(url, print) as link:
            is_subscribed = link.subscribe("arena:0:bot:1")
            await until(is_subscribed.is_set)
            server.client.acl_log_reset()
            server.client.execute_command("ACL", "SETUSER", "arena", "resetchannels")
            await until(lambda: sum(entry["count"] for entry in server.client.acl_log()) >= 3)
            server.client.execute_command("ACL", "SETUSER", "arena", "&arena:*")
            await until(is_subscribed.is_set)

    asyncio.run(scenario())
    [record] = [record for record in caplog.records if record.name == "arena.store.pubsub"]
    assert "ACL SETUSER" in record.getMessage()
