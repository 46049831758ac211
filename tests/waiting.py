"""Waiting on a condition."""

import time


def wait_until(condition, seconds=60, every=None):
    """Gives the condition's first true value. Unless `every` says how often, it asks less often over time."""
    started = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - started
        assert waited_s < seconds, f"Still false after {seconds} s: {condition}"
        time.sleep(every or min(0.03 + waited_s / 10, 0.25))
    return value
