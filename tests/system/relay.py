"""A loopback TCP relay to a test's Redis, whose connections can go silent as a dropped one does."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, redis):
        self._path = redis.url.removeprefix("unix://")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._silent, self._waiting_for_jobs = [], set(), set()
        threading.Thread(target=self._accept, daemon=True).start()

    def silence_rq(self):
        """Swallows all later replies on the connections where RQ waits for jobs. Returns how many."""
        self._silent |= self._waiting_for_jobs
        return len(self._silent)

    def close(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.socket(socket.AF_UNIX)
                server.connect(self._path)
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if b"BLMOVE" in data or b"BLPOP" in data:
                    self._waiting_for_jobs.add(source)
                if target not in self._silent:
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)
