"""The blueprint that every resource uses: flask-smorest's, with `access` and no ignored input."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, NamedTuple
from wsgiref.types import WSGIEnvironment

import flask_smorest
from flask import Flask, Response, current_app, request
from marshmallow import RAISE, Schema
from msgspec import Struct
from werkzeug.exceptions import HTTPException

from arena.api.access import READS, Access, account, admit
from arena.api.parsing import StrictParser, accept_raw_body, refuse_body, refuse_query
from arena.api.reply_schemas import name_of
from arena.core.settings import Settings
from arena.http.context import arena
from arena.http.encoding import json_response

LOCATION_HEADER = {"Location": {"description": "Its URL.", "schema": {"type": "string"}}}

UPLOAD_PERMIT = "arena.upload_permit"
"""With this key in the environ, the server only asks whether to read a raw body. The answer goes under it."""

ViewFunction = Callable[..., Any]
_MakesDecorator = Callable[..., Callable[[ViewFunction], ViewFunction]]


class UploadPermit(NamedTuple):
    account_id: int
    max_bytes: int


class Routes(flask_smorest.Blueprint):  # type: ignore[misc]
    """A flask-smorest blueprint, which is used in the usual way but for five things.

    `response` takes a struct from sdk/api_replies, which the route returns, in place of a marshmallow schema.

    A route says who may use it, as in `@routes.post("/bots", access=Access.KEY)`. That one declaration both
    requires the key and documents it. A write must have one, and a read without one is public.

    A body or a query that no `arguments` reads is refused.

    A route that takes a file in place of JSON gives its limit in bytes, as in
    `raw_body=lambda settings: 20_000_000`, and gets the file from `parsing.raw_body()`. It must need a key.
    The file is documented as a zip, unless `raw_type` gives another media type.

    A route that has a deadline says `notes_arrival=True`. Its requests are then among the store's `arrivals`
    from their last byte until they are answered.
    """

    ARGUMENTS_PARSER = StrictParser(unknown=RAISE)

    # flask-smorest has no type annotations, so these are declared for mypy.
    get: _MakesDecorator
    post: _MakesDecorator
    patch: _MakesDecorator
    delete: _MakesDecorator
    alt_response: _MakesDecorator
    doc: _MakesDecorator

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, __name__, description=description)
        self.replies: list[Any] = []
        """The types that its routes return."""
        self.before_request(_check_request)

    def add_url_rule(
        self,
        rule: str,
        endpoint: str | None,
        view: ViewFunction,
        *,
        access: Access | None = None,
        raw_body: Callable[[Settings], int] | None = None,
        raw_type: str = "application/zip",
        notes_arrival: bool = False,
        **options: Any,
    ) -> None:
        is_write = not READS.issuperset(options.get("methods", ()))
        if is_write and access is None:
            raise TypeError(f"{view.__name__} writes, so its route must say who may use it, with `access`.")
        access = view.__dict__["access"] = access or Access.ANYONE
        needs_key = access.needs_key
        if notes_arrival:
            view.__dict__["notes_arrival"] = True
        if raw_body:
            if not (is_write and needs_key):
                raise TypeError(f"{view.__name__} takes a raw body, so it must be a write that needs a key.")
            view.__dict__["raw_body"] = raw_body
            content = {raw_type: {"schema": {"type": "string", "format": "binary"}}}
            view = self.doc(requestBody={"required": True, "content": content})(view)
        security: list[dict[str, list[str]]] = [{"key": []}] if needs_key else [{}, {"key": []}]
        refusals = {422, 503}
        refusals |= {401, 403} if needs_key else set()
        refusals |= {400, 403, 413, 429} if is_write else set()
        refusals |= {404} if "<" in rule else set()
        view = self.doc(operationId=view.__name__, security=security)(view)
        for status in sorted(refusals):
            view = self.alt_response(status, HTTPStatus(status).name)(view)
        super().add_url_rule(rule, endpoint, view, **options)

    def arguments(
        self, schema: type[Schema], *, location: str = "json", **options: Any
    ) -> Callable[[ViewFunction], ViewFunction]:
        parse = super().arguments(schema, location=location, **options)

        def note_location(view: ViewFunction) -> ViewFunction:
            view.__dict__[f"reads_{location}"] = True
            parsing: ViewFunction = parse(view)
            return parsing

        return note_location

    def response(
        self, status: int, reply: Any = None, **options: Any
    ) -> Callable[[ViewFunction], ViewFunction]:
        """Document a route's reply, and encode it. The route may pair it with a status or with headers."""
        self.replies += [reply] if reply else []
        document = self.alt_response(status, schema=reply and name_of(reply), success=True, **options)

        def encode_replies(view: ViewFunction) -> ViewFunction:
            @wraps(view)
            def encoding(*args: Any, **kwargs: Any) -> Any:
                match view(*args, **kwargs):
                    case Struct() as body:
                        return json_response(body, status)
                    case (Struct() as body, status_or_headers):
                        return json_response(body, status), status_or_headers
                    case response:
                        return response

            return document(encoding)

        return encode_replies


def no_content() -> Response:
    response = Response(status=HTTPStatus.NO_CONTENT)
    del response.content_type  # Clients would try to parse the empty body.
    return response


def text_reply(content_type: str, description: str) -> dict[str, Any]:
    """Give the arguments of `alt_response` for a reply that is not JSON."""
    return {
        "schema": {"type": "string"},
        "content_type": content_type,
        "description": description,
        "success": True,
    }


def write_route_of(app: Flask, environ: WSGIEnvironment) -> ViewFunction | None:
    """Find the route that a request is for, if it is a write. What it declares are its attributes."""
    path = environ["PATH_INFO"].encode("latin-1").decode(errors="replace")
    try:
        endpoint, _ = app.url_map.bind("").match(path, environ["REQUEST_METHOD"])
    except HTTPException:
        return None
    return None if environ["REQUEST_METHOD"] in READS else app.view_functions[endpoint]


def _check_request() -> Response | None:
    view = current_app.view_functions[request.endpoint or ""]
    if hasattr(view, "raw_body") and request.method not in READS:
        uploader, max_bytes = account(), view.raw_body(arena().settings)
        accept_raw_body(max_bytes)
        if UPLOAD_PERMIT in request.environ:
            request.environ[UPLOAD_PERMIT] = UploadPermit(uploader.id, max_bytes)
            return Response(status=HTTPStatus.CONTINUE)
    if request.method != "OPTIONS":
        admit(view.__dict__["access"])
    if not hasattr(view, "reads_query"):
        refuse_query()
    if not hasattr(view, "reads_json"):
        refuse_body()
    return None
