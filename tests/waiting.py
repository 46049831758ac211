"""Waiting on a condition."""

import time


def wait_until(condition, seconds=60, every=0.05):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(every)
    return value
