"""Breaking a local bot's endless loop."""

import signal
import sys
import threading


class OutOfTime(BaseException):
    """Not an Exception, which the bot might catch."""


class Alarm:
    """Works inside `with`, in the main thread, and not on Windows. Elsewhere a late reply is waited for."""

    def __init__(self) -> None:
        self._is_on = False

    def __enter__(self) -> None:
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            self._outer_timer = signal.setitimer(signal.ITIMER_REAL, 0)
            self._outer_handler = signal.signal(signal.SIGALRM, _ring)
            self._is_on = True

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32" and self._is_on:
            signal.signal(signal.SIGALRM, self._outer_handler)
            signal.setitimer(signal.ITIMER_REAL, *self._outer_timer)
            self._is_on = False

    def set(self, seconds: float) -> None:
        """OutOfTime is raised in whatever is running by then. 0 clears it."""
        if sys.platform != "win32" and self._is_on:
            signal.setitimer(signal.ITIMER_REAL, seconds)


def _ring(*_: object) -> None:
    if sys.gettrace() is None:  # Otherwise the bot's author may be in a debugger.
        raise OutOfTime
