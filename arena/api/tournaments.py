"""The routes for tournaments and their standings."""

from typing import Any, cast, get_args, get_type_hints

from flask import Response
from marshmallow import Schema, ValidationError, fields, validate
from msgspec import inspect, json

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Name, ReplySchema, Time, WholeNumber, one_of, text
from arena.api.paging import PageQuery, list_of, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, idempotency_key
from arena.api.routes import LOCATION_HEADER, Routes, text_reply
from arena.api.rows import FormatQuery, RowSchema, csv_response, encoded_once
from arena.core.model import Page, Status, TournamentOptions
from arena.http.context import arena, link
from arena.service import bots, tournaments
from arena.service.entrants import MAX_ENTRANTS
from arena.service.standings import TournamentStandings, standings_of

routes = Routes("tournaments", "Workers play a tournament's games as soon as it is posted.")

MAX_SEED_CHARS = 200

_SEED = {"type": ["integer", "string", "null"], "minLength": 1, "maxLength": MAX_SEED_CHARS}
_RULES = {"allOf": [{"$ref": "#/components/schemas/Rules"}]}


def _check_seed(seed: object) -> None:
    is_number = type(seed) is int and -(2**63) <= seed < 2**64
    if not (is_number or (isinstance(seed, str) and 1 <= len(seed) <= MAX_SEED_CHARS)):
        raise ValidationError(
            f"Must be a 64-bit whole number, or a string of 1 to {MAX_SEED_CHARS} characters."
        )


def _option_field(option: inspect.Field) -> fields.Field[Any]:
    """Make the field for one of TournamentOptions, from its annotation."""
    assert isinstance(option.type, inspect.Metadata) and option.type.extra_json_schema
    description, default = option.type.extra_json_schema["description"], option.default
    match option.name, option.type.type:
        case "seed", _:
            metadata = {"shape": _SEED, "description": description}
            return fields.Raw(load_default=None, validate=_check_seed, metadata=metadata)
        case "rules", _:
            return fields.Raw(metadata={"shape": _RULES, "description": description})
        case _, inspect.IntType(ge=int(least), le=int(most)):
            return WholeNumber(least, most, description, load_default=default)
        case _, inspect.BoolType():
            return Flag(load_default=default, metadata={"description": description})
        case _, inspect.LiteralType():
            choices = get_args(get_type_hints(TournamentOptions)[option.name])
            return one_of(choices, description, load_default=default)
    raise TypeError(f"The option {option.name} has a type that no field reads.")


_OPTIONS = cast(inspect.StructType, inspect.type_info(TournamentOptions)).fields
_OptionsSchema: Any = Schema.from_dict({option.name: _option_field(option) for option in _OPTIONS})


class NewTournamentSchema(_OptionsSchema):  # type: ignore[misc]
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


class TournamentSchema(_OptionsSchema, _HeadingSchema):  # type: ignore[misc]
    unrated_reason = fields.String(allow_none=True)
    skipped = fields.List(fields.Nested(SkippedSchema))
    withdrawn = fields.List(fields.String())
    games_void = fields.Integer(metadata={"description": "Played, but with no result."})
    games_unplayed = fields.Integer(
        metadata={"description": "Counted as played, but no bot was called: all but one had been withdrawn."}
    )
    games_rated = fields.Integer(metadata={"description": "Those that count for the leaderboard."})
    waiting = fields.List(fields.String(), metadata={"description": "What holds it up."})
    ladder = fields.Boolean()
    created_at = Time()
    finished_at = Time(allow_none=True)


class TournamentsQuery(PageQuery):
    status = one_of(get_args(Status), "Left out: any.", load_default=None, allow_none=False)
    ladder = fields.Boolean(load_default=False, metadata={"description": "List the ladder's, not people's."})
    bot = text(200, "Only those with this bot in them.", load_default=None, allow_none=False)
    q = text(200, "Part of its name, its owner's or a bot's.", load_default=None, allow_none=False)


class StandingSchema(RowSchema):
    withdrawn = fields.Boolean()
    share = fields.Float(
        allow_none=True, metadata={"description": "Points for each game. Rank goes by this."}
    )
    share_low = fields.Float(allow_none=True, metadata={"description": "The 95% interval's lower end."})
    share_high = fields.Float(allow_none=True)
    versions = fields.List(fields.Integer(), metadata={"description": "All that have played in it."})
    unplayed = fields.Integer(
        metadata={"description": "Its games that it never played. They give points, but no rating or score."}
    )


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


@routes.post("/tournaments", access=Access.KEY)
@routes.arguments(NewTournamentSchema, required=False)
@routes.response(202, TournamentSchema, headers=LOCATION_HEADER)
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def start_tournament(body: dict[str, Any]) -> tuple[tournaments.TournamentView, dict[str, str]]:
    """Start a tournament"""
    names, name = body.pop("bots", None), body.pop("name", "").strip()
    tournament = tournaments.start(
        arena(), account(), TournamentOptions(**body), names, name, idempotency_key()
    )
    location = link(f"/api/v1/tournaments/{tournament.id}")
    return tournaments.view(arena(), tournament, account()), {"Location": location}


@routes.get("/tournaments")
@routes.arguments(TournamentsQuery, location="query")
@routes.response(200, list_of(TournamentSchema))
@routes.alt_response(404, "NOT_FOUND")
def list_tournaments(query: dict[str, Any]) -> dict[str, object]:
    """List the tournaments, the newest first

    With `q` a page may be short, or empty, and still have a `next`.
    """
    name, search = query.pop("bot"), query.pop("q")
    bot = None if name is None else bots.find(arena(), name)
    page, asker = tournaments.listed(arena(), **query, bot=bot, search=search), viewer()
    return listing(Page([tournaments.view(arena(), found, asker) for found in page.items], page.cursor))


@routes.get("/tournaments/<id>")
@routes.response(200, TournamentSchema)
def get_tournament(id: str) -> tournaments.TournamentView:
    """One tournament, and how far it has got"""
    return tournaments.view(arena(), tournaments.find(arena(), id), viewer())


@routes.post("/tournaments/<id>/cancel", access=Access.KEY)
@routes.response(200, TournamentSchema)
@routes.alt_response(409, "CONFLICT")
def cancel_tournament(id: str) -> tournaments.TournamentView:
    """Cancel a tournament

    No new game starts. Those in play are played out, so that no one can drop the ones that they are losing.
    """
    tournament = tournaments.find(arena(), id)
    tournaments.cancel(arena(), tournament, account())
    return tournaments.view(arena(), tournament, account())


@routes.get("/tournaments/<id>/standings")
@routes.arguments(FormatQuery, location="query")
@routes.response(200, StandingsSchema)
@routes.alt_response(200, **text_reply("text/csv", "The standings, live while it runs."))
def get_standings(query: dict[str, Any], id: str) -> Response:
    """A tournament's standings"""
    standings = standings_of(arena(), tournaments.find(arena(), id))
    if query["format"] == "json":
        return Response(_encoded_standings(standings), mimetype="application/json")
    return csv_response(StandingSchema(), standings.items, query["format"], f"standings-{id}")


@encoded_once
def _encoded_standings(standings: TournamentStandings) -> bytes:
    """Serialize as StandingsSchema would. It would take seconds over the 250,000 records of 500 bots."""
    items = StandingSchema(many=True).dump(standings.items)
    return json.encode({"items": items, "head_to_head": standings.head_to_head()}) + b"\n"
