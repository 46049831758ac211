"""Template filters that write numbers, times and names."""

import time
from collections.abc import Callable, Collection
from datetime import datetime

from arena.core.model import rfc3339
from sdk.protocol.wire import fault_label

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_SHORT_NAME_CHARS = 14


def number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").removesuffix(".")


def counted(count: int, noun: str) -> str:
    """Write "1 game" or "2 games"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Write a share in whole percent. Only none is 0%, and only all is 100%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def precise_percent(share: float) -> str:
    """Write a share to a tenth of a percent, which is needed to tell close ranks apart."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def milliseconds(ms: int) -> str:
    if ms < 1:
        return "<1\N{NO-BREAK SPACE}ms"
    return f"{ms}\N{NO-BREAK SPACE}ms" if ms < 1000 else f"{number(ms / 1000)}\N{NO-BREAK SPACE}s"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def ago(then: datetime) -> str:
    passed = int(time.time() - then.timestamp())
    return next((f"{counted(passed // s, unit)} ago" for unit, s in _UNITS if passed >= s), "just now")


def utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def spelled(name: str) -> str:
    """Turn one of the API's names into words: `round_robin` becomes "Round robin"."""
    return fault_label(name).replace("_", " ").capitalize()


def short_name(name: str, among: Collection[str]) -> str:
    """Cut a long name to its start or its end, whichever no other has. Failing that, keep it whole."""
    if len(name) <= _SHORT_NAME_CHARS + 2:
        return name
    start, end = name[:_SHORT_NAME_CHARS].rstrip("_-."), name[-_SHORT_NAME_CHARS:].lstrip("_-.")
    others = [other for other in among if other != name]
    if not any(other.startswith(start) for other in others):
        return f"{start}…"
    return name if any(other.endswith(end) for other in others) else f"…{end}"


FILTERS: dict[str, Callable[..., str]] = {
    write.__name__: write
    for write in (
        number,
        counted,
        percent,
        precise_percent,
        milliseconds,
        megabytes,
        ago,
        utc,
        spelled,
        short_name,
        rfc3339,
    )
}
