"""Turns any error into a reply in the form of RFC 9457."""

import logging
import math
import time
from collections.abc import Mapping
from http import HTTPStatus

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from arena.core.errors import Refusal, TooMany, Unauthorized, Unavailable
from arena.http.encoding import to_json
from arena.service.status import as_outage
from sdk.api_replies.common import Problem

CONTENT_TYPE = "application/problem+json"

_LOG_EVERY_S = 10
_quiet_until: dict[str, float] = {}

log = logging.getLogger(__name__)


def problem(error: Exception) -> Response:
    if outage := as_outage(error):
        _log_outage(str(outage), type(error).__name__)  # Its own message may quote what was being stored.
        error = outage
    status, detail = _describe(error)
    errors = error.errors if isinstance(error, Refusal) else None
    return Response(problem_json(status, detail, errors), status, _headers(error), content_type=CONTENT_TYPE)


def problem_json(status: int, detail: str, errors: Mapping[str, list[str]] | None = None) -> str:
    return to_json(Problem(HTTPStatus(status).phrase, status, detail, dict(errors or {})))


def _log_outage(explanation: str, kind: str) -> None:
    """Log trouble with Redis, but not for each request of a crowd: the log may be on the full disk."""
    if time.monotonic() >= _quiet_until.get(kind, 0):
        _quiet_until[kind] = time.monotonic() + _LOG_EVERY_S
        log.warning("%s (%s)", explanation, kind)


def _describe(error: Exception) -> tuple[int, str]:
    if isinstance(error, Refusal):
        return error.status, str(error)
    if isinstance(error, NotFound):
        return 404, "There is nothing at this address. /docs lists the API's routes."
    if isinstance(error, MethodNotAllowed):
        return 405, f"This address does not take {request.method}. /docs lists the API's routes."
    if isinstance(error, HTTPException):
        return error.code or 500, error.description or error.name
    log.error("%s %s failed.", request.method, request.url_rule, exc_info=error)
    return 500, "The arena's own code failed. Its admin will find the cause in the log."


def _headers(error: Exception) -> dict[str, str]:
    if isinstance(error, TooMany):
        return {"Retry-After": str(max(1, math.ceil(error.retry_after_s)))}
    if isinstance(error, Unavailable):
        return {"Retry-After": "2"}
    if isinstance(error, Unauthorized):
        return {"WWW-Authenticate": "Bearer"}
    if isinstance(error, MethodNotAllowed):
        return {"Allow": ", ".join(error.valid_methods or ())}
    return {}
