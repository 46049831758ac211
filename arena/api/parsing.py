"""The one reader of bodies and queries. Nothing that it can't understand is dropped or defaulted."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

import flask_smorest
from flask import Request, current_app, request
from marshmallow import RAISE, Schema, ValidationError
from webargs.flaskparser import FlaskParser

from arena.errors import Invalid, Malformed, TooLarge
from sdk.protocol.replies import depth_of

MAX_BODY_BYTES = 128 * 1024
MAX_BODY_DEPTH = 16

View = TypeVar("View", bound=Callable[..., Any])


class _Parser(FlaskParser):
    def load_json(self, req: Request, schema: Schema) -> dict[str, Any]:
        """Whatever the content type says: `curl -d` calls everything a form."""
        return _read_json(_read_body(req))

    def load_querystring(self, req: Request, schema: Schema) -> dict[str, str]:
        for name, values in req.args.lists():
            if len(values) > 1:
                raise Invalid.field(name, f"?{name:.40}= is given twice. Give it once.")
        return req.args.to_dict()

    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> NoReturn:
        [messages] = error.messages_dict.values()  # Under the name of where it was read from.
        assert isinstance(messages, dict)
        errors = {field: list(_flattened(said)) for field, said in messages.items()}
        raise Invalid(" ".join(f"{field:.60}: {said[0]}" for field, said in list(errors.items())[:5]), errors)


class Routes(flask_smorest.Blueprint):  # type: ignore[misc]
    """A blueprint whose decorators keep their views' types, and which refuses input that no schema reads."""

    ARGUMENTS_PARSER = _Parser(unknown=RAISE)

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, __name__, description=description)
        self.before_request(_refuse_unread_input)

    def on(self, method: str, path: str, keyed: bool | None = None) -> Callable[[View], View]:
        """Unless `keyed` says otherwise, a write needs a key and a read does not."""
        needs_key = method != "GET" if keyed is None else keyed
        security: list[dict[str, list[str]]] = [{"key": []}] if needs_key else [{}, {"key": []}]

        def add(view: View) -> View:
            self.route(path, methods=[method])(self.doc(operationId=view.__name__, security=security)(view))
            return view

        return add

    def body(self, schema: type[Schema], required: bool = True) -> Callable[[View], View]:
        return self._reading("body", self.arguments(schema, required=required))

    def query(self, schema: type[Schema]) -> Callable[[View], View]:
        return self._reading("query", self.arguments(schema, location="query"))

    def gives(self, status: int, schema: type[Schema] | None = None) -> Callable[[View], View]:
        decorator: Callable[[View], View] = self.response(status, schema)
        return decorator

    def gives_text(self, content_type: str, description: str) -> Callable[[View], View]:
        content = {content_type: {"schema": {"type": "string"}}}
        return self.documents(responses={"200": {"description": description, "content": content}})

    def documents(self, **operation: object) -> Callable[[View], View]:
        decorator: Callable[[View], View] = self.doc(**operation)
        return decorator

    @staticmethod
    def _reading(part: str, decorator: Callable[[View], View]) -> Callable[[View], View]:
        def mark(view: View) -> View:
            view.__dict__[f"reads_{part}"] = True
            return decorator(view)

        return mark


def _refuse_unread_input() -> None:
    view = current_app.view_functions[request.endpoint or ""]
    unread: list[str] = []
    if not hasattr(view, "reads_query"):
        unread += request.args
    if not hasattr(view, "reads_body") and request.method in ("POST", "DELETE"):
        unread += _read_json(_read_body(request))
    if unread:
        raise Invalid(
            f"This route takes no {unread[0]!r:.60}.", {name: ["Unknown field."] for name in unread}
        )


def _read_body(req: Request) -> bytes:
    if (req.content_length or 0) > MAX_BODY_BYTES or len(req.get_data()) > MAX_BODY_BYTES:
        raise TooLarge(f"The body is over {MAX_BODY_BYTES // 1024} KiB.")
    return req.get_data()


def _read_json(body: bytes) -> dict[str, Any]:
    if not body.strip():
        return {}
    too_deep = Malformed(f"The body's JSON is nested over {MAX_BODY_DEPTH} levels deep.")
    try:
        document = json.loads(body, parse_constant=_refuse_constant, object_pairs_hook=_without_repeats)
        if depth_of(document) > MAX_BODY_DEPTH:
            raise too_deep
        json.dumps(document, ensure_ascii=False).encode()  # Finds lone surrogates, which are not text.
    except RecursionError:
        raise too_deep from None
    except UnicodeError:
        raise Malformed("The body is not valid Unicode. Send it as UTF-8.") from None
    except ValueError as error:
        raise Malformed(
            f'The body is not JSON ({error}). Send an object, as in {{"name": "rocky"}}.'
        ) from None
    if not isinstance(document, dict):
        raise Invalid('The body must be a JSON object, as in {"name": "rocky"}.')
    return document


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {name!a:.60} is given twice")
    return document


def _flattened(messages: Any, within: str = "") -> Iterator[str]:
    """Marshmallow's nested messages about one field."""
    if isinstance(messages, Mapping):
        for name, inner in messages.items():
            yield from _flattened(inner, f"{within}[{name}]")
    else:
        yield from (f"{within} {said}".lstrip() for said in messages)
