"""The tournaments that earlier releases stored get the figures that today's would."""

import io
from contextlib import closing

import pytest

from arena.store.backup import restore
from tests.arena.api.client import open_arena, variables
from tests.arena.api.test_walkovers_and_deals import intervals_from_replays, intervals_shown, rows_of
from tests.arena_process import WITH_ONE_PROCESS
from tests.crowd import SHORT_GAMES, Crowd
from tests.redis_process import RedisProcess
from tests.released import FIRST_RELEASE, SECOND_RELEASE, code_of
from tests.system.test_backup import cut_to, read_whole

DISABLED = "The account of one of its bots is disabled or deleted."


@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE])
def test_deals_and_walkovers_are_counted_and_a_disabled_account_leaves_the_ratings(
    release, commands, redis_url, tmp_path_factory
):
    with closing(RedisProcess()) as server, Crowd() as crowd:
        settings = variables(server.url) | {"PYTHONPATH": str(code_of(release, tmp_path_factory))}
        old = commands.run(*WITH_ONE_PROCESS, "api", "--port", 0, **settings).admin()
        for name in ("rocky", "bandit", "gone"):
            old.register(name, crowd.url(name))
        cheat = old.sign_up("mallory")
        cheat.register("thrower", crowd.url("thrower"))
        thrown = old.start(bots=["rocky", "thrower"], rounds=1)
        rated = old.start(bots=["rocky", "bandit"], rounds=1)
        duplicate = old.start(bots=["rocky", "bandit"], rounds=6, duplicate=True, rules=SHORT_GAMES)
        deserted = old.start(bots=["rocky", "gone"], rounds=2)
        old.call("DELETE", "/bots/gone")
        worker = commands.run("python", "-m", "workers", **settings)
        for id in (thrown, rated, duplicate, deserted):
            old.finish(id)
        worker.stop()
        cheat.call("DELETE", "/bots/thrower")  # The releases left a retired bot enabled.
        old.call("PATCH", "/accounts/mallory", {"disabled": True})
        backup = commands.run("python", "-m", "arena", "backup", commands.folder / "backup", **settings)
        assert backup.process.wait(60) == 0
        before = read_whole(old)
        for item in (item for reply in before.values() for item in reply.get("items", ())):
            if item.get("tournament") == thrown:
                item |= {"rated": False, "unrated_reason": DISABLED}

        live, restored = open_arena(server.url).admin(), open_arena(redis_url).admin()
        live.arena.store.open()
        restore(restored.arena.store.database, io.BytesIO((commands.folder / "backup").read_bytes()), True)
        for new in (live, restored):
            assert intervals_shown(new, duplicate) == intervals_from_replays(new, duplicate)
            assert new.arena.store.tournaments.deals(duplicate)
            assert [
                [new.get(f"/tournaments/{id}")[name] for name in ("games_rated", "games_unplayed", "rated")]
                for id in (rated, duplicate, deserted)
            ] == [[2, 0, True], [0, 0, False], [0, 4, False]]
            assert {row["rating"] for row in rows_of(new, deserted).values()} == {1500}
            if release == SECOND_RELEASE:  # test_migrations.py does this for the first.
                after = read_whole(new)
                changed = {path for path in before if cut_to(before[path], after[path]) != before[path]}
                mended = {"/tournaments", *(f"/tournaments/{id}/standings" for id in (duplicate, deserted))}
                assert changed <= mended

            store = new.arena.store
            while store.recount.is_due():
                store.recount.step()
            store.ratings.refit(2)
            assert [row["games"] for row in new.get("/leaderboard")["items"]] == [2, 2]
