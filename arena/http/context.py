"""The arena that is serving the current request, and links to it."""

from urllib.parse import quote

from flask import current_app, request

from arena.service.context import Arena


def arena() -> Arena:
    current: Arena = current_app.extensions["arena"]
    return current


def link(path: str) -> str:
    """Give the whole URL of a path on this arena. Without a Host that can be used, it is relative."""
    origin = arena().settings.public_url or (request.host and request.host_url.rstrip("/"))
    return origin + quote(path)
