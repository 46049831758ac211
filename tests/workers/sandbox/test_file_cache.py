"""A worker's copies of uploaded files."""

import io
import shutil

import pytest

from arena.store import Store
from arena.store.files import FileSet
from workers.sandbox.file_cache import FileCache


@pytest.fixture
def files(redis_url):
    return Store(redis_url).files


def stored(files, text):
    made = FileSet.of([("bot.py", io.BytesIO(text.encode() * 10_000))])
    files.put(1, made)
    return made.sha256


def test_the_files_used_longest_ago_make_room_unless_they_are_in_use(files, tmp_path):
    cache = FileCache(files, tmp_path, most_bytes=45_000)
    playing, old, recent, new = (stored(files, letter) for letter in "abcd")
    for name in (playing, recent, old, recent, new):
        folder = cache.folder_of(name, in_use=lambda: {playing})
    assert {path.name for path in folder.parent.iterdir()} == {playing, recent, new}


def test_a_cache_that_is_deleted_fills_again(files, tmp_path):
    cache, name = FileCache(files, tmp_path / "bots"), stored(files, "a")
    cache.folder_of(name, set)
    shutil.rmtree(tmp_path / "bots")
    assert (cache.folder_of(name, set) / "bot.py").read_text() == "a" * 10_000


def test_a_killed_workers_folder_is_removed_and_a_living_ones_is_not(files, tmp_path):
    name = stored(files, "a")
    living = FileCache(files, tmp_path).folder_of(name, set)
    (tmp_path / "of-a-killed-worker").mkdir()
    ours = FileCache(files, tmp_path).folder_of(name, set)
    assert set(tmp_path.iterdir()) == {living.parent, ours.parent}
