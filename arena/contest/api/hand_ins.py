"""The routes for handing in, and for where each team stands."""

from typing import Any

from flask import Response, send_file
from marshmallow import Schema

from arena.api.access import Access, account
from arena.api.bots import Url
from arena.api.fields import one_of, text
from arena.api.paging import PageQuery, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, arrived_at, idempotency_key, raw_body
from arena.api.routes import Routes
from arena.api.uploads import ZIP_REPLY
from arena.contest.api.people import MAX_REASON_CHARS
from arena.contest.core.roster import Team
from arena.contest.service import hand_ins, receipts, unused_files
from arena.core.errors import Invalid
from arena.core.model import AtUrl, page_of
from arena.http.context import arena
from arena.service import uploads
from sdk.api_replies.common import Listing
from sdk.api_replies.contest.hand_ins import Receipt, TeamStatus, UnusedFiles
from sdk.protocol.bot_archive import MAX_BOT_CHARS

routes = Routes("hand-ins", "A team's entry for a stage is its last good hand-in that arrived in time.")


class TeamQuery(Schema):
    team = text(
        200, "For staff: the team's name or alias. Else your own.", load_default=None, allow_none=False
    )


class TeamPageQuery(TeamQuery, PageQuery):
    pass


class TeamListQuery(PageQuery):
    stage = text(
        200,
        "Give only this one in each team's `stages`. With many stages, that is far quicker.",
        load_default=None,
        allow_none=False,
    )
    members = one_of(
        ("now", "stage"),
        "`stage` lists the teams as they are in that stage: with those who were in each at its deadline.",
        load_default="now",
    )


class _ForTeamSchema(TeamQuery):
    reason = text(MAX_REASON_CHARS, "Why staff hand in for the team. It goes in their log.", load_default="")
    appeal_in = text(
        200,
        "For staff: the stage that it is to correct. It counts in no other.",
        load_default=None,
        allow_none=False,
    )


class NewHandInQuery(_ForTeamSchema):
    bot = text(
        MAX_BOT_CHARS,
        "Which of the files is the bot, with any parameters, as for an upload.",
    )
    file_name = text(255, "The name of the file or folder, for the receipt. Else the bot's file's.")


class AddressHandInSchema(_ForTeamSchema):
    url = Url(metadata={"description": "Where the bot answers."})
    secret = text(256, "Signs each request to `url`.", least=1)
    bot = text(200, "In place of `url`: the name of one of the team's connected bots.")


def team_in(query: dict[str, Any], stage: str | None = None) -> Team:
    """Take `team` out of a request's fields, and give the team that the request is about."""
    return hand_ins.acting_for(arena(), account(), query.pop("team"), stage)


@routes.get("/contest/teams", access=Access.STAFF)
@routes.arguments(TeamListQuery, location="query")
@routes.response(200, Listing[TeamStatus])
@routes.alt_response(404, "NOT_FOUND")
def list_teams(query: dict[str, Any]) -> Listing[TeamStatus]:
    """Every team, with its members, its entries and its last hand-in (staff)"""
    has_stages_members = query.pop("members") == "stage"
    if has_stages_members and query["stage"] is None:
        raise Invalid.field("stage", "Say which stage's members to list.")
    return listing(receipts.statuses(arena(), has_stages_members=has_stages_members, **query))


@routes.get("/contest/status", access=Access.KEY)
@routes.arguments(TeamQuery, location="query")
@routes.response(200, TeamStatus)
@routes.alt_response(404, "NOT_FOUND")
def get_team_status(query: dict[str, Any]) -> TeamStatus:
    """What will play for your team in each stage, and its deadlines"""
    return receipts.status(arena(), team_in(query), account())


@routes.post(
    "/contest/hand-ins",
    access=Access.KEY,
    raw_body=lambda settings: uploads.UploadSizes.of(settings).zip,
    notes_arrival=True,
)
@routes.arguments(NewHandInQuery, location="query")
@routes.response(202, Receipt)
@routes.alt_response(404, "NOT_FOUND")
@routes.alt_response(409, "CONFLICT")
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def hand_in(query: dict[str, Any]) -> Receipt:
    """Hand in your team's entry, as a zip

    It is on time if its last byte is. Ask for its receipt until the `status` is no longer `pending`.
    """
    team = team_in(query, query["appeal_in"])
    return hand_ins.upload(
        arena(), account(), team, raw_body(), arrived_at(), idempotency_key=idempotency_key(), **query
    )


@routes.post("/contest/address-hand-ins", access=Access.KEY, notes_arrival=True)
@routes.arguments(AddressHandInSchema)
@routes.response(201, Receipt)
@routes.alt_response(404, "NOT_FOUND")
@routes.alt_response(409, "CONFLICT")
def hand_in_address(body: dict[str, Any]) -> Receipt:
    """Hand in a URL or a connected bot, on an arena that has no sandbox

    It must answer one decision at once.
    """
    if ("url" in body) == ("bot" in body):
        raise Invalid.field("url", "Give either a URL or a connected bot's name.")
    address = body["bot"] if "bot" in body else AtUrl(body["url"], body.get("secret"))
    team = team_in(body, body["appeal_in"])
    return hand_ins.hand_in_address(
        arena(), account(), team, address, arrived_at(), body["reason"], body["appeal_in"]
    )


@routes.get("/contest/hand-ins", access=Access.KEY)
@routes.arguments(TeamPageQuery, location="query")
@routes.response(200, Listing[Receipt])
@routes.alt_response(404, "NOT_FOUND")
def list_hand_ins(query: dict[str, Any]) -> Listing[Receipt]:
    """Your team's hand-ins, the last first"""
    return listing(page_of(receipts.listed(arena(), team_in(query)), **query))


@routes.get("/contest/hand-ins/<id>", access=Access.KEY)
@routes.arguments(TeamQuery, location="query")
@routes.response(200, Receipt)
def get_hand_in(query: dict[str, Any], id: str) -> Receipt:
    """A hand-in's outcome and receipt"""
    return receipts.one(arena(), team_in(query), id)


@routes.get("/contest/hand-ins/<id>/files", access=Access.KEY)
@routes.arguments(TeamQuery, location="query")
@routes.alt_response(200, **ZIP_REPLY)
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def download_hand_in(query: dict[str, Any], id: str) -> Response:
    """A hand-in's files, as a zip

    Those of one that failed its check are not kept.
    """
    team = team_in(query)
    file = hand_ins.zip_of(arena(), account(), team, id)
    return send_file(file, "application/zip", as_attachment=True, download_name=f"{team.name}-{id}.zip")


@routes.get("/contest/unused-files", access=Access.STAFF)
@routes.response(200, UnusedFiles)
def get_unused_files() -> UnusedFiles:
    """Count the hand-ins whose files can be deleted (staff)

    Kept are those that played in any result, each team's entry for every deadline, its last good hand-in,
    those for appeals, and those that came after the deadline of a stage that is still to be played.
    """
    return unused_files.find(arena())


@routes.delete("/contest/unused-files", access=Access.STAFF)
@routes.response(200, UnusedFiles)
def delete_unused_files() -> UnusedFiles:
    """Delete those hand-ins' files for good, and count them (staff)

    Their receipts stay, but an appeal can no longer choose them.
    """
    return unused_files.delete(arena(), account())
