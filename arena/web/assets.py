"""Serves the styles, scripts and pictures of the pages and of the replay viewer."""

from hashlib import sha256
from pathlib import Path

from flask import Blueprint, Response, abort, url_for

from arena.http.sharing import shared
from sdk.viewer import STATIC_DIR

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    path.relative_to(folder).as_posix(): path.read_bytes()
    for folder in (STATIC_DIR, Path(__file__).with_name("static"))
    for path in sorted(folder.rglob("*"))
    if path.suffix in _TYPES
}
# This hash is part of each URL, so browsers can keep the files for good and still see an upgrade at once.
_CONTENT_HASH = sha256(b"".join(_FILES.values())).hexdigest()[:10]

routes = Blueprint("assets", __name__)


def url_of(name: str) -> str:
    return url_for("assets.file", content_hash=_CONTENT_HASH, name=name)


@routes.get("/static/<content_hash>/<path:name>")
@shared(keep_s=3600)
def file(content_hash: str, name: str) -> Response:
    if name not in _FILES:
        abort(404)
    caching = "public, max-age=31536000, immutable" if content_hash == _CONTENT_HASH else "no-store"
    return Response(_FILES[name], mimetype=_TYPES[Path(name).suffix], headers={"Cache-Control": caching})
