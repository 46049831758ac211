"""Bots on raw loopback sockets, which can break HTTP in ways that no real server would.

    with RawBot(drips) as bot:
        register(bot.url)

A behaviour is a function of one `Call`. `FAULTY` gives the fault that each bad one must get, and `HARMLESS`
lists the odd ones that must get none. A request for the game `check` is answered properly, so that any of
them can be registered.
"""

import gzip
import json
import socket
import struct
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache


@dataclass
class Call:
    target: str
    headers: dict
    body: bytes
    connection: int
    """Which of the bot's connections it came on, from 0."""
    socket: socket.socket
    stopped: threading.Event

    @property
    def request(self):
        return json.loads(self.body)

    def choice(self, extra=b""):
        """A valid reply's body, with these further keys."""
        legal = self.request.get("legal_actions", [{"id": "none"}])
        return b'{"action": "%b"%b}' % (legal[0]["id"].encode(), extra)

    def send(self, data):
        self.socket.sendall(data)

    def reply(self, body, status=200, headers=b""):
        self.send(response(body, status, headers))

    def wait(self, seconds=None):
        if self.stopped.wait(seconds):
            raise ConnectionAbortedError

    def hang_up(self):
        raise ConnectionAbortedError

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.hang_up()


def response(body, status=200, headers=b""):
    return b"HTTP/1.1 %d X\r\n%bContent-Length: %d\r\n\r\n%b" % (status, headers, len(body), body)


class RawBot:
    """`behaviour` may be changed while it runs. `tls` is a server's SSLContext."""

    def __init__(self, behaviour, tls=None):
        self.behaviour = behaviour
        self.calls = []
        self.connections = []
        self._tls = tls
        self._stopped = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        if self._stopped.is_set():
            return
        self._stopped.set()
        socket.create_connection(("127.0.0.1", self.port)).close()  # Wakes `accept`.
        self._acceptor.join()
        self._listener.close()
        self.close_connections()

    def close_connections(self):
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            connection, _ = self._listener.accept()
            if self._stopped.is_set():
                return connection.close()
            self.connections.append(connection)
            threading.Thread(target=self._serve, args=(len(self.connections) - 1,), daemon=True).start()

    def _serve(self, number):
        connection = self.connections[number]
        with suppress(OSError), connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                connection = self.connections[number] = self._tls.wrap_socket(connection, server_side=True)
            with connection, connection.makefile("rb") as stream:
                while request := _read_request(stream):
                    call = Call(*request, number, connection, self._stopped)
                    self.calls.append(call)
                    is_check = call.request.get("game", {}).get("id") == "check"
                    (answers if is_check else self.behaviour)(call)


def _read_request(stream):
    if stream.read(5) != b"POST ":
        return None
    target = stream.readline().split()[0].decode()
    headers = {}
    while line := stream.readline().strip():
        name, _, value = line.decode().partition(":")
        headers[name.lower()] = value.strip()
    length = int(headers.get("content-length", 0))
    body = stream.read(length)
    return (target, headers, body) if body and len(body) == length else None


CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
GZIPPED = b"Content-Encoding: gzip\r\n"


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def answers(call):
    call.reply(call.choice())


def speaks_http_1_0(call):
    call.send(b"HTTP/1.0 200 OK\r\n\r\n" + call.choice())
    call.hang_up()


def closes_after_each_reply(call):
    answers(call)
    call.hang_up()


def resets_after_each_reply(call):
    answers(call)
    call.reset()


def sends_chunks(call):
    body = call.choice()
    for data in (CHUNKED, chunk(body[:5]), chunk(body[5:]), chunk(b"")):
        call.send(data)


def sends_gzip(call):
    call.reply(gzip.compress(call.choice()), headers=GZIPPED)


def sends_a_byte_order_mark(call):
    call.reply(b"\xef\xbb\xbf" + call.choice(), headers=b"Content-Type: text/plain\r\n")


def sends_early_hints(call):
    call.send(b"HTTP/1.1 103 Early Hints\r\n\r\n")
    answers(call)


def ends_lines_with_a_bare_newline(call):
    call.send(response(call.choice()).replace(b"\r\n", b"\n"))


def adds_a_newline_past_its_length(call):
    call.send(response(call.choice()) + b"\n")


def fills_the_limit(call):
    call.reply(call.choice().ljust(64 * 1024))


def answers_twice(call):
    call.send(response(call.choice()) + response(b'{"action": "unasked"}'))


HARMLESS = [
    answers,
    speaks_http_1_0,
    closes_after_each_reply,
    resets_after_each_reply,
    sends_chunks,
    sends_gzip,
    sends_a_byte_order_mark,
    sends_early_hints,
    ends_lines_with_a_bare_newline,
    adds_a_newline_past_its_length,
    fills_the_limit,
    answers_twice,
]


def never_answers(call):
    call.wait()


def drips(call):
    call.send(b"HTTP/1.1 200 OK\r\nContent-Length: 60000\r\n\r\n")
    while True:
        call.send(b" ")
        call.wait(0.01)


