"""Opening a port. It is apart from the server, whose import of aiohttp is slow."""

import socket

BACKLOG = 1024  # A bot's 256 games may all connect at once.


def listen(host: str, port: int) -> socket.socket:
    """Open a socket for `serve`, which several processes can share. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=BACKLOG)


def url_of(host: str, port: int) -> str:
    """Where this machine reaches a listener. A wildcard address can be listened on, but not called."""
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
