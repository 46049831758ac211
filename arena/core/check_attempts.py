"""Says which upload or hand-in is checked next, and how long the arena keeps trying after its own trouble."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from arena.core import clock
from arena.core.model import CheckedRecord

MAX_MESSAGE_CHARS = 6000
MAX_ATTEMPTS = 12
"""With the pauses between them, the arena's own trouble may last about half an hour."""
MAX_LATE_ATTEMPTS = 72
"""After those it is in `error`, so that its owner's next need not wait. It is then tried once an hour."""

_LONGEST_PAUSE_S = 300
_LATE_PAUSE_S = 3600

_Record = TypeVar("_Record", bound=CheckedRecord)


class CheckError(NamedTuple):
    message: str
    is_final: bool


def next_to_check(unsettled: Iterable[_Record], owner_of: Callable[[_Record], int]) -> Iterator[_Record]:
    """Give each owner's next record, if its attempt is due. `unsettled` has the first to arrive first.

    An owner's are checked one at a time, so that they pass in the order of their arrival and can't crowd
    others out. Those in `error` take turns, while the owner has none that is pending.
    """
    lines: dict[int, list[_Record]] = {}
    for record in unsettled:
        lines.setdefault(owner_of(record), []).append(record)
    for line in lines.values():
        if first := next((record for record in line if record.status == "pending"), None):
            pause_s = min(2**first.attempts, _LONGEST_PAUSE_S)
        else:
            first, pause_s = min(line, key=lambda record: record.attempted_at), _LATE_PAUSE_S
        if clock.now() >= first.attempted_at + pause_s:
            yield first


def giving_up(record: CheckedRecord, what: str) -> CheckError | None:
    """Give the error to record in place of the attempt that has just begun, if there have been too many."""
    is_final = record.attempts > MAX_ATTEMPTS + 1 + MAX_LATE_ATTEMPTS  # One went to noting the error.
    if not is_final and (record.status == "error" or record.attempts <= MAX_ATTEMPTS):
        return None
    next_step = (
        "It has given up. Tell its admin, and send it again."
        if is_final
        else f"Tell its admin. It will try again once an hour, {MAX_LATE_ATTEMPTS} times."
    )
    return CheckError(f"The arena could not check this {what}, by no fault of the bot. {next_step}", is_final)


def shortened(message: str) -> str:
    """Make a bot's message fit to store. A long one loses its middle, since errors come first or last."""
    if len(message) > MAX_MESSAGE_CHARS:
        message = f"{message[: MAX_MESSAGE_CHARS // 2]}\n[...]\n{message[-MAX_MESSAGE_CHARS // 2 :]}"
    return message.encode(errors="replace").decode()
