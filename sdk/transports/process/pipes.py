"""Pipes to and from a child process that never block the event loop.

The loop itself watches them where it can. Windows can't wait on an ordinary pipe, so there each has a thread.
"""

import asyncio
import os
import select
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import SimpleQueue

USES_THREADS = sys.platform == "win32"

_CHUNK_BYTES = 64 * 1024
_FLOOD_PAUSE_S = 0.005


class PipeReader:
    """A new pipe, whose data goes to `on_data`. Give `child_end` to the child, and then close it."""

    def __init__(self, on_data: Callable[[bytes], None]) -> None:
        self._end, self.child_end = os.pipe()
        self._on_data = on_data
        self._loop = asyncio.get_running_loop()
        self._has_thread = USES_THREADS
        self.closed = asyncio.Event()
        if self._has_thread:
            self._has_room = threading.Semaphore()
            threading.Thread(target=self._read_in_thread, daemon=True).start()
        else:
            os.set_blocking(self._end, False)
            self._watch()

    def fileno(self) -> int:
        return self._end

    def has_unread(self) -> bool:
        return not (self._has_thread or self.closed.is_set()) and _can_be_read(self._end)

    def read_now(self) -> None:
        """Pass on what is in the pipe, without waiting for the loop to notice it."""
        if self._has_thread or self.closed.is_set():
            return
        try:
            data = os.read(self._end, _CHUNK_BYTES)
        except BlockingIOError:
            return
        if len(data) > _CHUNK_BYTES // 2:  # A child that floods its pipe must not keep the loop busy.
            self._loop.remove_reader(self._end)
            self._loop.call_later(_FLOOD_PAUSE_S, self._watch)
        self._receive(data)

    def close(self) -> None:
        if self.closed.is_set():
            return
        self.closed.set()
        if self._has_thread:
            self._has_room.release()
        else:
            self._loop.remove_reader(self._end)
            os.close(self._end)

    def _watch(self) -> None:
        if not self.closed.is_set():
            self._loop.add_reader(self._end, self.read_now)

    def _receive(self, data: bytes) -> None:
        if data:
            self._on_data(data)
        else:
            self.close()

    def _read_in_thread(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while self._has_room.acquire() and not self.closed.is_set():
                data = b""
                with suppress(OSError):
                    data = os.read(self._end, _CHUNK_BYTES)
                self._loop.call_soon_threadsafe(self._receive_from_thread, data)
        os.close(self._end)

    def _receive_from_thread(self, data: bytes) -> None:
        if not self.closed.is_set():
            self._has_room.release()
            self._receive(data)


class DirectWait:
    """Waits for one of a child's pipes with the loop blocked, which costs far less than a turn of the loop.

    Anything on its other pipes ends the wait and is left to the loop, so output keeps its order.
    """

    def __init__(self, reader: PipeReader, readers: Iterable[PipeReader]) -> None:
        self._reader, self._only_it = reader, []
        self._poll: Callable[[int], object] | None = None
        if sys.platform != "win32" and not USES_THREADS:
            pipes = select.poll()
            for each in readers:
                pipes.register(each, select.POLLIN)
            self._poll, self._only_it = pipes.poll, [(reader.fileno(), select.POLLIN)]

    def read_within(self, seconds: float) -> None:
        if self._poll and seconds > 0 and self._poll(int(seconds * 1000)) == self._only_it:
            self._reader.read_now()


class LoopWriter:
    """A new pipe to a child. Give `child_end` to the child, and then call `child_has_started`."""

    def __init__(self) -> None:
        self.child_end, self._end = os.pipe()
        self._loop = asyncio.get_running_loop()
        self._unsent = b""
        self._is_closed = False
        os.set_blocking(self._end, False)

    def child_has_started(self) -> None:
        """Our copy of its end stays open, for `is_read`. So a write never fails, either."""

    def write(self, data: bytes) -> None:
        if self._unsent:
            self._unsent += data
        elif not self._is_closed:
            self._unsent = self._send(data)
            if self._unsent:
                self._loop.add_writer(self._end, self._send_the_rest)

    def is_read(self) -> bool:
        """Whether the child has taken the first message out of the pipe."""
        return not (self._is_closed or _can_be_read(self.child_end))

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed, self._unsent = True, b""
            self._loop.remove_writer(self._end)
            os.close(self._end)
            os.close(self.child_end)

    def _send(self, data: bytes) -> bytes:
        """Write what fits, and return the rest."""
        try:
            return data[os.write(self._end, data) :]
        except BlockingIOError:
            return data

    def _send_the_rest(self) -> None:
        self._unsent = self._send(self._unsent)
        if not self._unsent:
            self._loop.remove_writer(self._end)


class ThreadWriter:
    """`LoopWriter` for Windows."""

    def __init__(self) -> None:
        self.child_end, self._end = os.pipe()
        self._messages: SimpleQueue[bytes | None] = SimpleQueue()
        self._is_read = False
        threading.Thread(target=self._write_in_thread, daemon=True).start()

    def child_has_started(self) -> None:
        os.close(self.child_end)

    def write(self, data: bytes) -> None:
        self._messages.put(data)

    def is_read(self) -> bool:
        return self._is_read

    def close(self) -> None:
        self._messages.put(None)

    def _write_in_thread(self) -> None:
        with suppress(OSError):  # The child has ended.
            for data in iter(self._messages.get, None):
                while data:
                    data = data[os.write(self._end, data) :]
                if not self._is_read:
                    with suppress(OSError):
                        os.fsync(self._end)  # On Windows, this waits until the pipe has been read.
                    self._is_read = True
        os.close(self._end)


PipeWriter = LoopWriter | ThreadWriter


def _can_be_read(end: int) -> bool:
    pipe = select.poll()
    pipe.register(end, select.POLLIN)
    return bool(pipe.poll(0))


def new_writer() -> PipeWriter:
    return ThreadWriter() if USES_THREADS else LoopWriter()
