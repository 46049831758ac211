"""Tournaments and their standings."""

from collections.abc import Mapping
from typing import Any, get_args

from flask import Response, request
from marshmallow import Schema, ValidationError, fields, validate

from arena.api.fields import Flag, Name, PageQuery, ReplySchema, Time, WholeNumber, list_of, one_of, text
from arena.api.request import account, listing, viewer
from arena.api.routes import Routes
from arena.api.rows import FormatQuery, RowSchema, csv_response
from arena.core.errors import Invalid
from arena.core.model import Format, Page, Status, TournamentOptions
from arena.http.context import arena, link
from arena.service import tournaments
from arena.service.entrants import MAX_ENTRANTS
from arena.service.standings import TournamentStandings, standings_of
from sdk.protocol.wire import MAX_RESERVE_MS, MAX_TIMEOUT_MS, MIN_TIMEOUT_MS

routes = Routes("tournaments", "Workers play a tournament's games as soon as it is posted.")

MAX_SEED_CHARS = 200
MAX_IDEMPOTENCY_KEY_CHARS = 255

_DEFAULT = TournamentOptions()
_SEED = {"type": ["integer", "string", "null"], "minLength": 1, "maxLength": MAX_SEED_CHARS}
_RULES = {"allOf": [{"$ref": "#/components/schemas/Rules"}]}
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "For a day, sending the same key and body again gives the same tournament.",
    "schema": {"type": "string", "maxLength": MAX_IDEMPOTENCY_KEY_CHARS},
}


def _check_seed(seed: object) -> None:
    is_number = type(seed) is int and -(2**63) <= seed < 2**64
    if not (is_number or (isinstance(seed, str) and 1 <= len(seed) <= MAX_SEED_CHARS)):
        raise ValidationError(
            f"Must be a 64-bit whole number, or a string of 1 to {MAX_SEED_CHARS} characters."
        )


class _OptionsSchema(Schema):
    table_size = WholeNumber(2, 4, "Players in each game.", load_default=_DEFAULT.table_size)
    format = one_of(
        get_args(Format),
        "Every combination of bots; only those with the first bot; or tables dealt anew each round.",
        load_default=_DEFAULT.format,
    )
    rounds = WholeNumber(1, 10**8, "Each seats every table in every rotation.", load_default=_DEFAULT.rounds)
    timeout_ms = WholeNumber(
        MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "For each decision.", load_default=_DEFAULT.timeout_ms
    )
    reserve_ms = WholeNumber(
        0, MAX_RESERVE_MS, "Each seat's extra time for a whole game.", load_default=_DEFAULT.reserve_ms
    )
    grace_s = WholeNumber(0, 600, "How long to wait for a bot that is down.", load_default=_DEFAULT.grace_s)
    seed = fields.Raw(
        load_default=None,
        validate=_check_seed,
        metadata={"shape": _SEED, "description": "Else random. Others see it only at the end."},
    )
    duplicate = Flag(load_default=False, metadata={"description": "A table's rotations share one deal."})
    one_per_owner = Flag(load_default=False, metadata={"description": "Only each account's newest bot."})
    rules = fields.Raw(metadata={"shape": _RULES, "description": "What is left out stays standard."})


class NewTournamentSchema(_OptionsSchema):
    bots = fields.List(
        Name("rocky"),
        validate=validate.Length(2, MAX_ENTRANTS, error="Name {min} to {max} bots."),
        metadata={"description": "Else every active bot.", "uniqueItems": True},
    )
    name = text(80, "Else one is made up.")


class SkippedSchema(ReplySchema):
    bot = fields.String()
    reason = fields.String()


class _HeadingSchema(ReplySchema):
    id = fields.String()
    name = fields.String()
    owner = fields.String()
    status = one_of(get_args(Status), "A cancelled one has ended once it has `finished_at`.")
    rated = fields.Boolean()
    games_total = fields.Integer()
    games_played = fields.Integer()
    bots = fields.List(fields.String())


class TournamentSchema(_OptionsSchema, _HeadingSchema):
    skipped = fields.List(fields.Nested(SkippedSchema))
    withdrawn = fields.List(fields.String())
    games_void = fields.Integer(metadata={"description": "Played, but with no result."})
    waiting = fields.List(fields.String(), metadata={"description": "What holds it up."})
    ladder = fields.Boolean()
    created_at = Time()
    finished_at = Time(allow_none=True)


class TournamentsQuery(PageQuery):
    status = one_of(get_args(Status), "Left out: any.", load_default=None, allow_none=False)
    ladder = fields.Boolean(load_default=False, metadata={"description": "List the ladder's, not people's."})


class StandingSchema(RowSchema):
    withdrawn = fields.Boolean()


class RecordSchema(ReplySchema):
    wins = fields.Integer()
    draws = fields.Integer()
    losses = fields.Integer()


class StandingsSchema(ReplySchema):
    items = fields.List(fields.Nested(StandingSchema))
    head_to_head = fields.Dict(
        keys=fields.String(),
        values=fields.Dict(keys=fields.String(), values=fields.Nested(RecordSchema)),
        metadata={
            "description": "`[a][b]` counts the games in which a outranked b, tied, and was outranked."
        },
    )


@routes.on("POST", "/tournaments")
@routes.body(NewTournamentSchema, required=False)
@routes.gives(202, TournamentSchema, located=True)
@routes.documents(parameters=[_IDEMPOTENCY_KEY])
def start_tournament(body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Start a tournament"""
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_IDEMPOTENCY_KEY_CHARS:
        raise Invalid(f"The Idempotency-Key is over {MAX_IDEMPOTENCY_KEY_CHARS} characters.")
    names, name = body.pop("bots", None), body.pop("name", "").strip()
    tournament = tournaments.start(arena(), account(), TournamentOptions(**body), names, name, key)
    location = link(f"/api/v1/tournaments/{tournament.id}")
    return tournaments.shown(arena(), tournament, account()), {"Location": location}


@routes.on("GET", "/tournaments")
@routes.query(TournamentsQuery)
@routes.gives(200, list_of(TournamentSchema))
def list_tournaments(query: dict[str, Any]) -> Mapping[str, Any]:
    """List the tournaments, the newest first"""
    page, asker = arena().store.tournaments.page(**query), viewer()
    return listing(Page([tournaments.shown(arena(), found, asker) for found in page.items], page.cursor))


@routes.on("GET", "/tournaments/<id>")
@routes.gives(200, TournamentSchema)
def get_tournament(id: str) -> dict[str, Any]:
    """One tournament, and how far it has got"""
    return tournaments.shown(arena(), arena().store.tournaments.get(id), viewer())


@routes.on("POST", "/tournaments/<id>/cancel", also=(409,))
@routes.gives(200, TournamentSchema)
def cancel_tournament(id: str) -> dict[str, Any]:
    """Cancel a tournament

    No new game starts. Those in play are played out, so that no one can drop the ones that they are losing.
    """
    tournament = arena().store.tournaments.get(id)
    tournaments.cancel(arena(), tournament, account())
    return tournaments.shown(arena(), tournament, account())


@routes.on("GET", "/tournaments/<id>/standings")
@routes.query(FormatQuery)
@routes.gives(200, StandingsSchema)
@routes.gives_text("text/csv", "The standings, live while it runs.")
def get_standings(query: dict[str, Any], id: str) -> TournamentStandings | Response:
    """A tournament's standings"""
    standings = standings_of(arena(), arena().store.tournaments.get(id))
    if query["format"] == "json":
        return standings
    return csv_response(StandingSchema(), standings.items, query["format"], f"standings-{id}")
