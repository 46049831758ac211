"""Derives the OpenAPI document's schemas for replies from the structs in sdk/api_replies."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, get_args, get_origin

import msgspec
from msgspec import Struct

_REFERENCE = "#/components/schemas/{name}"


def name_of(reply: Any) -> str:
    """Give the name of a reply's schema. That of `Listing[Upload]` is `UploadList`."""
    return f"{get_args(reply)[0].__name__}List" if get_args(reply) else str(reply.__name__)


@cache
def schemas_of(replies: tuple[Any, ...]) -> dict[str, Any]:
    """Give, by name, the schemas of these replies and of every struct in them."""
    _, schemas = msgspec.json.schema_components(replies, ref_template=_REFERENCE)
    schemas = {re.sub(r"Listing_(\w+)_", r"\1List", name): schema for name, schema in schemas.items()}
    for struct in {struct for reply in replies for struct in _structs_in(reply)}:
        name = name_of(struct)
        _complete(schemas[name], get_origin(struct) or struct)
        schemas[name]["title"] = name
    # Generated clients know a replay's events as `Event`, whatever our class is called.
    return msgspec.json.decode(msgspec.json.encode(schemas).replace(b"WireEvent", b"Event"), type=dict)


def _structs_in(annotation: Any) -> Iterator[Any]:
    for argument in get_args(annotation):
        yield from _structs_in(argument)
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and issubclass(kind, Struct):
        yield annotation
        for field in msgspec.structs.fields(annotation):
            yield from _structs_in(field.type)


def _complete(schema: dict[str, Any], struct: type[Struct]) -> None:
    """Add what msgspec leaves out: the fields' docstrings, and that a field with a default is always sent."""
    docstrings = {name: text for base in reversed(struct.__mro__) for name, text in _docstrings(base).items()}
    properties = schema["properties"]
    for field in msgspec.structs.fields(struct):
        if field.name in docstrings:
            properties[field.encode_name]["description"] = docstrings[field.name]
    if not struct.__struct_config__.omit_defaults:
        schema["required"] = [name for name in properties if name not in getattr(struct, "may_be_absent", ())]
        for name in schema["required"]:
            properties[name].pop("default", None)


@cache
def _docstrings(struct: type) -> dict[str, str]:
    """Read the docstrings of a class's own fields. Python doesn't keep them, so they come from its source."""
    if not struct.__module__.startswith("sdk."):
        return {}
    found = {}
    for statement, following in pairwise(_classes_in(struct.__module__)[struct.__name__].body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = " ".join(text.split())
    return found


@cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    source = inspect.getsource(sys.modules[module])
    return {node.name: node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)}
