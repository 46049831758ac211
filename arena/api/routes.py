"""The decorators that declare a route, once, for Flask, the parser and the OpenAPI document."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

import flask_smorest
from flask import current_app, request
from marshmallow import RAISE, Schema

from arena.api.parsing import StrictParser, refuse_body, refuse_query

View = TypeVar("View", bound=Callable[..., Any])

_LOCATION = {"Location": {"description": "Its URL.", "schema": {"type": "string"}}}


class Routes(flask_smorest.Blueprint):  # type: ignore[misc]
    """A blueprint whose decorators keep their views' types, and which refuses input that no schema reads."""

    ARGUMENTS_PARSER = StrictParser(unknown=RAISE)

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, __name__, description=description)
        self.before_request(_refuse_unread_input)

    def on(
        self, method: str, path: str, keyed: bool | None = None, also: tuple[int, ...] = ()
    ) -> Callable[[View], View]:
        """Unless `keyed` says otherwise, only a write needs a key. `also` lists refusals of its own."""
        needs_key = method != "GET" if keyed is None else keyed
        security: list[dict[str, list[str]]] = [{"key": []}] if needs_key else [{}, {"key": []}]
        refusals = {422, 503, *also}
        refusals |= {401, 403} if needs_key else set()
        refusals |= {400, 403, 413, 429} if method != "GET" else set()
        refusals |= {404} if "<" in path else set()

        def add(view: View) -> View:
            documented = self.doc(operationId=view.__name__, security=security)(view)
            for status in sorted(refusals):
                documented = self.alt_response(status, HTTPStatus(status).name)(documented)
            self.route(path, methods=[method])(documented)
            return view

        return add

    def body(self, schema: type[Schema], required: bool = True) -> Callable[[View], View]:
        return _reading("body", self.arguments(schema, required=required))

    def query(self, schema: type[Schema]) -> Callable[[View], View]:
        return _reading("query", self.arguments(schema, location="query"))

    def gives(
        self, status: int, schema: type[Schema] | str | None = None, located: bool = False
    ) -> Callable[[View], View]:
        """A schema given by its name only documents: the view makes its own Response."""
        headers = _LOCATION if located else None
        decorator: Callable[[View], View] = self.response(status, schema, headers=headers)
        return decorator

    def gives_text(self, content_type: str, description: str) -> Callable[[View], View]:
        decorator: Callable[[View], View] = self.alt_response(
            200, schema={"type": "string"}, content_type=content_type, description=description, success=True
        )
        return decorator

    def documents(self, **operation: object) -> Callable[[View], View]:
        decorator: Callable[[View], View] = self.doc(**operation)
        return decorator


def _reading(part: str, decorator: Callable[[View], View]) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.__dict__[f"reads_{part}"] = True
        return decorator(view)

    return mark


def _refuse_unread_input() -> None:
    view = current_app.view_functions[request.endpoint or ""]
    if not hasattr(view, "reads_query"):
        refuse_query()
    if not hasattr(view, "reads_body"):
        refuse_body()
