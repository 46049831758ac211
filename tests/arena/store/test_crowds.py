"""Many changes at once: what they cost, and that every rule holds however they interleave."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from threading import Barrier

import pytest
from msgspec.structs import replace

from arena.core.errors import Refusal
from arena.core.model import ADMIN, AtUrl, StoredUpload, TournamentOptions
from arena.core.settings import Settings
from arena.service import tournaments
from arena.service.context import Arena
from arena.store import Store, keys
from arena.store.bots import Quota
from arena.store.files import FileSet, StorageLimits
from arena.store.uploads import UploadQuota

CROWD = 24
FIELDS = {"hosting": AtUrl("http://bot.invalid")}
QUOTA = Quota(bots=5, versions_a_day=8)


@pytest.fixture
def arena(redis_url):
    return Arena(Settings(redis_url=redis_url, tournaments_per_account=3))


@pytest.fixture
def store(arena):
    return arena.store


def at_once(works):
    """Give what each returns, leaving out those that are refused."""
    works = list(works)
    together = Barrier(len(works))

    def run(work):
        together.wait()
        with suppress(Refusal):
            return work()

    with ThreadPoolExecutor(len(works)) as threads:
        return list(filter(None, threads.map(run, works)))


def calls(store, *commands):
    stats = store.database.redis.info("commandstats")
    return sum(stats.get(f"cmdstat_{command}", {"calls": 0})["calls"] for command in commands)


def test_each_of_a_crowd_takes_one_transaction(arena, store):
    def in_one_each(works):
        before = calls(store, "exec")
        made = at_once(works)
        assert len(made) == CROWD >= calls(store, "exec") - before
        return made

    users = in_one_each(partial(store.accounts.create, f"user{n}", f"key{n}") for n in range(CROWD))
    assert sorted(users, key=lambda user: user.id) == store.accounts.all()
    bots = in_one_each(partial(store.bots.create, user, user.name, FIELDS, QUOTA) for user in users)
    assert list(store.bots.directory().bots.values()) == sorted(bots, key=lambda bot: bot.id)
    in_one_each(partial(store.bots.update, bot.id, {}, new_version=True, quota=QUOTA) for bot in bots)

    first = tournaments.start(arena, ADMIN, TournamentOptions())
    drafts = [replace(first, id=f"t{user.id}", owner_id=user.id) for user in users]
    in_one_each(partial(store.tournaments.create, draft, 3) for draft in drafts)
    places = [place for place, _ in store.tournaments.newest(False, None, None, None)]
    assert len(set(places)) == CROWD + 1

    files, quota = (
        FileSet.of([("bot.py", BytesIO(b"pass"))]),
        UploadQuota(StorageLimits(None, 10**9), QUOTA),
    )
    common = {"arrived_at": 0, "sha256": files.sha256, "size": 4, "files": 1, "bot": "."}
    sent = [StoredUpload(id=u.name, owner_id=u.id, owner=u.name, name=f"up{u.id}", **common) for u in users]
    in_one_each(partial(store.uploads.add, upload, files, quota) for upload in sent)
    in_one_each(partial(store.uploads.accept, upload.id, None, quota) for upload in sent)
    assert len(store.bots.directory().bots) == 2 * CROWD

    in_one_each(partial(store.moderation.change_account, user.id, disabled=True) for user in users)


def test_a_name_goes_to_only_one_of_those_who_ask(store):
    spellings = ["rocky", "Rocky", "ROCKY"] * (CROWD // 3)
    [winner] = at_once(partial(store.accounts.create, name, f"key{n}") for n, name in enumerate(spellings))
    assert store.accounts.all() == [winner] == [store.accounts.with_key(winner.key_hash)]
    users = [store.accounts.create(f"user{n}", f"other{n}") for n in range(CROWD)]
    [bot] = at_once(
        partial(store.bots.create, *pair, FIELDS, QUOTA) for pair in zip(users, spellings, strict=True)
    )
    assert list(store.bots.directory().bots.values()) == [bot]


def test_quotas_are_exact(arena, store):
    user = store.accounts.create("ann", "key")
    bots = at_once(partial(store.bots.create, user, f"bot{n}", FIELDS, QUOTA) for n in range(CROWD))
    assert len(bots) == len(store.bots.directory().bots) == QUOTA.bots
    at_once(partial(store.bots.update, bot.id, {}, new_version=True, quota=QUOTA) for bot in bots * 4)
    assert sum(bot.version for bot in store.bots.directory().bots.values()) == QUOTA.versions_a_day
    assert len(at_once([partial(tournaments.start, arena, user, TournamentOptions())] * CROWD)) == 3


def test_a_request_that_is_sent_many_times_makes_one_tournament(arena, store):
    for name in ("rocky", "bandit"):
        store.bots.create(ADMIN, name, FIELDS, None)
    start = partial(tournaments.start, arena, ADMIN, TournamentOptions(), idempotency_key="once")
    assert len({tournament.id for tournament in at_once([start] * CROWD)}) == 1


def test_no_change_to_a_bot_is_lost(store):
    bot = store.bots.create(ADMIN, "rocky", FIELDS, None)
    at_once([partial(store.bots.update, bot.id, {}, new_version=True)] * CROWD)
    assert [made.version for made in store.bots.versions(bot.id)] == list(range(1, CROWD + 2))


def test_a_disabled_accounts_bots_are_disabled_whatever_it_was_doing(store):
    for turn in range(15):
        user = store.accounts.create(f"user{turn}", f"key{turn}")
        old = [store.bots.create(user, f"old{turn}-{n}", FIELDS, None) for n in range(3)]
        at_once(
            [
                *(partial(store.bots.create, user, f"new{turn}-{n}", FIELDS, None) for n in range(3)),
                *(partial(store.bots.update, bot.id, {}, new_version=True) for bot in old),
                partial(store.moderation.change_account, user.id, disabled=True),
            ]
        )
    found = Counter((bot.status, bot.version) for bot in store.bots.directory().bots.values())
    assert found == {("disabled", 1): 45, ("disabled", 2): 45}


def test_a_process_reads_only_what_has_changed(arena, store, redis_url):
    bots = [store.bots.create(ADMIN, f"bot{n}", FIELDS, None) for n in range(20)]
    ids = [tournaments.start(arena, ADMIN, TournamentOptions()).id for _ in range(20)]
    for bot in bots[10:]:
        store.health.mark(bot.id, is_up=False)
    other = Store(redis_url)
    other.queue.read()

    store.bots.update(bots[0].id, {"max_games": 9})
    store.health.mark(bots[1].id, is_up=False)
    store.health.mark(bots[10].id, is_up=True)
    store.tournaments.withdraw(ids[0], bots[0].id)
    store.tournaments.cancel(ids[1])
    store.tournaments.close(ids[1])
    whole, fields = calls(store, "hvals", "hgetall"), calls(store, "hget")
    snapshot = other.queue.read()
    assert calls(store, "hvals", "hgetall") - whole == 1  # The games in play.
    assert calls(store, "hget") - fields < 15
    assert summary(snapshot) == summary(Store(redis_url).queue.read())


def test_a_process_that_has_missed_changes_reads_everything(arena, store, redis_url):
    bots = [store.bots.create(ADMIN, name, FIELDS, None) for name in ("rocky", "bandit")]
    id = tournaments.start(arena, ADMIN, TournamentOptions()).id
    store.queue.read()
    store.tournaments.cancel(id)
    store.tournaments.close(id)
    for bot in bots:
        store.health.mark(bot.id, is_up=False)
    for stream in (keys.BOT_CHANGES, keys.QUEUE_CHANGES):
        store.database.redis.xtrim(stream, 1, approximate=False)
    assert summary(store.queue.read()) == summary(Store(redis_url).queue.read())


def summary(snapshot):
    progress = {active.tournament.id: (active.left, active.withdrawn) for active in snapshot.tournaments}
    return progress, list(snapshot.bots.items()), snapshot.streaks, snapshot.down_bits
