"""Copies of the house bots: their weights, their choices, and who is told."""

import asyncio
import base64
import bz2
import gzip
import io
import json
import lzma
import math
import pickle
import zlib

import numpy as np
import pytest

from arena.contest.core.stages import NEW_STAGE_LIMITS
from sdk.bots import HOUSE_BOTS, value
from sdk.bots.judging.network import trained_network
from tests.arena.contest.arena_in_threads import ArenaInThreads
from tests.arena.contest.class_bots import NEARLY_STRONG, ORIGINAL, STARTER, STRONG, player_of, variation
from tests.arena.contest.course import Course, in_days
from workers.jobs import hand_in_job
from workers.jobs.house_weights import find_house_weights

LAYERS = trained_network().weights
SEARCH = json.loads(value.WEIGHTS_FILE.read_text())


def npz(layers):
    np.savez_compressed(file := io.BytesIO(), *layers)
    return file.getvalue()


def raw(layers):
    return b"".join(layer.tobytes() for layer in layers)


def text(layers):
    return repr([layer.astype(float).round(3).tolist() for layer in layers]).encode()


FORMS = {
    "npz": npz,
    "transposed halves": lambda layers: npz([layer.T.astype("f2").copy() for layer in reversed(layers)]),
    "scaled doubles": lambda layers: b"odd" + raw([3 * layer.astype(">f8") for layer in layers]),
    "bytes": lambda layers: raw([(layer / abs(layer).max() * 127).round().astype("i1") for layer in layers]),
    "pickled lists": lambda layers: pickle.dumps([layer.tolist() for layer in layers]),
    "rounded text": text,
    "gzip": lambda layers: gzip.compress(text(layers), 1),
    "bz2": lambda layers: bz2.compress(raw(layers)),
    "xz": lambda layers: lzma.compress(raw(layers), preset=0),
    "npz in source": lambda layers: b'W = """\n%b"""' % base64.encodebytes(npz(layers)),
    "zlib in source": lambda layers: b"W = %r" % base64.b64encode(zlib.compress(raw(layers))),
}


@pytest.mark.parametrize("form", FORMS)
def test_champions_weights_are_found_in_any_form_and_a_students_own_are_not(form, tmp_path):
    chance = np.random.default_rng(1)
    own = [chance.permutation(layer.ravel()).reshape(layer.shape) for layer in LAYERS]
    (tmp_path / "own").write_bytes(FORMS[form](own))
    assert find_house_weights(tmp_path) is None
    (tmp_path / "notes.txt").write_bytes(FORMS[form](LAYERS))
    assert find_house_weights(tmp_path) == ("champion", "notes.txt")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(SEARCH, indent=2, sort_keys=True).encode(),
        pickle.dumps(SEARCH),
        npz([np.array(each, "f4") for network in SEARCH for each in network.values()]),
    ],
    ids=["json", "pickle", "npz"],
)
def test_searchs_weights_are_found(content, tmp_path):
    (tmp_path / "data").write_bytes(content)
    assert find_house_weights(tmp_path) == ("search", "data")


def test_empty_plain_and_damaged_files_have_no_weights(tmp_path):
    damaged = npz([np.arange(9000)]).replace(b"\x01", b"\x02"), gzip.compress(bytes(9000))[:-9]
    for number, content in enumerate([b"", bytes(9000), b"\xff\x00" * 9000, b"A" * 9001, *damaged]):
        (tmp_path / str(number)).write_bytes(content)
    assert find_house_weights(tmp_path) is None


def check_of(bot):
    return asyncio.run(hand_in_job.play_check(player_of(bot), NEW_STAGE_LIMITS))


@pytest.mark.parametrize("name", HOUSE_BOTS)
def test_the_shortest_check_names_a_house_bot(name, monkeypatch):
    monkeypatch.setattr(hand_in_job, "ENOUGH_S", 0)
    check = check_of(HOUSE_BOTS[name])
    assert (check.games, check.plays_like) == (2, name)


@pytest.mark.parametrize(
    ("bot", "named"),
    [
        pytest.param(NEARLY_STRONG, "cautious", id="noisy"),
        *(pytest.param(bot, None, id="honest") for bot in (STARTER, ORIGINAL, variation(4))),
    ],
)
def test_a_whole_check_names_the_house_bot_that_a_bot_nearly_always_chooses_as(bot, named, monkeypatch):
    monkeypatch.setattr(hand_in_job, "ENOUGH_S", math.inf)
    check = check_of(bot)
    assert (check.games, check.plays_like) == (6, named)


@pytest.fixture
def course(tmp_path):
    with ArenaInThreads() as arena:
        yield Course(tmp_path, arena)


def test_an_entry_that_chooses_as_a_house_bot_is_named_to_staff_alone(course, short_games, tmp_path):
    assert course.staff("stage", "final", "--deadline", in_days(1), "--json")["hides_house_bots"]
    assert "cautious" not in str(course.hand_in("s003", STRONG))
    course.hand_in("s004", STARTER)
    course.staff("stage", "final", "--deadline", "now")
    export = course.file("Student number,Bots\ns003,\ns004,\n", ".csv")
    for command in (
        ("play", "final", "--dry-run"),
        ("play", "final", "--games", 2),
        ("grades", "final"),
        ("grades", "final", "--into", export, "--column", "Bots", "--out", tmp_path / "filled.csv"),
    ):
        [line] = [line for line in course.staff(*command).splitlines() if "chooses as" in line]
        assert "cautious" in line and course.team("s003") in line
    course.staff("publish", "final")
    for user in (course.user("s003"), course.visitor):
        assert [row["plays_like"] for row in user.get("/contest/stages/final/table")["rows"]] == [None, None]
