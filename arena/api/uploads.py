"""The routes for uploading a bot's code, following its check, and downloading it again."""

import re
from typing import Any

from flask import Response, send_file
from marshmallow import Schema, fields

from arena.api.access import Access, account
from arena.api.bots import ENTRIES, MAX_LABEL_CHARS
from arena.api.fields import QueryNumber, ReplySchema, Time, one_of, text
from arena.api.paging import PageQuery, list_of, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, arrived_at, idempotency_key, raw_body
from arena.api.routes import LOCATION_HEADER, Routes
from arena.core.errors import Invalid, NotFound
from arena.core.model import UPLOAD_STATUSES, StoredUpload
from arena.core.names import clean_name
from arena.http.context import arena, link
from arena.service import bots, uploads
from sdk.protocol.bot_archive import MAX_BOT_CHARS
from sdk.protocol.wire import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, MOST_GAMES_AT_ONCE

routes = Routes("uploads", "A bot's code, which the arena keeps and runs in a sandbox.")

ZIP_REPLY = {
    "schema": {"type": "string", "format": "binary"},
    "content_type": "application/zip",
    "description": "The files, as they were handed in.",
    "success": True,
}


class NewUploadQuery(Schema):
    bot = text(
        MAX_BOT_CHARS,
        "Which file or folder is the bot, as in `my_bot.py`, with any parameters, as in `my_bot.py?draw=3`."
        " Left out: the folder, or its only one.",
    )
    label = text(MAX_LABEL_CHARS, "For the version: what changed, or a commit.")
    description = text(500, "Shown to everyone. Like the settings below, it is set if the upload passes.")
    max_games = QueryNumber(1, MOST_GAMES_AT_ONCE, "How many games it may be in at once.")
    min_timeout_ms = QueryNumber(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with less time.")
    entry = one_of(ENTRIES, "Who may enter it in a tournament.")
    ladder = fields.Boolean(metadata={"description": "Whether the ladder may schedule it."})


class UploadSchema(ReplySchema):
    id = fields.String()
    name = fields.String(metadata={"description": "The bot's."})
    status = one_of(
        UPLOAD_STATUSES, "`error` is the arena's own trouble. It tries again each hour, for 3 days."
    )
    message = fields.String(
        allow_none=True, metadata={"description": "Why it failed, waits or kept the version."}
    )
    version = fields.Integer(allow_none=True, metadata={"description": "The one that it is, if it passed."})
    sha256 = fields.String(metadata={"description": "Of the files' paths and contents."})
    arrived_at = Time(metadata={"description": "When its last byte reached the arena."})
    checked_at = Time(allow_none=True)
    label = fields.String(allow_none=True)
    bot = fields.String(metadata={"description": "Which of its files is the bot. `.` is the folder."})
    files = fields.Integer(metadata={"description": "How many."})
    size = fields.Integer(metadata={"description": "In bytes, unpacked."})


_UploadList = list_of(UploadSchema)


class RuntimesSchema(ReplySchema):
    python = fields.String(metadata={"description": "Its version."})
    packages = fields.Dict(fields.String(), fields.String(), metadata={"description": "Python's."})
    programs = fields.Dict(fields.String(), fields.String(), metadata={"description": "For a `bot.toml`."})


class SandboxSchema(ReplySchema):
    available = fields.Boolean(metadata={"description": "Whether uploads are taken now."})
    problem = fields.String(allow_none=True, metadata={"description": "Why not, and the cure."})
    runtimes = fields.Nested(RuntimesSchema, allow_none=True)
    zip_bytes = fields.Integer()
    unpacked_bytes = fields.Integer()
    account_bytes = fields.Integer(metadata={"description": "For all of an account's versions."})
    files = fields.Integer()
    memory_mb = fields.Integer()
    processes = fields.Integer(metadata={"description": "Threads count too."})
    scratch_mb = fields.Integer()
    load_s = fields.Integer()
    build_s = fields.Integer()
    cpu_s_per_day = fields.Integer(metadata={"description": "For each account's practice."})


@routes.get("/sandbox")
@routes.response(200, SandboxSchema)
def get_sandbox() -> uploads.UploadTerms:
    """Whether this arena takes uploads, what they can use, and their limits"""
    return uploads.terms(arena())


@routes.post(
    "/bots/<name>/uploads", access=Access.KEY, raw_body=lambda settings: uploads.UploadSizes.of(settings).zip
)
@routes.arguments(NewUploadQuery, location="query")
@routes.response(202, UploadSchema, headers=LOCATION_HEADER)
@routes.alt_response(409, "CONFLICT")
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def upload_bot(query: dict[str, Any], name: str) -> tuple[StoredUpload, dict[str, str]]:
    """Upload a bot's files, as a zip

    They are built and checked in the sandbox. If they pass, they become the next version of your bot of this
    name, or a new bot. The files that it runs already keep their version.
    Follow the `Location` until the `status` is no longer `pending`.
    """
    try:
        name = clean_name(name)
    except ValueError as error:
        raise Invalid.field("name", str(error)) from None
    bot, label = query.pop("bot", None), query.pop("label", None)
    upload = uploads.receive(
        arena(), account(), name, raw_body(), arrived_at(),
        bot=bot, label=label, settings=query, idempotency_key=idempotency_key(),
    )  # fmt: skip
    return upload, {"Location": link(f"/api/v1/uploads/{upload.id}")}


@routes.get("/bots/<name>/uploads", access=Access.KEY)
@routes.arguments(PageQuery, location="query")
@routes.response(200, _UploadList)
def list_bot_uploads(query: dict[str, Any], name: str) -> dict[str, object]:
    """A bot's uploads, the newest first (its owner and the admin)"""
    bot = bots.find_own(arena(), name, account())
    return listing(uploads.listed(arena(), bot.owner_id, bot.name, **query))


@routes.get("/uploads", access=Access.KEY)
@routes.arguments(PageQuery, location="query")
@routes.response(200, _UploadList)
def list_uploads(query: dict[str, Any]) -> dict[str, object]:
    """Your uploads, the newest first, with those that never made a bot"""
    return listing(uploads.listed(arena(), account().id, **query))


@routes.get("/uploads/<id>", access=Access.KEY)
@routes.response(200, UploadSchema)
def get_upload(id: str) -> StoredUpload:
    """An upload's outcome and receipt (its owner and the admin)"""
    return uploads.find_own(arena(), id, account())


@routes.get("/bots/<name>/versions/<version>/files", access=Access.KEY)
@routes.alt_response(200, **ZIP_REPLY)
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def download_files(name: str, version: str) -> Response:
    """An uploaded version's files, as a zip (its owner and the admin)"""
    bot = bots.find_readable(arena(), name, account(), "code")
    if not re.fullmatch("[0-9]{1,9}", version):
        raise NotFound("A version is a number, as in /versions/1/files.")
    file = uploads.zip_of(arena(), bot, int(version))
    return send_file(file, "application/zip", as_attachment=True, download_name=f"{bot.name}-v{version}.zip")
