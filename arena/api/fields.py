"""Strict fields, and the schemas that several resources share."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from arena.names import clean_name

MAX_PAGE = 500


def whole(least: int, most: int, description: str, **options: Any) -> fields.Integer:
    """Neither `"5"` nor `2.9` passes for one."""
    metadata = {"description": description}
    return fields.Integer(strict=True, validate=validate.Range(least, most), metadata=metadata, **options)


def text(most: int, description: str, least: int = 0, **options: Any) -> fields.String:
    return fields.String(
        validate=validate.Length(least, most), metadata={"description": description}, **options
    )


def one_of(choices: tuple[str, ...], description: str, **options: Any) -> fields.String:
    return fields.String(validate=validate.OneOf(choices), metadata={"description": description}, **options)


class Flag(fields.Boolean):
    """Neither `1` nor `"yes"` passes for one."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("Must be true or false.")
        return value


class Name(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        try:
            return clean_name(super()._deserialize(value, *args, **kwargs))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Time(fields.DateTime):
    """Gives out seconds since 1970 as RFC 3339."""

    def _serialize(self, value: Any, *args: Any, **kwargs: Any) -> str | None:
        return None if value is None else rfc3339(value)


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class PageQuery(Schema):
    limit = fields.Integer(load_default=50, validate=validate.Range(1, MAX_PAGE))
    cursor = fields.Integer(
        load_default=None,
        allow_none=False,
        validate=validate.Range(0, 10**12),
        metadata={"description": "Taken from a page's `next`."},
    )


def list_of(item: type[Schema]) -> type[Schema]:
    shape: dict[str, fields.Field[Any]] = {
        "items": fields.List(fields.Nested(item), required=True),
        "next": fields.String(allow_none=True),
    }
    return Schema.from_dict(shape, name=f"{item.__name__.removesuffix('Schema')}List")
