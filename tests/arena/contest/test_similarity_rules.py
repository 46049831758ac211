"""What counts as the same files, and the positions in which bots are asked."""

import asyncio
from hashlib import sha256

import pytest

from arena.contest.core.similarity import (
    NO_ANSWER,
    PROFILE_VERSION,
    BotProfile,
    Choices,
    Subject,
    code_digest,
    disputed_positions,
)
from arena.contest.core.stages import PlayLimits
from sdk.referee.player import Answer
from workers.jobs.similarity_job import choices_of, make_profile

PYTHON = b'"""Mine."""\ndef f():\n    return "a # b"  # Why.\n'
C = b'int f() { return g("a // b"); } // Why.\n'


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (
            {"a.py": PYTHON},
            {"src/B.PY": b"\xef\xbb\xbfdef f( ):\r\n\t'''Yours.'''\r\n\treturn \"a # b\""},
            True,
        ),
        (
            {"a.py": PYTHON},
            {"a.py": PYTHON, "README.md": b"Ours", "__init__.py": b"", "bot.toml": b"run"},
            True,
        ),
        (
            {"a.c": C, "w.bin": b"1 2"},
            {"b.c": b'/* It\'s\nmine */ int f()\n{return g("a // b");}', "x": b"1 2"},
            True,
        ),
        ({"a.py": PYTHON}, {"a.py": PYTHON.replace(b"# b", b"# c")}, False),
        ({"a.py": b'x = """1"""'}, {"a.py": b'x = """2"""'}, False),
        ({"a.py": b"x = 7 // 2"}, {"a.py": b"x = 7 // 3"}, False),
        ({"a.c": C}, {"a.c": C.replace(b"// b", b"// c")}, False),
        ({"a.c": C, "w.bin": b"1 2"}, {"a.c": C, "w.bin": b"12"}, False),
    ],
)
def test_names_comments_and_white_space_make_no_difference_and_all_else_does(one, other, is_same):
    assert (code_digest(one.items()) == code_digest(other.items())) == is_same


def test_bots_with_nothing_but_a_manifest_are_not_the_same():
    assert code_digest([("bot.toml", b"run = 'sh -c ...'")]) is None


def test_copies_do_not_make_a_consensus_and_no_answer_is_no_choice():
    field = [BotProfile(bytes(choices)) for choices in ([0, 0, 0, 0], [0, 0, 1, NO_ANSWER], [0, 1, 2, 0])]
    assert disputed_positions(field) == disputed_positions(field + [field[2]] * 9) == [2, 1]
    half = Choices(BotProfile(bytes([1] * 60 + [NO_ANSWER] * 60)), range(120))
    assert half.agreement(Choices(BotProfile(bytes([1, 1, 0] * 40)), range(120))) == 2 / 3
    assert half.agreement(Choices(BotProfile(bytes([NO_ANSWER] * 20 + [1] * 100)), range(120))) is None


def test_a_bot_is_asked_no_more_once_its_time_is_up():
    class Stuck:
        calls = 0

        async def call(self, request, limit_ms):
            self.calls += 1
            await asyncio.sleep(limit_ms / 1000 + 0.01)
            return Answer(b"", limit_ms + 10)

    choices = asyncio.run(choices_of(stuck := Stuck(), PlayLimits(), budget_s=0.5))
    assert stuck.calls == 1 and set(choices) == {NO_ANSWER} and len(choices) > 1000


def test_kept_profiles_are_of_todays_positions():
    """If this fails, raise PROFILE_VERSION: profiles of different positions must never be compared."""
    choices = make_profile(None, Subject("starter")).choices
    assert (PROFILE_VERSION, sha256(choices).hexdigest()[:12]) == (2, "e82e11c9e4d7")
