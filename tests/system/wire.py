"""What may lie between a client and an arena."""

import socket
import threading
from contextlib import suppress


class Wire:
    """Passes TCP on to a port, until it is cut. Old connections then go silent, as when Wi-Fi changes."""

    def __init__(self, port):
        self._port, self._listener, self._sockets, self._cut = (
            port,
            socket.create_server(("127.0.0.1", 0)),
            [],
            [],
        )
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._cut = self._sockets[:]

    def close(self):
        for one in (self._listener, *self._sockets):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def greet(self, client):
        """Do whatever comes before the passing on."""

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                self.greet(client)
                ends = client, socket.create_connection(("127.0.0.1", self._port))
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and source not in self._cut:
                sink.sendall(data)
            if source not in self._cut:
                sink.shutdown(socket.SHUT_WR)


class ConnectProxy(Wire):
    """An HTTP proxy that takes every CONNECT to the one port, whatever host it names."""

    def __init__(self, port):
        self.targets, self.heads = [], []
        super().__init__(port)

    def greet(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += client.recv(1)
        self.heads.append(head)
        self.targets.append(head.split()[:2])
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
