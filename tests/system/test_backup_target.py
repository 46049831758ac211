"""Which files `arena backup` writes over."""

import gzip
import os

import pytest

from arena.store import Store


@pytest.fixture
def back_up(commands, redis_url):
    Store(redis_url).open()

    def run(file):
        command = commands.run("arena", "backup", file, ARENA_REDIS_URL=redis_url)
        return command.process.wait(60), command.output

    return run


@pytest.mark.parametrize(
    "content", [b"print('my bot')\n", gzip.compress(b'{"format": 1}\n')], ids=["text", "gzip"]
)
def test_a_file_of_another_kind_is_left_alone(back_up, tmp_path, content):
    file = tmp_path / "precious"
    file.write_bytes(content)
    status, output = back_up(file)
    assert (status, file.read_bytes()) == (1, content)
    assert "is not a backup" in output


def test_an_empty_file_an_earlier_backup_and_a_device_are_written(back_up, tmp_path):
    file = tmp_path / "arena.backup"
    file.touch()
    assert [back_up(target)[0] for target in (file, file, os.devnull)] == [0, 0, 0]
    assert gzip.decompress(file.read_bytes()).startswith(b'{"backup":')
