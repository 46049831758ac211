"""Says when a deadline that is written without seconds ends: "23:59" takes in that whole minute."""

import re
from datetime import timedelta

REST_OF_MINUTE = timedelta(seconds=59.999)

_WITH_SECONDS = re.compile(r"[T ](\d\d?:\d\d?:\d|\d{6})", re.IGNORECASE)


def names_a_minute(moment: str) -> bool:
    """Say whether a date and time in ISO 8601 has no seconds."""
    return not _WITH_SECONDS.search(moment)
