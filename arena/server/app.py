"""The Flask app: the API and the pages, behind the checks that every request passes."""

from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from flask import Flask, Response, request
from flask.json.provider import DefaultJSONProvider
from werkzeug.middleware.proxy_fix import ProxyFix

from arena.api import add_api
from arena.api.parsing import refuse_unreceived_body
from arena.contest import api as contest_api
from arena.contest import web as contest_web
from arena.core.errors import Forbidden
from arena.core.network import is_loopback
from arena.service.context import Arena
from arena.web import add_pages, show_error

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_FORWARDING_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "cf-connecting-ip", "true-client-ip")


def create_app(arena: Arena) -> Flask:
    app = Flask("arena", static_folder=None)
    app.extensions["arena"] = arena
    assert isinstance(app.json, DefaultJSONProvider)
    app.json.sort_keys = False
    if arena.settings.public_url:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=1, x_proto=1)  # type: ignore[method-assign]
    if arena.settings.local_only:
        app.before_request(_refuse_outsiders)
    app.before_request(refuse_unreceived_body)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, show_error)
    add_api(app, arena, contest_api.BLUEPRINTS)
    add_pages(app, contest_web.BLUEPRINTS)
    return app


def is_outsider(headers: Iterable[tuple[str, str]]) -> bool:
    """Tell whether a request comes from another machine, or from another site's page."""
    sent: dict[str, str] = {}
    for name, value in headers:
        name = name.lower()
        sent[name] = f"{sent[name]},{value}" if name in sent else value
    host = sent.get("host", "localhost")
    is_forwarded = any(name.startswith(_FORWARDING_HEADERS) for name in sent)
    return not _is_local(host) or is_forwarded or sent.get("origin") not in (None, f"http://{host}")


@lru_cache(maxsize=16)
def _is_local(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _refuse_outsiders() -> None:
    """Refuse requests from elsewhere, which could have the arena call into this machine's networks."""
    if is_outsider(request.headers):
        raise Forbidden(
            "This arena may call private networks, so it serves only this machine's own browser and tools. "
            "To open it to others, set ARENA_PUBLIC_URL or ARENA_ALLOWED_NETWORKS."
        )


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    # Without this a browser shows an old reply after Back, and may keep a key or a bot's URL on its disk.
    is_private = "Authorization" in request.headers or request.method not in ("GET", "HEAD")
    response.headers.setdefault("Cache-Control", "no-store" if is_private else "no-cache")
    if request.path.startswith("/api/"):
        response.vary.add("Authorization")
    return response
