"""Reads and writes deadlines, in the time zone of whoever is at the terminal."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from sdk.protocol.deadlines import REST_OF_MINUTE, names_a_minute

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


class MomentType(click.types.StringParamType):
    """A deadline, given on as RFC 3339. By default it is in this machine's zone, at its minute's end."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = str(value).strip()
        if text.lower() == "now":
            return datetime.now(UTC).isoformat()
        try:
            moment = datetime.fromisoformat(re.sub(" UTC$", "Z", text.upper()))
            local = moment.astimezone()
        except (ValueError, OverflowError, OSError):
            self.fail('Write it as in "2030-05-01 17:00", 2030-05-01T17:00+02:00, or now.', param, ctx)
        if len(text) <= len("2030-05-01"):
            self.fail(f'Give the time of day too, as in "{text} 23:59".', param, ctx)
        if moment.tzinfo is None and moment.replace(fold=1).astimezone() != local:
            self.fail("The clocks change at that time. Give its zone too, as in +02:00.", param, ctx)
        return (local + REST_OF_MINUTE if names_a_minute(text) else local).isoformat()


MOMENT = MomentType()


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%a %Y-%m-%d %H:%M:%S %Z}"


def with_local_times(sentence: str) -> str:
    """Rewrite the RFC 3339 times in one of the arena's sentences."""
    return _RFC_3339.sub(lambda found: local_time(datetime.fromisoformat(found[0])), sentence)


def duration(seconds: float) -> str:
    """Write a length of time in its two largest units, as in "2 days 3 hours"."""
    left = max(1, round(seconds))
    words: list[str] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or words:
            words.append(f"{count} {unit}{'s' * (count != 1)}" if count else "")
    return " ".join(filter(None, words[:2]))


def time_left(deadline: datetime, now: datetime) -> str:
    return f"{duration((deadline - now).total_seconds())} left" if deadline - now >= timedelta() else "closed"
