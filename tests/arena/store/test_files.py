"""Uploaded files in a real Redis: shared, counted, freed and unpacked."""

import io
import os
import random
import subprocess

import pytest

from arena.core.errors import Conflict, NotFound
from arena.store import Store, keys
from arena.store.files import PIECE_BYTES, FileSet, FilesToAdd, FilesToRelease, StorageLimits

WEIGHTS = random.Random(0).randbytes(2 * PIECE_BYTES + 1000)


@pytest.fixture
def store(redis_url):
    return Store(redis_url)


def file_set(files):
    return FileSet.of((path, io.BytesIO(content)) for path, content in files.items())


def release(store, account, files):
    def change(pipe):
        releasing = FilesToRelease(pipe, account, files.sha256)
        pipe.multi()
        releasing.write()

    store.database.transact(change)


@pytest.mark.process
def test_files_are_unpacked_whole_and_sha256sum_gives_their_name(store, tmp_path):
    sent = {"run": b"#!/bin/sh\n", "данные/w.bin": WEIGHTS, "a b/empty": b"", "a.txt": b"1", "Z": WEIGHTS}
    store.files.put(1, files := file_set(sent))
    store.files.unpack(files.sha256, folder := tmp_path / "bot")

    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    assert {name: path.read_bytes() for name, path in found.items()} == sent
    assert os.access(found["run"], os.X_OK)
    recipe = r"find . -type f -printf '%P\0' | LC_ALL=C sort -z | xargs -0 sha256sum -- | sha256sum"
    assert subprocess.check_output(["sh", "-c", recipe], cwd=folder, text=True).split()[0] == files.sha256


def test_a_file_in_many_versions_is_stored_once_until_its_last_use_ends(store):
    versions = [file_set({"bot.py": b"%d" % number, "w.bin": WEIGHTS}) for number in range(5)]
    for files in versions:
        store.files.put(1, files)
    store.files.put(2, versions[0])
    assert len(store.database.redis.keys(keys.piece("*"))) == 3 + 5
    assert len(WEIGHTS) < store.files.used_bytes(2) < store.files.used_bytes(1) < 1.02 * len(WEIGHTS)

    for files in versions:
        release(store, 1, files)
    assert dict(store.files.read(versions[0].sha256)) == {"bot.py": b"0", "w.bin": WEIGHTS}
    with pytest.raises(NotFound):
        list(store.files.read(versions[1].sha256))

    release(store, 2, versions[0])
    assert store.database.redis.keys("*files*") == [keys.STORED_BYTES.encode()]
    assert [store.files.used_bytes(account) for account in (1, 2, None)] == [0, 0, 0]


def test_files_that_pass_a_total_are_not_stored(store):
    limits = StorageLimits(account=600_000, arena=1_200_000)
    first, second = file_set({"w": WEIGHTS}), file_set({"w": WEIGHTS[::-1]})
    store.files.put(1, first, limits)
    store.files.put(1, first, limits)
    with pytest.raises(Conflict, match="An account may store"):
        store.files.put(1, second, limits)
    store.files.put(2, first, limits)
    with pytest.raises(Conflict, match=r"arena's .* are full"):
        store.files.put(3, second, limits)
    assert len(store.database.redis.keys(keys.piece("*"))) == 3


def test_files_that_come_at_the_same_moment_cannot_pass_the_arenas_total_together(store):
    limits = StorageLimits(account=None, arena=600_000)
    first, second = file_set({"w": WEIGHTS}), file_set({"w": WEIGHTS[::-1]})

    def add_while_another_arrives(pipe):
        adding = FilesToAdd(pipe, 1, first, limits)
        store.files.put(2, second, limits)
        pipe.multi()
        adding.write()

    with pytest.raises(Conflict, match=r"arena's .* are full"):
        store.database.transact(add_while_another_arrives)
    assert store.files.used_bytes() == store.files.used_bytes(2) <= limits.arena
