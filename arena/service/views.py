"""Makes a reply from a record that has most of its fields."""

from typing import Any, TypeVar

from msgspec import Struct

_Reply = TypeVar("_Reply", bound=Struct)


def reply_from(reply: type[_Reply], record: object, /, **given: Any) -> _Reply:
    """Make a reply with the `given` fields. Each of its others is the record's field of the same name."""
    copied = {name: getattr(record, name) for name in reply.__struct_fields__ if name not in given}
    return reply(**copied, **given)