def drips_headers(call):
    call.send(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while True:
        call.send(b"a")
        call.wait(0.02)


def hints_for_ever(call):
    while True:
        call.send(b"HTTP/1.1 103 Early Hints\r\n\r\n")
        call.wait(0.001)


def sends_an_endless_body(call):
    call.send(CHUNKED)
    while True:
        call.send(chunk(b" " * 16384))


def sends_endless_headers(call):
    call.send(b"HTTP/1.1 200 OK\r\n")
    while True:
        call.send(b"X-More: a\r\n" * 1000)


def sends_an_endless_header(call):
    call.send(b"HTTP/1.1 200 OK\r\nX-Long: ")
    while True:
        call.send(b"a" * 16384)


def sends_an_endless_body_until_close(call):
    call.send(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        call.send(b" " * 16384)


@cache
def gzip_bomb():
    """A valid reply of 60 MB, in under 64 KiB."""
    packer = zlib.compressobj(wbits=31)
    parts = [b'{"action": "stop"}', *[b" " * 1_000_000] * 60]
    return b"".join(map(packer.compress, parts)) + packer.flush()


def sends_a_gzip_bomb(call):
    call.reply(gzip_bomb(), headers=GZIPPED)


def sends_false_gzip(call):
    call.reply(call.choice(), headers=GZIPPED)


def cuts_its_gzip_short(call):
    call.reply(gzip.compress(call.choice())[:-4], headers=GZIPPED)


def passes_the_limit(call):
    call.reply(call.choice().ljust(64 * 1024 + 1))


def redirects(call):
    if call.target == "/moved":
        answers(call)
    else:
        call.reply(b"", 307, b"Location: /moved\r\n")


def crashes(call):
    call.reply(b"Traceback: KeyError", 500)


def sends_no_content(call):
    call.send(b"HTTP/1.1 204 No Content\r\n\r\n")


def switches_protocols(call):
    call.send(b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nhello")


def never_ends_its_error_page(call):
    call.send(b"HTTP/1.1 500 Oops\r\nContent-Length: 100\r\n\r\n")
    call.wait()


def cuts_its_error_page_short(call):
    call.send(b"HTTP/1.1 500 Oops\r\nContent-Length: 100\r\n\r\nOo")
    call.hang_up()


def sends_html(call):
    call.reply(b"<html><script>alert(1)</script></html>", headers=b"Content-Type: text/html\r\n")


def sends_nothing_but_headers(call):
    call.reply(b"")


def speaks_no_http(call):
    call.send(call.choice() + b"\n")


def sends_a_bad_chunk(call):
    call.send(CHUNKED)
    call.wait(0.02)
    call.send(b"zz\r\n")


def ends_a_chunk_and_breaks_the_next(call):
    call.send(CHUNKED + b"1\r\n{")
    call.wait(0.02)
    call.send(b"\r\nzz\r\n")


def sends_bad_utf_8(call):
    call.reply(call.choice(b', "memory": "\xff\xfe"'))


def nests_10_000_deep(call):
    call.reply(call.choice(b', "memory": ' + b"[" * 10_000 + b"]" * 10_000))


def sends_nan(call):
    call.reply(call.choice(b', "memory": NaN'))


def sends_a_lone_surrogate(call):
    call.reply(call.choice(rb', "note": "\ud800"'))


def sends_the_wrong_type(call):
    call.reply(b'{"action": 3}')


def plays_an_illegal_action(call):
    call.reply(b'{"action": "cheat"}')


def resets_in_mid_reply(call):
    call.send(response(call.choice())[:-5])
    call.reset()


def closes_in_mid_reply(call):
    call.send(response(call.choice())[:-5])
    call.hang_up()


def closes_in_mid_headers(call):
    call.send(b"HTTP/1.1 200 OK\r\nContent-")
    call.hang_up()


def hangs_up(call):
    call.hang_up()


FAULTY = {
    never_answers: "timeout",
    drips: "timeout",
    drips_headers: "timeout",
    hints_for_ever: "timeout",
    sends_an_endless_body: "bad_reply",
    sends_endless_headers: "bad_reply",
    sends_an_endless_header: "bad_reply",
    sends_an_endless_body_until_close: "bad_reply",
    sends_a_gzip_bomb: "bad_reply",
    sends_false_gzip: "bad_reply",
    cuts_its_gzip_short: "bad_reply",
    passes_the_limit: "bad_reply",
    redirects: "bad_status",
    crashes: "bad_status",
    sends_no_content: "bad_status",
    switches_protocols: "bad_status",
    never_ends_its_error_page: "bad_status",
    cuts_its_error_page_short: "bad_status",
    sends_html: "bad_reply",
    sends_nothing_but_headers: "bad_reply",
    speaks_no_http: "bad_reply",
    sends_a_bad_chunk: "bad_reply",
    ends_a_chunk_and_breaks_the_next: "bad_reply",
    sends_bad_utf_8: "bad_reply",
    nests_10_000_deep: "bad_reply",
    sends_nan: "bad_reply",
    sends_a_lone_surrogate: "bad_reply",
    sends_the_wrong_type: "bad_reply",
    plays_an_illegal_action: "illegal_action",
    resets_in_mid_reply: "unreachable",
    closes_in_mid_reply: "unreachable",
    closes_in_mid_headers: "unreachable",
    hangs_up: "unreachable",
}
