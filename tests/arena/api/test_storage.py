"""Freeing the room that uploaded files take. No code is run: these tests pass the uploads themselves."""

import random
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pytest

from arena.service import uploads
from arena.store import keys
from arena.store.files import FileSet
from arena.store.sandboxes import SandboxReport
from sdk.api_replies.uploads import Runtimes
from tests.arena.api.client import open_arena, with_settings
from tests.redis_process import RedisProcess
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until
from workers.sandbox.file_cache import FileCache


@pytest.fixture
def settings():
    return {"uploads": 1}


def files_of(seed, size=1000):
    return {"bot.py": FIRST, "weights": random.Random(seed).randbytes(size)}


def pretend_a_sandbox(arena):
    arena.store.database.run("heartbeat", "test", 600, 0, "")
    arena.store.sandboxes.announce("test", SandboxReport(Runtimes("3.12", {}, {})))


def upload(user, name, files, built=None):
    pretend_a_sandbox(user.arena)
    id = user.send("POST", f"/bots/{name}/uploads", data=zip_of(files)).json["id"]
    as_bytes = [
        (path, text.encode() if isinstance(text, str) else text) for path, text in (built or {}).items()
    ]
    built = built and FileSet.of((path, BytesIO(content)) for path, content in as_bytes)
    uploads.accept(user.arena, uploads.begin_check(user.arena, id), built)
    return id


def blobs(user):
    return user.arena.store.database.redis.keys("arena:files:[lp]*")


def test_only_the_files_of_versions_that_no_longer_play_can_be_deleted(ann, bob):
    upload(bob, "bandit", files_of(1))
    for seed in (1, 2, 3):
        upload(ann, "rocky", files_of(seed))
        if seed == 2:
            ann.start()
    storage = ann.get("/accounts/ann/storage")
    assert [(each["version"], bool(each["needed"])) for each in storage["versions"]] == [
        (1, False),
        (2, True),
        (3, True),
    ]
    assert "tournament" in ann.delete("/bots/rocky/versions/2/files", 409)["detail"]
    assert "the version that plays" in ann.delete("/bots/rocky/versions/3/files", 409)["detail"]
    ann.delete("/bots/rocky/versions/4/files", 404)
    bob.delete("/bots/rocky/files", 403)
    bob.get("/accounts/ann/storage", 403)

    for path in ("files", "files", "versions/1/files"):
        ann.delete(f"/bots/rocky/{path}", 204)
    after = ann.admin().get("/accounts/ann/storage")
    assert [each["version"] for each in after["versions"]] == [2, 3]
    assert storage["used_bytes"] - after["used_bytes"] == 1000 + 512
    assert "deleted" in ann.get("/bots/rocky/versions/1/files", 404)["detail"]
    bob.send("GET", "/bots/bandit/versions/1/files").close()
    assert f"arena_files_bytes {after['arena_used_bytes']:.1f}" in ann.http.get("/metrics").text


def test_every_build_and_repeated_upload_of_a_version_is_freed_with_it_even_after_a_renaming(ann):
    files = files_of(1)
    for program in (b"first", b"first", b"second", b"first"):
        upload(ann, "rocky", files, built=files | {"program": program})
    upload(ann, "rocky", files_of(2), built=files_of(2))
    assert ann.admin().patch("/bots/rocky", name="tidy")["version"] == 2
    assert ann.names("/bots/tidy/uploads") == ["tidy"] * 5
    ann.delete("/bots/tidy")
    ann.delete("/bots/tidy/files")
    assert (blobs(ann), ann.get("/accounts/ann/storage")["arena_used_bytes"]) == ([], 0)


@with_settings(uploads=1, upload_mb=1)
def test_a_refusal_for_room_says_what_uses_it_and_deleting_that_makes_room(ann):
    for seed in range(10):
        upload(ann, "rocky", files_of(seed, 950_000))
    one_more = {"data": zip_of(files_of(10, 950_000))}
    detail = ann.send("POST", "/bots/rocky/uploads", 409, **one_more).json["detail"]
    assert "the versions of rocky (9.5 MB)" in detail and "panda delete files" in detail
    ann.delete("/bots/rocky/files")
    ann.send("POST", "/bots/rocky/uploads", 202, **one_more)


@pytest.mark.process
def test_deleting_an_account_shrinks_redis_and_its_files_and_empties_the_workers_caches(tmp_path):
    with closing(RedisProcess("--appendonly", "yes", "--appendfsync", "always")) as redis:
        visitor = open_arena(redis.url, uploads=1)
        store, leaver, bob = visitor.arena.store, visitor.sign_up("leaver"), visitor.sign_up("bob")
        upload(bob, "bandit", files_of(1))
        kept = sorted(blobs(bob)), store.files.used_bytes()
        receipts = [upload(leaver, "gone", files) for files in (files_of(1), files_of(2, 4_000_000))]
        receipts.append(leaver.send("POST", "/bots/gone/uploads", data=zip_of(files_of(3))).json["id"])
        cache = FileCache(store.files, tmp_path)
        folders = [cache.folder_of(leaver.get(f"/uploads/{id}")["sha256"], set) for id in receipts[:2]]

        def on_disk():
            try:
                return b"".join(path.read_bytes() for path in Path(redis.folder).rglob("*") if path.is_file())
            except FileNotFoundError:
                return on_disk()

        memory, disk = store.database.memory().used_bytes, len(on_disk())
        leaver.delete("/accounts/leaver")
        while store.recount.is_due():
            store.recount.step()
        assert (sorted(blobs(bob)), store.files.used_bytes()) == kept
        assert not redis.client.exists(keys.PENDING_UPLOADS, *map(keys.upload, receipts))
        cache.drop_deleted()
        assert [folder.exists() for folder in folders] == [True, False]
        store.recount.compact_if_due()
        wait_until(lambda: len(on_disk()) < disk - 4_000_000 and b"leaver" not in on_disk())
        wait_until(lambda: store.database.memory().used_bytes < memory - 3_000_000)
