"""Bots, their versions, checks and faults."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, ValidationError, fields

from arena.api.fields import Flag, Name, PageQuery, Time, list_of, one_of, text, whole
from arena.api.parsing import Routes
from arena.api.request import account, arena, link, listing, viewer
from arena.api.rows import RatingSchema
from arena.model import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, Page, page_of
from arena.service import bots, games, leaderboard
from sdk.protocol.urls import exact_url
from sdk.protocol.wire import Fault

routes = Routes("bots", "A bot is one URL, which the arena calls for each decision.")

_STATUSES = ("active", "down", "retired", "disabled")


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
    max_games = whole(1, 256, "How many games it may be in at once. At first 4.")
    min_timeout_ms = whole(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "No one may enter it with less time. At first 50.")
    entry = one_of(("anyone", "owner"), "Who may enter it in a tournament. At first `anyone`.")
    ladder = Flag(metadata={"description": "Whether the ladder may schedule it. At first true."})


class NewBotSchema(_BotSettingsSchema):
    name = Name(required=True, metadata={"examples": ["rocky"]})
    url = Url(required=True, metadata={"examples": ["http://localhost:8080/"]})


class BotChangeSchema(_BotSettingsSchema):
    url = Url(metadata={"description": "A new one is checked, and starts a new version."})
    keep_version = Flag(load_default=False, metadata={"description": "The same code has only moved."})


class BotSchema(Schema):
    name = fields.String(required=True)
    owner = fields.String(required=True)
    description = fields.String(required=True)
    version = fields.Integer(required=True)
    status = one_of(_STATUSES, "A `down` bot's games wait until it answers.", required=True)
    max_games = fields.Integer(required=True)
    min_timeout_ms = fields.Integer(required=True)
    entry = fields.String(required=True)
    ladder = fields.Boolean(required=True)
    created_at = Time(required=True)
    url = fields.String(metadata={"description": "Only for its owner and the admin."})
    signed = fields.Boolean(metadata={"description": "Whether it has a secret. Only for the same two."})


class BotsQuery(PageQuery):
    owner = text(200, "An account's name.", load_default=None, allow_none=False)
    status = one_of(_STATUSES, "Left out: all but the retired.", load_default=None, allow_none=False)


class NewVersionSchema(Schema):
    label = text(80, "What changed, or a commit.", load_default=None)


class LabelledBotSchema(BotSchema):
    label = fields.String(required=True, allow_none=True)


class VersionRatingSchema(RatingSchema):
    table_size = fields.Integer(required=True)


class VersionSchema(Schema):
    version = fields.Integer(required=True)
    label = fields.String(required=True, allow_none=True)
    created_at = Time(required=True)
    ratings = fields.List(fields.Nested(VersionRatingSchema), required=True)


class FindingSchema(Schema):
    name = fields.String(required=True)
    ok = fields.Boolean(required=True)
    latency_ms = fields.Integer(required=True)
    detail = fields.String(required=True)


class CheckSchema(Schema):
    ok = fields.Boolean(required=True)
    checks = fields.List(fields.Nested(FindingSchema), required=True)


class FaultsQuery(PageQuery):
    game = text(64, "A game's id.", load_default=None, allow_none=False)


class FaultSchema(Schema):
    game = fields.String(required=True)
    seat = fields.Integer(required=True)
    decision = fields.Integer(required=True, metadata={"description": "The request's `decision.number`."})
    fault = fields.Enum(Fault, by_value=True, required=True)
    detail = fields.String(required=True)
    request = fields.Dict(required=True)
    reply = fields.String(required=True, metadata={"description": "The start of the reply's body."})
    at = Time(required=True)


@routes.on("POST", "/bots")
@routes.body(NewBotSchema)
@routes.gives(201, BotSchema)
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


@routes.on("PATCH", "/bots/<name>")
@routes.body(BotChangeSchema)
@routes.gives(200, BotSchema)
def change_bot(body: dict[str, Any], name: str) -> dict[str, Any]:
    """Change a bot's URL or settings"""
    bot, keep_version = bots.find_own(arena(), name, account()), body.pop("keep_version")
    return bots.shown(bots.change(arena(), bot, account(), body, keep_version), account())


@routes.on("DELETE", "/bots/<name>")
@routes.gives(204)
def retire_bot(name: str) -> None:
    """Retire a bot

    Its games stay, and its name stays its owner's, who can register it again.
    """
    bots.retire(arena(), bots.find_own(arena(), name, account()))


@routes.on("POST", "/bots/<name>/versions")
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


@routes.on("POST", "/bots/<name>/check")
@routes.gives(200, CheckSchema)
def check_bot(name: str) -> dict[str, Any]:
    """Send a bot every kind of decision, then `max_games` at once"""
    findings = bots.check(arena(), bots.find_own(arena(), name, account()))
    return {"ok": all(finding.ok for finding in findings), "checks": findings}


@routes.on("GET", "/bots/<name>/faults", keyed=True)
@routes.query(FaultsQuery)
@routes.gives(200, list_of(FaultSchema))
def list_faults(query: dict[str, Any], name: str) -> Mapping[str, Any]:
    """A bot's latest faults, the newest first (its owner and the admin)"""
    faults = games.faults(arena(), bots.find_own(arena(), name, account()), query.pop("game"))
    return listing(page_of(faults, **query))
