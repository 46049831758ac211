"""The routes for bots, their versions, checks and faults."""

from typing import Any

from flask import Response
from marshmallow import Schema, ValidationError, fields, validates_schema
from msgspec.structs import asdict

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Name, QueryNumber, WholeNumber, one_of, text
from arena.api.paging import PageQuery, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, idempotency_key
from arena.api.routes import LOCATION_HEADER, Routes, no_content
from arena.core.model import Uploaded, page_of
from arena.http.context import arena, link
from arena.http.sharing import shared
from arena.service import bots, games, leaderboard, moderation, uploads
from sdk.api_replies.bots import (
    BOT_STATUSES,
    WHO_MAY_ENTER,
    Check,
    FaultRecord,
    LabelledBot,
    PublicBot,
    RegisteredBot,
    Version,
)
from sdk.api_replies.common import Listing
from sdk.protocol.urls import MAX_URL_CHARS, exact_url
from sdk.protocol.wire import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, MOST_GAMES_AT_ONCE

routes = Routes("bots", "A bot is at a URL, connects to the arena, or is uploaded.")

MAX_LABEL_CHARS = 80

_URL = {
    "description": "It is called exactly as written, and must be public or on an allowed network.",
    "maxLength": MAX_URL_CHARS,
    "pattern": "^https?://",
}


