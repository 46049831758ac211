"""The routes for bots, their versions, checks and faults."""

from typing import Any

from flask import Response
from marshmallow import Schema, ValidationError, fields, validates_schema
from msgspec.structs import asdict

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Name, ReplySchema, Time, WholeNumber, one_of, text
from arena.api.paging import PageQuery, list_of, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, idempotency_key
from arena.api.routes import LOCATION_HEADER, Routes
from arena.api.rows import RatingSchema
from arena.core.model import BOT_STATUSES, HOSTINGS, Page, Uploaded, page_of
from arena.http.context import arena, link
from arena.service import bots, games, leaderboard, uploads
from sdk.protocol.urls import MAX_URL_CHARS, exact_url
from sdk.protocol.wire import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, MOST_GAMES_AT_ONCE, Fault

routes = Routes("bots", "A bot is at a URL, connects to the arena, or is uploaded.")

MAX_LABEL_CHARS = 80

ENTRIES = ("anyone", "owner")
_URL = {"maxLength": MAX_URL_CHARS, "pattern": "^https?://"}


class Url(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        url = super()._deserialize(value, *args, **kwargs).strip()
        try:
            exact_url(url)
        except ValueError as error:
            raise ValidationError(str(error)) from None
        return url


class _BotSettingsSchema(Schema):
    hosting = one_of(("url", "connected"), "`url` needs a `url`. A `connected` bot opens a WebSocket.")
    code_digest = text(
        128, "Names a connected bot's code. Another one starts a new version.", allow_none=True
    )
    description = text(500, "Shown to everyone.")
    secret = text(256, "If given, every request to the bot is signed with it.", least=1, allow_none=True)
    max_games = WholeNumber(1, MOST_GAMES_AT_ONCE, "How many games it may be in at once. At first 4.")
    min_timeout_ms = WholeNumber(
        MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with less time. At first 50."
    )
    entry = one_of(ENTRIES, "Who may enter it in a tournament. At first `anyone`.")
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
    url = Url(metadata=_URL | {"description": "A new one is checked, and starts a new version."})
    label = text(MAX_LABEL_CHARS, "For the new version, if this starts one.", load_default=None)
    keep_version = Flag(load_default=False, metadata={"description": "The same code has only moved."})


class BotSchema(ReplySchema):
    name = fields.String()
    owner = fields.String()
    description = fields.String()
    version = fields.Integer()
    status = one_of(BOT_STATUSES, "A `down` bot's games wait until it answers.")
    hosting = one_of(HOSTINGS, "Where its code runs.")
    max_games = fields.Integer()
    min_timeout_ms = fields.Integer()
    entry = one_of(ENTRIES, "Who may enter it in a tournament.")
    ladder = fields.Boolean()
    created_at = Time()
    url = fields.String(
        allow_none=True, metadata={"optional": True, "description": "Only for its owner and the admin."}
    )
    signed = fields.Boolean(metadata={"optional": True, "description": "It has a secret. Shown with `url`."})
    code_digest = fields.String(
        allow_none=True, metadata={"optional": True, "description": "Shown with `url`."}
    )
    sha256 = fields.String(
        allow_none=True,
        metadata={"optional": True, "description": "Of its uploaded files. Shown with `url`."},
    )


class BotsQuery(PageQuery):
    owner = text(200, "An account's name.", load_default=None, allow_none=False)
    status = one_of(BOT_STATUSES, "Left out: all but the retired.", load_default=None, allow_none=False)


class NewVersionSchema(Schema):
    label = text(MAX_LABEL_CHARS, "What changed, or a commit.", load_default=None)


class LabelledBotSchema(BotSchema):
    label = fields.String(allow_none=True)


class ChangeSchema(ReplySchema):
    since_version = fields.Integer(metadata={"description": "The last one before it with a rated game."})
    elo = fields.Float(metadata={"description": "How many rating points stronger it is than that one."})
    low = fields.Float(metadata={"description": "The lower end of that difference's 95% interval."})
    high = fields.Float()
    isolated = fields.Boolean(metadata={"description": "No chain of games links the two: it says nothing."})
    summary = fields.String(metadata={"description": "What this means, in words."})


class VersionRatingSchema(RatingSchema):
    table_size = fields.Integer()
    isolated = fields.Boolean(metadata={"description": "No chain of games links it to the main field."})
    change = fields.Nested(ChangeSchema, allow_none=True)


class VersionSchema(ReplySchema):
    version = fields.Integer()
    label = fields.String(allow_none=True)
    created_at = Time()
    ratings = fields.List(fields.Nested(VersionRatingSchema))


class FindingSchema(ReplySchema):
    name = fields.String()
    ok = fields.Boolean()
    latency_ms = fields.Integer()
    detail = fields.String()


class CheckSchema(ReplySchema):
    ok = fields.Boolean()
    checks = fields.List(fields.Nested(FindingSchema))


class FaultsQuery(PageQuery):
    game = text(64, "A game's id.", load_default=None, allow_none=False)


class FaultReportSchema(ReplySchema):
    game = fields.String()
    version = fields.Integer()
    seat = fields.Integer()
    decision = fields.Integer(metadata={"description": "The request's `decision.number`."})
    fault = one_of(tuple(fault.value for fault in Fault), "Its kind.")
    detail = fields.String()
    request = fields.Dict(metadata={"description": "What the bot was sent."})
    reply = fields.String(metadata={"description": "The start of the reply's body."})
    at = Time()


FaultList = list_of(FaultReportSchema)


@routes.post("/bots", access=Access.KEY)
@routes.arguments(NewBotSchema)
@routes.response(201, BotSchema, headers=LOCATION_HEADER)
@routes.alt_response(409, "CONFLICT")
def register_bot(body: dict[str, Any]) -> tuple[bots.BotView, dict[str, str]]:
    """Register a bot

    One at a URL is sent a real decision, and must answer it within 10 seconds.
    """
    name, label = body.pop("name"), body.pop("label")
    bot = bots.register(arena(), account(), name, body, label)
    return bots.view(bot, account()), {"Location": link(f"/api/v1/bots/{bot.name}")}


@routes.get("/bots")
@routes.arguments(BotsQuery, location="query")
@routes.response(200, list_of(BotSchema))
def list_bots(query: dict[str, Any]) -> dict[str, object]:
    """List the bots, the oldest first"""
    page = page_of(bots.listed(arena(), query["owner"], query["status"]), query["limit"], query["cursor"])
    asker = viewer()
    return listing(Page([bots.view(bot, asker) for bot in page.items], page.cursor))


@routes.get("/bots/<name>")
@routes.response(200, BotSchema)
def get_bot(name: str) -> bots.BotView:
    """One bot"""
    return bots.view(bots.find(arena(), name), viewer())


@routes.patch("/bots/<name>", access=Access.KEY)
@routes.arguments(BotChangeSchema, required=False)
@routes.response(200, BotSchema)
@routes.alt_response(409, "CONFLICT")
def change_bot(body: dict[str, Any], name: str) -> bots.BotView:
    """Change a bot's URL or settings"""
    bot = bots.find_own(arena(), name, account())
    keep_version, label = body.pop("keep_version"), body.pop("label")
    return bots.view(bots.change(arena(), bot, account(), body, keep_version, label), account())


@routes.delete("/bots/<name>", access=Access.KEY)
@routes.response(204)
def retire_bot(name: str) -> Response:
    """Retire a bot

    Its games stay, and its name stays its owner's, who can register it again.
    """
    bots.retire(arena(), bots.find_own(arena(), name, account()))
    response = Response(status=204)
    del response.content_type  # Clients would try to parse the empty body.
    return response


@routes.post("/bots/<name>/versions", access=Access.KEY)
@routes.arguments(NewVersionSchema, required=False)
@routes.response(201, LabelledBotSchema)
@routes.alt_response(409, "CONFLICT")
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def add_version(body: dict[str, Any], name: str) -> dict[str, Any]:
    """Say that new code runs at the same URL, which starts a new rating"""
    bot = bots.find_own(arena(), name, account())
    bot = bots.add_version(arena(), bot, account(), body["label"], idempotency_key())
    return asdict(bots.view(bot, account())) | body


@routes.get("/bots/<name>/versions")
@routes.arguments(PageQuery, location="query")
@routes.response(200, list_of(VersionSchema))
def list_versions(query: dict[str, Any], name: str) -> dict[str, object]:
    """A bot's versions and their ratings, the newest first"""
    return listing(page_of(leaderboard.history(arena(), bots.find(arena(), name)), **query))


@routes.post("/bots/<name>/check", access=Access.KEY)
@routes.response(200, CheckSchema)
@routes.alt_response(409, "CONFLICT")
def check_bot(name: str) -> dict[str, Any]:
    """Send a bot every kind of decision, then `max_games` at once

    An uploaded bot is started in the sandbox, and is sent one at a time, as in its games.
    """
    bot = bots.find_own(arena(), name, account())
    findings = (uploads.check_again if isinstance(bot.hosting, Uploaded) else bots.check)(arena(), bot)
    return {"ok": all(finding.ok for finding in findings), "checks": findings}


@routes.get("/bots/<name>/faults", access=Access.KEY)
@routes.arguments(FaultsQuery, location="query")
@routes.response(200, FaultList)
def list_faults(query: dict[str, Any], name: str) -> dict[str, object]:
    """A bot's latest faults, the newest first (its owner and the admin)"""
    faults = games.faults(arena(), bots.find_readable(arena(), name, account(), "faults"), query.pop("game"))
    return listing(page_of(faults, **query))
