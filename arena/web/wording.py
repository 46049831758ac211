"""Numbers and times as the pages write them."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from arena.core.model import rfc3339

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").removesuffix(".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def milliseconds(ms: int) -> str:
    if ms < 1:
        return "<1\N{NO-BREAK SPACE}ms"
    return f"{ms}\N{NO-BREAK SPACE}ms" if ms < 1000 else f"{number(ms / 1000)}\N{NO-BREAK SPACE}s"


def ago(then: float) -> str:
    passed = int(time.time() - then)
    return next((f"{counted(passed // s, unit)} ago" for unit, s in _UNITS if passed >= s), "just now")


def utc(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"


def spelled(name: str) -> str:
    """One of the API's names, such as `round_robin`."""
    return name.replace("_", " ").capitalize()


FILTERS: dict[str, Callable[..., str]] = {
    write.__name__: write for write in (number, counted, percent, milliseconds, ago, utc, spelled, rfc3339)
}
