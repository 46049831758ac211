"""Bots, their versions, checks and faults."""

from collections.abc import Mapping
from typing import Any

from flask import Response
from marshmallow import Schema, ValidationError, fields

from arena.api.fields import Flag, Name, PageQuery, ReplySchema, Time, WholeNumber, list_of, one_of, text
from arena.api.request import account, listing, viewer
from arena.api.routes import Routes
from arena.api.rows import RatingSchema
from arena.core.model import BOT_STATUSES, Page, page_of
from arena.http.context import arena, link
from arena.service import bots, games, leaderboard
from sdk.protocol.urls import MAX_URL_CHARS, exact_url
from sdk.protocol.wire import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, MOST_GAMES_AT_ONCE, Fault

routes = Routes("bots", "A bot is one URL, which the arena calls for each decision.")

_ENTRIES = ("anyone", "owner")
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
    description = text(500, "Shown to everyone.")
    secret = text(256, "If given, every request to the bot is signed with it.", least=1, allow_none=True)
    max_games = WholeNumber(1, MOST_GAMES_AT_ONCE, "How many games it may be in at once. At first 4.")
    min_timeout_ms = WholeNumber(
        MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with less time. At first 50."
    )
    entry = one_of(_ENTRIES, "Who may enter it in a tournament. At first `anyone`.")
    ladder = Flag(metadata={"description": "Whether the ladder may schedule it. At first true."})


class NewBotSchema(_BotSettingsSchema):
    name = Name("rocky", required=True)
    url = Url(required=True, metadata=_URL | {"examples": ["http://localhost:8080/"]})


class BotChangeSchema(_BotSettingsSchema):
    url = Url(metadata=_URL | {"description": "A new one is checked, and starts a new version."})
    keep_version = Flag(load_default=False, metadata={"description": "The same code has only moved."})


class BotSchema(ReplySchema):
    name = fields.String()
    owner = fields.String()
    description = fields.String()
    version = fields.Integer()
    status = one_of(BOT_STATUSES, "A `down` bot's games wait until it answers.")
    max_games = fields.Integer()
    min_timeout_ms = fields.Integer()
    entry = one_of(_ENTRIES, "Who may enter it in a tournament.")
    ladder = fields.Boolean()
    created_at = Time()
    url = fields.String(metadata={"optional": True, "description": "Only for its owner and the admin."})
    signed = fields.Boolean(metadata={"optional": True, "description": "It has a secret. Shown with `url`."})


class BotsQuery(PageQuery):
    owner = text(200, "An account's name.", load_default=None, allow_none=False)
    status = one_of(BOT_STATUSES, "Left out: all but the retired.", load_default=None, allow_none=False)


class NewVersionSchema(Schema):
    label = text(80, "What changed, or a commit.", load_default=None)


class LabelledBotSchema(BotSchema):
    label = fields.String(allow_none=True)


class VersionRatingSchema(RatingSchema):
    table_size = fields.Integer()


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
    seat = fields.Integer()
    decision = fields.Integer(metadata={"description": "The request's `decision.number`."})
    fault = one_of(tuple(fault.value for fault in Fault), "Its kind.")
    detail = fields.String()
    request = fields.Dict(metadata={"description": "What the bot was sent."})
    reply = fields.String(metadata={"description": "The start of the reply's body."})
    at = Time()


@routes.on("POST", "/bots", also=(409,))
@routes.body(NewBotSchema)
@routes.gives(201, BotSchema, located=True)
def register_bot(body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Register a bot

    It is sent one real decision, and must answer it within 10 seconds.
    """
    bot = bots.register(arena(), account(), body.pop("name"), body)
    return bots.shown(bot, account()), {"Location": link(f"/api/v1/bots/{bot.name}")}


@routes.on("GET", "/bots")
@routes.query(BotsQuery)
@routes.gives(200, list_of(BotSchema))
def list_bots(query: dict[str, Any]) -> Mapping[str, Any]:
    """List the bots, the oldest first"""
    page = page_of(bots.listed(arena(), query["owner"], query["status"]), query["limit"], query["cursor"])
    asker = viewer()
    return listing(Page([bots.shown(bot, asker) for bot in page.items], page.cursor))


@routes.on("GET", "/bots/<name>")
@routes.gives(200, BotSchema)
def get_bot(name: str) -> dict[str, Any]:
    """One bot"""
    return bots.shown(bots.find(arena(), name), viewer())


@routes.on("PATCH", "/bots/<name>", also=(409,))
@routes.body(BotChangeSchema, required=False)
@routes.gives(200, BotSchema)
def change_bot(body: dict[str, Any], name: str) -> dict[str, Any]:
    """Change a bot's URL or settings"""
    bot, keep_version = bots.find_own(arena(), name, account()), body.pop("keep_version")
    return bots.shown(bots.change(arena(), bot, account(), body, keep_version), account())


@routes.on("DELETE", "/bots/<name>")
@routes.gives(204)
def retire_bot(name: str) -> Response:
    """Retire a bot

    Its games stay, and its name stays its owner's, who can register it again.
    """
    bots.retire(arena(), bots.find_own(arena(), name, account()))
    response = Response(status=204)
    del response.content_type  # Clients would try to parse the empty body.
    return response


@routes.on("POST", "/bots/<name>/versions", also=(409,))
@routes.body(NewVersionSchema, required=False)
@routes.gives(201, LabelledBotSchema)
def add_version(body: dict[str, Any], name: str) -> dict[str, Any]:
    """Say that new code runs at the same URL, which starts a new rating"""
    bot = bots.add_version(arena(), bots.find_own(arena(), name, account()), account(), body["label"])
    return bots.shown(bot, account()) | body


@routes.on("GET", "/bots/<name>/versions")
@routes.query(PageQuery)
@routes.gives(200, list_of(VersionSchema))
def list_versions(query: dict[str, Any], name: str) -> Mapping[str, Any]:
    """A bot's versions and their ratings, the newest first"""
    return listing(page_of(leaderboard.history(arena(), bots.find(arena(), name)), **query))


@routes.on("POST", "/bots/<name>/check", also=(409,))
@routes.gives(200, CheckSchema)
def check_bot(name: str) -> dict[str, Any]:
    """Send a bot every kind of decision, then `max_games` at once"""
    findings = bots.check(arena(), bots.find_own(arena(), name, account()))
    return {"ok": all(finding.ok for finding in findings), "checks": findings}


@routes.on("GET", "/bots/<name>/faults", keyed=True)
@routes.query(FaultsQuery)
@routes.gives(200, list_of(FaultReportSchema))
def list_faults(query: dict[str, Any], name: str) -> Mapping[str, Any]:
    """A bot's latest faults, the newest first (its owner and the admin)"""
    faults = games.faults(arena(), bots.find_own(arena(), name, account()), query.pop("game"))
    return listing(page_of(faults, **query))