class Url(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        url = super()._deserialize(value, *args, **kwargs).strip()
        try:
            exact_url(url)
        except ValueError as error:
            raise ValidationError(str(error)) from None
        return url


class _BotSettingsSchema(Schema):
    hosting = one_of(
        ("url", "connected"),
        "At first `url`, which needs a `url`. A `connected` bot opens a WebSocket to the arena, and is "
        "`down` while it has none. A bot becomes `uploaded` by an upload.",
    )
    code_digest = text(128, "Names a connected bot's code, such as a hash of its files.", allow_none=True)
    description = text(500, "Shown to everyone.")
    secret = text(256, "Signs every request to the bot. Null takes it away.", least=1, allow_none=True)
    max_games = WholeNumber(
        1, MOST_GAMES_AT_ONCE, "How many games it may be in at once, over all tournaments. At first 4."
    )
    min_timeout_ms = WholeNumber(
        MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with a lower `timeout_ms`. At first 50."
    )
    entry = one_of(WHO_MAY_ENTER, "Who may enter it in a tournament, besides the admin. At first `anyone`.")
    ladder = Flag(metadata={"description": "Whether the ladder may schedule it. At first true."})


class NewBotSchema(_BotSettingsSchema):
    name = Name("rocky", required=True)
    label = text(MAX_LABEL_CHARS, "For its first version.", load_default=None)
    url = Url(metadata=_URL | {"examples": ["http://localhost:8080/"]})

    @validates_schema(skip_on_field_errors=False, pass_original=True)
    def _require_url(self, _: object, sent: dict[str, Any], **__: object) -> None:
        if "url" not in sent and sent.get("hosting") != "connected":
            raise ValidationError("Missing data for required field.", "url")


class BotChangeSchema(_BotSettingsSchema):
    name = Name("rocky")
    url = Url(metadata=_URL)
    label = text(MAX_LABEL_CHARS, "For the new version, if this starts one.", load_default=None)
    keep_version = Flag(
        load_default=False, metadata={"description": "Start no new version: the same code has only moved."}
    )


class BotsQuery(PageQuery):
    owner = text(200, "An account's name.", load_default=None, allow_none=False)
    status = one_of(BOT_STATUSES, "Left out: all but the retired.", load_default=None, allow_none=False)


class NewVersionSchema(Schema):
    label = text(MAX_LABEL_CHARS, "What changed, or a commit.", load_default=None)


class FaultsQuery(PageQuery):
    game = text(64, "A game's id.", load_default=None, allow_none=False)
    version = QueryNumber(1, 10**9, "Only this version's faults.", load_default=None, allow_none=False)


@routes.post("/bots", access=Access.KEY)
@routes.arguments(NewBotSchema)
@routes.response(201, RegisteredBot, headers=LOCATION_HEADER)
@routes.alt_response(409, "CONFLICT")
def register_bot(body: dict[str, Any]) -> tuple[PublicBot, dict[str, str]]:
    """Register a bot

    Its name must be unique in the arena. One at a URL is sent a real decision, and must answer it within 10
    seconds.
    """
    name, label = body.pop("name"), body.pop("label")
    bot = bots.register(arena(), account(), name, body, label)
    return bots.view(bot, account()), {"Location": link(f"/api/v1/bots/{bot.name}")}


@routes.get("/bots")
@routes.arguments(BotsQuery, location="query")
@routes.response(200, Listing[RegisteredBot])
@shared()
def list_bots(query: dict[str, Any]) -> Listing[PublicBot]:
    """List the bots, the oldest first"""
    page = page_of(bots.listed(arena(), query["owner"], query["status"]), query["limit"], query["cursor"])
    asker = viewer()
    return listing(page.map(lambda bot: bots.view(bot, asker)))


@routes.get("/bots/<name>")
@routes.response(200, RegisteredBot)
def get_bot(name: str) -> PublicBot:
    """One bot"""
    return bots.view(bots.find(arena(), name), viewer())


@routes.patch("/bots/<name>", access=Access.KEY)
@routes.arguments(BotChangeSchema, required=False)
@routes.response(200, RegisteredBot)
@routes.alt_response(409, "CONFLICT")
def change_bot(body: dict[str, Any], name: str) -> PublicBot:
    """Change a bot's URL or settings

    A new `url` is checked first, and so is the same `url` if a `secret` (even null) comes with it. If the
    check fails, nothing changes.

    A new `url`, a new `code_digest`, or `hosting` changed to `connected` starts a new version, unless
    `keep_version` is true.

    `entry` and `min_timeout_ms` apply when a tournament starts. To get a bot out of one that has started,
    retire it.

    Only the admin may send a new `name`, and it must come alone.
    """
    bot = bots.find_own(arena(), name, account())
    keep_version, label = body.pop("keep_version"), body.pop("label")
    if "name" in body:
        renamed = moderation.rename_bot(
            arena(), bot, body.pop("name"), account(), has_other_changes=bool(body)
        )
        return bots.view(renamed, account())
    return bots.view(bots.change(arena(), bot, account(), body, keep_version, label), account())


@routes.delete("/bots/<name>", access=Access.KEY)
@routes.response(204)
def retire_bot(name: str) -> Response:
    """Retire a bot

    It is withdrawn from its tournaments, and its games stay. Only its owner can register the name again, as
    its next version.
    """
    bots.retire(arena(), bots.find_own(arena(), name, account()))
    return no_content()


@routes.post("/bots/<name>/versions", access=Access.KEY)
@routes.arguments(NewVersionSchema, required=False)
@routes.response(201, LabelledBot)
@routes.alt_response(409, "CONFLICT")
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def add_version(body: dict[str, Any], name: str) -> LabelledBot:
    """Say that new code runs at the same URL, which starts a new rating

    For an uploaded bot this is a 409: upload it again.
    """
    bot = bots.find_own(arena(), name, account())
    bot = bots.add_version(arena(), bot, account(), body["label"], idempotency_key())
    return LabelledBot(**asdict(bots.own_view(bot)), label=body["label"])


@routes.get("/bots/<name>/versions")
@routes.arguments(PageQuery, location="query")
@routes.response(200, Listing[Version])
@shared()
def list_versions(query: dict[str, Any], name: str) -> Listing[Version]:
    """A bot's versions and their ratings, the newest first"""
    return listing(page_of(leaderboard.history(arena(), bots.find(arena(), name)), **query))


@routes.post("/bots/<name>/check", access=Access.KEY)
@routes.response(200, Check)
@routes.alt_response(409, "CONFLICT")
def check_bot(name: str) -> Check:
    """Send a bot every kind of decision, then `max_games` at once

    An uploaded bot is started in the sandbox, and is sent one at a time, as in its games. Passing makes a
    `down` bot `active`.
    """
    bot = bots.find_own(arena(), name, account())
    findings = (uploads.check_again if isinstance(bot.hosting, Uploaded) else bots.check)(arena(), bot)
    return Check(all(finding.ok for finding in findings), findings)


@routes.get("/bots/<name>/faults", access=Access.KEY)
@routes.arguments(FaultsQuery, location="query")
@routes.response(200, Listing[FaultRecord])
def list_faults(query: dict[str, Any], name: str) -> Listing[FaultRecord]:
    """A bot's latest faults, the newest first (its owner and staff)"""
    faults = games.faults(arena(), bots.find_readable(arena(), name, account(), "faults"), query.pop("game"))
    if version := query.pop("version"):
        faults = [fault for fault in faults if fault.version == version]
    return listing(page_of(faults, **query))
