"""The rule by which an id that staff type names someone on the roster. The arena and `panda` both use it."""

from collections.abc import Collection
from typing import Protocol, TypeVar

from sdk.protocol.spreadsheet import folded


class Identified(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def other_ids(self) -> list[str]: ...


_Person = TypeVar("_Person", bound=Identified)


def find_by_id(text: str, people: Collection[_Person]) -> _Person | None:
    """Find someone by their id, or else by another that is theirs alone, such as an email address."""
    wanted = folded(text)
    found = [person for person in people if folded(person.id) == wanted]
    found = found or [person for person in people if wanted in map(folded, person.other_ids)]
    return found[0] if len(found) == 1 else None
