"""The routes for a contest's archive, and for erasing a person."""

from typing import Any

from marshmallow import Schema

from arena.api.access import Access, account
from arena.api.fields import Flag, text
from arena.api.paging import PageQuery, listing
from arena.api.routes import Routes
from arena.contest.api.people import MAX_REASON_CHARS
from arena.contest.core.class_list import MAX_CELL_CHARS
from arena.contest.service import archive, erasure
from arena.http.context import arena
from sdk.api_replies.common import Listing
from sdk.api_replies.contest.end_of_term import ArchiveIndex, ErasedPerson, ErasureProgress
from sdk.referee.replay import Replay

routes = Routes("end-of-term", "Keeping a contest's records outside the arena, and erasing a person.")


class ErasureSchema(Schema):
    id = text(MAX_CELL_CHARS, "The person's id on the roster. They may have left it.", least=1, required=True)
    reason = text(
        MAX_REASON_CHARS, "Why. The log gets it without their name and ids.", least=1, required=True
    )
    dry_run = Flag(load_default=False, metadata={"description": "Only say who and what would be erased."})


@routes.get("/contest/archive", access=Access.STAFF)
@routes.response(200, ArchiveIndex)
@routes.alt_response(409, "CONFLICT")
def get_archive_index() -> ArchiveIndex:
    """Every team and table that there has been, with their members (staff)

    `panda contest archive` starts from this. It is a 409 while a stage is being played.
    """
    return archive.index(arena())


@routes.get("/contest/stages/<stage>/replays", access=Access.STAFF)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Replay])
def list_stage_replays(query: dict[str, Any], stage: str) -> Listing[Replay]:
    """The replays of all a stage's tables, and of its knockout (staff)

    A page has at most 100. It may be short, or empty, and still have a `next`.
    """
    return listing(archive.replays(arena(), stage, **query))


@routes.post("/contest/erasure", access=Access.ADMIN)
@routes.arguments(ErasureSchema)
@routes.response(200, ErasedPerson)
@routes.alt_response(404, "NOT_FOUND")
@routes.alt_response(409, "CONFLICT")
def erase_person(body: dict[str, Any]) -> ErasedPerson:
    """Erase a person for good (admin)

    Their name, ids and key go, and the reasons given about their teams. A team that no one else has been in
    loses its alias, hand-ins, practice bots and notes, and is a 409 while its entry is playing. Its games
    still count for its opponents, so no grade changes. Other teams keep their code, and lose an alias or a
    receipt's file name that has the person's name in it.
    """
    return erasure.erase(arena(), account(), **body)


@routes.get("/contest/erasure", access=Access.ADMIN)
@routes.response(200, ErasureProgress)
def get_erasure_progress() -> ErasureProgress:
    """Whether those who were erased are gone from Redis's files too (admin)"""
    return erasure.progress(arena())
