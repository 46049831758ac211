"""Shows staff their log. It is stored with people's numbers, and gets their names only here."""

from arena.contest.service.context import store_of
from arena.core.model import Page, StaffLogLine, as_datetime
from arena.service.context import Arena
from arena.service.views import reply_from
from sdk.api_replies.contest.people import LoggedPerson, StaffAction


def listed(arena: Arena, limit: int, cursor: int | None) -> Page[StaffAction]:
    """Give a page of the log, the oldest first."""
    people = {person.number: person for person in store_of(arena).roster.get().people.values()}

    def view(line: StaffLogLine) -> StaffAction:
        person = people.get(line.person) if line.person else None
        named = LoggedPerson(person.id, person.name) if person else None
        return reply_from(StaffAction, line, at=as_datetime(line.at), person=named)

    return arena.store.staff_log.page(limit, cursor).map(view)
