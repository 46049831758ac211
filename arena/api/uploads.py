"""The routes for uploading a bot's code, following its check, and downloading it again."""

import re
from typing import Any

from flask import Response, send_file
from marshmallow import Schema, fields

from arena.api.access import Access, account
from arena.api.bots import MAX_LABEL_CHARS
from arena.api.fields import QueryNumber, one_of, text
from arena.api.paging import PageQuery, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, arrived_at, idempotency_key, raw_body
from arena.api.routes import LOCATION_HEADER, Routes
from arena.core.errors import Invalid, NotFound
from arena.core.names import clean_name
from arena.http.context import arena, link
from arena.service import bots, uploads
from sdk.api_replies.bots import WHO_MAY_ENTER
from sdk.api_replies.common import Listing
from sdk.api_replies.uploads import SandboxInfo, Upload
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
        "Which of the files is the bot: a file, as in `my_bot.py` or `my_bot.py:name`, `.` for the folder, "
        "or a folder in it that has a `bot.py`, as in `src/`. Left out, it is the folder if that has a "
        "`bot.py` or a `bot.toml`, then the only Python or JavaScript file at the top, then the only bot "
        "further down. Tests and `setup.py` are passed over. Parameters may follow, as in "
        "`my_bot.py?draw=3`, or stand alone, as in `?draw=3`. They are part of the version, but not of "
        "`sha256`.",
    )
    label = text(MAX_LABEL_CHARS, "For the version: what changed, or a commit.")
    description = text(500, "Shown to everyone. Like the settings below, it is set if the upload passes.")
    max_games = QueryNumber(1, MOST_GAMES_AT_ONCE, "How many games it may be in at once.")
    min_timeout_ms = QueryNumber(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with less time.")
    entry = one_of(WHO_MAY_ENTER, "Who may enter it in a tournament.")
    ladder = fields.Boolean(metadata={"description": "Whether the ladder may schedule it."})


@routes.get("/sandbox")
@routes.response(200, SandboxInfo)
def get_sandbox() -> SandboxInfo:
    """Whether this arena takes uploads, what they can use, and their limits"""
    return uploads.terms(arena())


@routes.post(
    "/bots/<name>/uploads", access=Access.KEY, raw_body=lambda settings: uploads.UploadSizes.of(settings).zip
)
@routes.arguments(NewUploadQuery, location="query")
@routes.response(202, Upload, headers=LOCATION_HEADER)
@routes.alt_response(409, "CONFLICT")
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def upload_bot(query: dict[str, Any], name: str) -> tuple[Upload, dict[str, str]]:
    """Upload a bot's files, as a zip, a tar or a tar.gz

    They are built and checked in the sandbox. If they pass, they become the next version of your bot of this
    name, or a new bot. A failure changes nothing. The files and `bot` that it runs already keep their
    version, its label and its rating, and change only the settings.

    An account's uploads are checked in the order of their arrival. Follow the `Location` until the `status`
    is no longer `pending`.

    An arena that takes no uploads answers 403, one whose workers have no sandbox 409, and one with no worker
    503.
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
    return uploads.view(upload), {"Location": link(f"/api/v1/uploads/{upload.id}")}


@routes.get("/bots/<name>/uploads", access=Access.KEY)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Upload])
def list_bot_uploads(query: dict[str, Any], name: str) -> Listing[Upload]:
    """A bot's uploads, the newest first (its owner and the admin)"""
    bot = bots.find_own(arena(), name, account())
    return listing(uploads.listed(arena(), bot.owner_id, bot.name, **query).map(uploads.view))


@routes.get("/uploads", access=Access.KEY)
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Upload])
def list_uploads(query: dict[str, Any]) -> Listing[Upload]:
    """Your uploads, the newest first, with those that never made a bot"""
    return listing(uploads.listed(arena(), account().id, **query).map(uploads.view))


@routes.get("/uploads/<id>", access=Access.KEY)
@routes.response(200, Upload)
def get_upload(id: str) -> Upload:
    """An upload's outcome and receipt (its owner and staff)"""
    return uploads.view(uploads.find_own(arena(), id, account()))


@routes.get("/bots/<name>/versions/<version>/files", access=Access.KEY)
@routes.alt_response(200, **ZIP_REPLY)
@routes.alt_response(429, "TOO_MANY_REQUESTS")
def download_files(name: str, version: str) -> Response:
    """An uploaded version's files, as a zip (its owner and staff)"""
    bot = bots.find_readable(arena(), name, account(), "code")
    file = uploads.zip_of(arena(), bot, version_number(version))
    return send_file(file, "application/zip", as_attachment=True, download_name=f"{bot.name}-v{version}.zip")


def version_number(in_path: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", in_path):
        raise NotFound("A version is a number, as in /versions/1/files.")
    return int(in_path)
