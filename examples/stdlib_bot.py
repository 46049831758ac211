"""A bot with no SDK and no packages. Run: python examples/stdlib_bot.py [PORT]"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def decide(request: dict[str, Any]) -> Any:
    if request["decision"]["kind"] == "roll":
        return "roll" if len(request["state"]["tokens"]) < 3 else "stop"
    return max(request["legal_actions"], key=lambda action: len(action.get("stash", [])))["id"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Keeps connections open.
    disable_nagle_algorithm = True  # Without this, each reply on an open connection stalls for 40 ms.

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"action": decide(request)}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """A game is some 75 requests: too many to log."""


class Server(ThreadingHTTPServer):
    request_queue_size = 256  # The default of 5 makes games that start together wait a second.


if __name__ == "__main__":
    with Server(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8080), Handler) as server:
        print(f"Serving at http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
