import json

import pytest

from sdk.protocol.replies import MAX_MEMORY_BYTES, MAX_REPLY_BYTES, BadReply, Choice, read_reply


def with_memory(memory):
    return b'{"action": "roll", "memory": %b}' % memory


def nested(depth):
    return b"[" * depth + b"]" * depth


@pytest.mark.parametrize(
    "body",
    [
        b'{"action": "roll"}',
        b'{"action": {"id": "roll", "type": "roll"}}',
        b'\xef\xbb\xbf {"action": "roll"}\r\n',
        b'{"action": "roll", "mood": [1]}',
        b'{"action": "roll", "note": 7, "notify": "yes"}',
        b'{"action": "roll"}'.ljust(MAX_REPLY_BYTES),
    ],
    ids=range(6),
)
def test_only_the_action_is_needed(body):
    assert read_reply(body) == Choice("roll", None, None, False)


@pytest.mark.parametrize(
    "memory",
    [
        b"null",
        b"1.10",
        b"18446744073709551617",
        '{"é":"🦝"}'.encode(),
        nested(64),
        b"[" + b",".join([nested(63)] * 3) + b"]",
        json.dumps('\\"' + "[{" * 100 + "\\").encode(),
        b'"%b"' % (b"a" * (MAX_MEMORY_BYTES - 2)),
    ],
    ids=range(8),
)
def test_memory_is_kept_as_it_was_written(memory):
    assert bytes(read_reply(with_memory(memory)).memory) == memory


def test_spaces_do_not_count_towards_the_size_of_memory():
    assert bytes(read_reply(with_memory(b"[1,%b2]" % (b" " * MAX_MEMORY_BYTES))).memory) == b"[1,2]"


BAD = {
    "empty": (b"", "JSON object"),
    "a bare id": (b'"roll"', "JSON object"),
    "no action": (b"{}", "action"),
    "a null action": (b'{"action": null}', "action"),
    "an object with no id": (b'{"action": {"type": "roll"}}', "id"),
    "two objects": (b'{"action": "roll"}{}', "JSON object"),
    "too long": (b'{"action": "roll"}'.ljust(MAX_REPLY_BYTES + 1), "64 KiB"),
    "UTF-16": ('{"action": "roll"}'.encode("utf-16"), "UTF-8"),
    "bad UTF-8 in memory": (with_memory(b'"\xff"'), "UTF-8"),
    "bad UTF-8 in an unknown key": (b'{"action": "roll", "x": "\xff"}', "UTF-8"),
    "a number out of range": (with_memory(b"1e999"), "out of range"),
    "NaN": (with_memory(b"NaN"), "JSON object"),
    "a lone surrogate in memory": (with_memory(rb'["\udc00"]'), "surrogate"),
    "a lone surrogate in a note": (rb'{"action": "roll", "note": "\ud800 and more"}', "surrogate"),
    "a note cut in mid-emoji": (rb'{"action": "roll", "note": "cut \ud83e"}', "surrogate"),
    "large memory": (with_memory(b'"%b"' % (b"a" * (MAX_MEMORY_BYTES - 1))), "16 KiB"),
    "deep memory": (with_memory(nested(65)), "64 levels"),
    "depth behind a repeated key": (with_memory(b'{"a":%b,"a":1}' % nested(64)), "64 levels"),
    "depth after an escape": (with_memory(rb'["\\",%b]' % nested(64)), "64 levels"),
    "10,000 deep": (with_memory(nested(10_000)), "nested"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_reply_is_refused_with_its_reason(name):
    body, reason = BAD[name]
    with pytest.raises(BadReply, match=reason):
        read_reply(body)
