"""What may stand between a client and an arena, and go wrong."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


class Gateway(ThreadingHTTPServer):
    """Each request meets the script's next step. After the last, they are passed on to `arena`."""

    def __init__(self, *script, arena=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.script, self.arena = list(script), arena
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        with suppress(ConnectionError):
            (self.server.script.pop(0) if self.server.script else passes_on)(self)

    do_POST = do_PATCH = do_DELETE = do_CONNECT = do_GET

    def ask_the_arena(self):
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        with requests.Session() as http:
            http.trust_env = False
            return http.request(self.command, self.server.arena + self.path, data=self.body, headers=headers)

    def log_message(self, *_):
        pass


def says(status, body=b"", headers=None):
    """A dict with a `detail` is made into one of the arena's own refusals."""
    if isinstance(body, dict) and "detail" in body:
        body = {"title": "Refused", "status": status} | body
    body = body if isinstance(body, bytes) else json.dumps(body).encode()

    def step(exchange):
        exchange.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            exchange.send_header(name, str(value))
        exchange.end_headers()
        exchange.wfile.write(body)

    return step


def passes_on(exchange):
    response = exchange.ask_the_arena()
    says(response.status_code, response.content)(exchange)


def loses_the_answer(exchange):
    exchange.ask_the_arena().raise_for_status()


def hangs_up(exchange):
    pass


def is_silent(exchange):
    exchange.server.stopped.wait()
