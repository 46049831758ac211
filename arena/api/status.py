"""Routes for load balancers and monitors."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST

from arena.core.errors import Unavailable
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service.metrics import metrics_text
from arena.service.status import count_workers, storage_warnings, why_nothing_is_stored

routes = Blueprint("status", __name__)


@routes.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "ok"}


@routes.get("/readyz")
def ready() -> dict[str, object]:
    if reason := why_nothing_is_stored(arena()):
        raise Unavailable(reason)
    workers = count_workers(arena())
    if not workers:
        raise Unavailable("No worker is running, so no game can be played. Start one with `arena-worker`.")
    warnings = storage_warnings(arena())
    return {"status": "ok", "workers": workers} | ({"warnings": warnings} if warnings else {})


@routes.get("/metrics")
@shared()
def metrics() -> Response:
    return Response(metrics_text(arena()), content_type=CONTENT_TYPE_LATEST)
