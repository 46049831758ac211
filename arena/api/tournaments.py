"""Tournaments and their standings."""

from collections.abc import Mapping
from typing import Any, get_args

from flask import Response, request
from marshmallow import Schema, ValidationError, fields, validate

from arena.api.fields import Flag, Name, PageQuery, Time, list_of, one_of, text, whole
from arena.api.parsing import Routes
from arena.api.request import account, arena, link, listing, viewer
from arena.api.rows import FormatQuery, RowSchema, csv_response
from arena.errors import Invalid
from arena.model import MAX_TIMEOUT_MS, MIN_TIMEOUT_MS, Format, Options, Page, Status
from arena.service import tournaments
from arena.service.entrants import MAX_ENTRANTS
from arena.service.standings import Standings, standings_of

routes = Routes("tournaments", "Workers play a tournament's games as soon as it is posted.")

MAX_SEED_CHARS = 200
MAX_IDEMPOTENCY_KEY_CHARS = 255

_DEFAULT = Options()
_SEED = {"type": ["integer", "string", "null"]}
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
    table_size = whole(2, 4, "Players in each game.", load_default=_DEFAULT.table_size)
    format = one_of(
        get_args(Format),
        "Every combination of bots; only those with the first bot; or tables dealt anew each round.",
        load_default=_DEFAULT.format,
    )
    rounds = whole(1, 10**8, "Each seats every table in every rotation.", load_default=_DEFAULT.rounds)
    timeout_ms = whole(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "For each decision.", load_default=_DEFAULT.timeout_ms)
    reserve_ms = whole(
        0, 60_000, "Each seat's extra time for a whole game.", load_default=_DEFAULT.reserve_ms
    )
    grace_s = whole(0, 600, "How long to wait for a bot that is down.", load_default=_DEFAULT.grace_s)
    seed = fields.Raw(
        load_default=None, validate=_check_seed, metadata=_SEED | {"description": "Else random."}
    )
    duplicate = Flag(load_default=False, metadata={"description": "A table's rotations share one deal."})
    one_per_owner = Flag(load_default=False, metadata={"description": "Only each account's newest bot."})
    rules = fields.Dict(load_default=dict, metadata={"description": "Changes to the standard rules."})


class NewTournamentSchema(_OptionsSchema):
    bots = fields.List(
        Name(), validate=validate.Length(2, MAX_ENTRANTS), metadata={"description": "Else every active bot."}
    )
    name = text(80, "Else one is made up.")


class SkippedSchema(Schema):
    bot = fields.String(required=True)
    reason = fields.String(required=True)


class _HeadingSchema(Schema):
    id = fields.String(required=True)
    name = fields.String(required=True)
    owner = fields.String(required=True)
    status = one_of(get_args(Status), "A cancelled one has ended once it has `finished_at`.", required=True)
    rated = fields.Boolean(required=True)
    games_total = fields.Integer(required=True)
    games_played = fields.Integer(required=True)
    bots = fields.List(fields.String(), required=True)


class TournamentSchema(_OptionsSchema, _HeadingSchema):
    skipped = fields.List(fields.Nested(SkippedSchema), required=True)
    withdrawn = fields.List(fields.String(), required=True)
    games_void = fields.Integer(required=True, metadata={"description": "Played, but with no result."})
    waiting = fields.List(fields.String(), required=True, metadata={"description": "What holds it up."})
    ladder = fields.Boolean(required=True)
    created_at = Time(required=True)
    finished_at = Time(required=True, allow_none=True)


class TournamentsQuery(PageQuery):
    status = one_of(get_args(Status), "Left out: any.", load_default=None, allow_none=False)
    ladder = fields.Boolean(load_default=False, metadata={"description": "List the ladder's, not people's."})


class StandingSchema(RowSchema):
    withdrawn = fields.Boolean(required=True)


class RecordSchema(Schema):
    wins = fields.Integer(required=True)
    draws = fields.Integer(required=True)
    losses = fields.Integer(required=True)


class StandingsSchema(Schema):
    items = fields.List(fields.Nested(StandingSchema), required=True)
    head_to_head = fields.Dict(
        keys=fields.String(),
        values=fields.Dict(keys=fields.String(), values=fields.Nested(RecordSchema)),
        required=True,
        metadata={
            "description": "`[a][b]` counts the games in which a outranked b, tied, and was outranked."
        },
    )


@routes.on("POST", "/tournaments")
@routes.body(NewTournamentSchema, required=False)
@routes.gives(202, TournamentSchema)
@routes.documents(parameters=[_IDEMPOTENCY_KEY])
def start_tournament(body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Start a tournament"""
    key = request.headers.get("Idempotency-Key", "")
    if len(key) > MAX_IDEMPOTENCY_KEY_CHARS:
        raise Invalid(f"The Idempotency-Key is over {MAX_IDEMPOTENCY_KEY_CHARS} characters.")
    names, name = body.pop("bots", None), body.pop("name", "").strip()
    tournament = tournaments.start(arena(), account(), Options(**body), names, name, key)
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


@routes.on("POST", "/tournaments/<id>/cancel")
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
def get_standings(query: dict[str, Any], id: str) -> Standings | Response:
    """A tournament's standings"""
    standings = standings_of(arena(), arena().store.tournaments.get(id))
    if query["format"] == "json":
        return standings
    return csv_response(StandingSchema(), standings.items, query["format"], f"standings-{id}")
