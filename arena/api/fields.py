"""The strict fields that schemas are made of."""

import re
from typing import Any

from marshmallow import ValidationError, fields, validate

from arena.core.names import MAX_NAME_CHARS, clean_name


class WholeNumber(fields.Integer):
    """A whole number in a range. Neither `"5"` nor `2.9` passes for one."""

    def __init__(self, least: int, most: int, description: str, **options: Any) -> None:
        rule = f"Must be a whole number from {least} to {most}."
        super().__init__(
            strict=True,
            validate=validate.Range(least, most, error=rule),
            error_messages={"invalid": rule, "null": rule},
            metadata={"description": description},
            **options,
        )


class QueryNumber(WholeNumber):
    """A whole number in a query, where everything is text."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        if not re.fullmatch("[0-9]{1,20}", value):
            raise self.make_error("invalid")
        return int(value)


def text(most: int, description: str, least: int = 0, **options: Any) -> fields.String:
    length = validate.Length(least, most, error="Must have {min} to {max} characters.")
    return fields.String(validate=length, metadata={"description": description}, **options)


def one_of(choices: tuple[str, ...], description: str, **options: Any) -> fields.String:
    return fields.String(validate=validate.OneOf(choices), metadata={"description": description}, **options)


class Flag(fields.Boolean):
    """True or false. Neither `1` nor `"yes"` passes for one."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("Must be true or false.")
        return value


class Name(fields.String):
    def __init__(self, example: str, **options: Any) -> None:
        rule = (
            "Letters and marks of any script, digits, `-`, `_` and `.`, starting with a letter or a digit. "
            "It is trimmed and normalized (NFKC). Case is kept, but ignored in comparing."
        )
        metadata = {"description": rule, "minLength": 1, "maxLength": MAX_NAME_CHARS, "examples": [example]}
        super().__init__(metadata=metadata, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        try:
            return clean_name(super()._deserialize(value, *args, **kwargs))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Moment(fields.AwareDateTime):
    """A date and time with its zone, which is read as seconds since 1970."""

    def __init__(self, description: str, **options: Any) -> None:
        rule = "Must be a date, a time and its time zone, as in 2030-05-01T17:00:00+02:00."
        messages: dict[str, Any] = {"invalid": rule, "invalid_awareness": rule}
        super().__init__(error_messages=messages, metadata={"description": description}, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        moment = super()._deserialize(value, *args, **kwargs)
        if not 2000 <= moment.year < 3000:
            raise ValidationError("Must be in the years 2000 to 2999.")
        return moment.timestamp()
