"""Reads a bot's reply, which may be anything at all."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw, Struct

MAX_REPLY_BYTES = 64 * 1024
MAX_MEMORY_BYTES = 16 * 1024
MAX_MEMORY_DEPTH = 64
MAX_NOTE_CHARS = 200

SEND_HISTORY = "send_history"
"""In place of an action, this asks for the same request again, with the seat's whole history."""

_SHORT_REPLY_BYTES = 64
_HALF_AN_EMOJI = re.compile(rb'\\ud[89ab][0-9a-f]{2}"', re.IGNORECASE)
_ALL_BUT_BRACKETS = re.compile(rb'(?:[^][{}"]+|"(?:[^"\\]+|\\.)*+")++')


class BadReply(ValueError):
    """Says what is wrong with a reply, to the bot's author."""


class _ActionObject(Struct):
    id: str


class _Body(Struct):
    action: str | _ActionObject
    memory: Raw = Raw()
    note: Any = None
    notify: Any = None


class Choice(Struct, frozen=True):
    action: str
    memory: Raw | None
    """The new memory, or None if the reply left it out."""
    note: str | None
    notify: bool


_decode = msgspec.json.Decoder(_Body).decode


def read_reply(body: bytes) -> Choice:
    return _read_short(body) if len(body) <= _SHORT_REPLY_BYTES else _read(body)


def asks_for_history(body: bytes) -> bool:
    try:
        return read_reply(body).action == SEND_HISTORY
    except BadReply:
        return False


@lru_cache(maxsize=512)
def _read_short(body: bytes) -> Choice:
    """Most replies are only an action, and so recur."""
    return _read(body)


def _read(body: bytes) -> Choice:
    if len(body) > MAX_REPLY_BYTES:
        raise BadReply(f"The reply is over {MAX_REPLY_BYTES // 1024} KiB.")
    try:
        # As text first: msgspec lets bad UTF-8 through in what it skips, and refuses a byte order mark.
        reply = _decode(body.decode().removeprefix("\ufeff"))
        memory = _checked_memory(reply.memory) if reply.memory else None
    except UnicodeError:
        raise BadReply("The reply is not UTF-8.") from None
    except RecursionError:
        raise BadReply("The reply's JSON is nested too deeply.") from None
    except msgspec.DecodeError as error:
        if _HALF_AN_EMOJI.search(body):  # At a string's end, msgspec says only that the input is truncated.
            raise BadReply(
                "The reply has a lone surrogate. Was a text cut in the middle of an emoji?"
            ) from None
        raise BadReply(f'The reply must be a JSON object like {{"action": "roll"}}: {error}.') from None
    action = reply.action if isinstance(reply.action, str) else reply.action.id
    note = reply.note[:MAX_NOTE_CHARS] if isinstance(reply.note, str) else None
    return Choice(action, memory, note, reply.notify is True)


def _checked_memory(memory: Raw) -> Raw:
    compact = msgspec.json.format(memory, indent=-1)
    if len(compact) > MAX_MEMORY_BYTES:
        raise BadReply(f"`memory` is {len(compact)} bytes; the limit is {MAX_MEMORY_BYTES // 1024} KiB.")
    if _nesting(compact) > MAX_MEMORY_DEPTH:
        raise BadReply(f"`memory` is nested over {MAX_MEMORY_DEPTH} levels deep.")
    msgspec.json.decode(compact)  # Refuses numbers such as 1e999, which would trip the request's readers.
    return Raw(compact)


def _nesting(text: bytes) -> int:
    """Measure the depth of valid JSON from its text. Decoding would drop what a repeated key hides."""
    brackets = _ALL_BUT_BRACKETS.sub(b"", text)
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0)
