"""Styles, scripts and the logo: the pages' own, and the replay viewer's."""

from hashlib import sha256
from pathlib import Path

from flask import Blueprint, Response, abort, url_for

from sdk.viewer import STATIC_DIR

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    path.name: path.read_bytes()
    for folder in (STATIC_DIR, Path(__file__).with_name("static"))
    for path in sorted(folder.iterdir())
    if path.suffix in _TYPES
}
# It is part of each address, so browsers can keep the files for good and still see an upgrade at once.
_EDITION = sha256(b"".join(_FILES.values())).hexdigest()[:10]

routes = Blueprint("assets", __name__)


def address(name: str) -> str:
    return url_for("assets.file", edition=_EDITION, name=name)


@routes.get("/static/<edition>/<name>")
def file(edition: str, name: str) -> Response:
    if name not in _FILES:
        abort(404)
    keep = "public, max-age=31536000, immutable" if edition == _EDITION else "no-store"
    return Response(_FILES[name], mimetype=_TYPES[Path(name).suffix], headers={"Cache-Control": keep})
