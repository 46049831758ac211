"""The routes for tournaments and their standings."""

from threading import Lock
from typing import Any, cast, get_args, get_type_hints
from weakref import WeakKeyDictionary

from flask import Response
from marshmallow import Schema, ValidationError, fields, validate
from msgspec import inspect, json

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Name, WholeNumber, one_of, text
from arena.api.paging import PageQuery, listing
from arena.api.parsing import IDEMPOTENCY_KEY_HEADER, idempotency_key
from arena.api.routes import LOCATION_HEADER, Routes, text_reply
from arena.api.rows import FIRST_CSV_COLUMNS, FormatQuery, csv_response
from arena.core.model import TournamentOptions
from arena.http.context import arena, link
from arena.http.sharing import shared
from arena.service import bots, tournaments
from arena.service.entrants import MAX_ENTRANTS
from arena.service.standings import TournamentStandings, standings_of
from sdk.api_replies.common import Listing
from sdk.api_replies.tournaments import Standings, Status, Tournament

routes = Routes("tournaments", "Workers play a tournament's games as soon as it is posted.")

MAX_SEED_CHARS = 200

_SEED = {"type": ["integer", "string", "null"], "minLength": 1, "maxLength": MAX_SEED_CHARS}
_RULES = {"allOf": [{"$ref": "#/components/schemas/Rules"}]}
_CSV_COLUMNS = (
    *FIRST_CSV_COLUMNS,
    *("withdrawn", "latency_p50_ms", "latency_p95_ms"),
    *("share", "share_low", "share_high", "versions", "isolated", "unplayed"),
)

_encodings: WeakKeyDictionary[TournamentStandings, bytes] = WeakKeyDictionary()
_encoding_turn = Lock()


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
        metadata={
            "description": "At least `table_size` names. Left out: every bot that can play.",
            "uniqueItems": True,
        },
    )
    name = text(80, "Left out: one is made up.")


class TournamentsQuery(PageQuery):
    status = one_of(get_args(Status), "Left out: any.", load_default=None, allow_none=False)
    ladder = fields.Boolean(load_default=False, metadata={"description": "List the ladder's, not people's."})
    bot = text(200, "Only those with this bot in them.", load_default=None, allow_none=False)
    q = text(200, "Part of its name, its owner's or a bot's.", load_default=None, allow_none=False)


@routes.post("/tournaments", access=Access.KEY)
@routes.arguments(NewTournamentSchema, required=False)
@routes.response(202, Tournament, headers=LOCATION_HEADER)
@routes.doc(parameters=[IDEMPOTENCY_KEY_HEADER])
def start_tournament(body: dict[str, Any]) -> tuple[Tournament, dict[str, str]]:
    """Start a tournament

    Without `bots`, those that are `down`, or barred by their `entry` or `min_timeout_ms`, are left out.
    Naming a barred bot is a 422, but a `down` one may be named.

    It is rated if it has standard rules, no chosen seed, no `duplicate`, and at least the default
    `timeout_ms`, `reserve_ms` and `grace_s`. An arena may rate only the admin's and the ladder's.
    """
    names, name = body.pop("bots", None), body.pop("name", "").strip()
    tournament = tournaments.start(
        arena(), account(), TournamentOptions(**body), names, name, idempotency_key()
    )
    location = link(f"/api/v1/tournaments/{tournament.id}")
    return tournaments.view(arena(), tournament, account()), {"Location": location}


@routes.get("/tournaments")
@routes.arguments(TournamentsQuery, location="query")
@routes.response(200, Listing[Tournament])
@routes.alt_response(404, "NOT_FOUND")
@shared()
def list_tournaments(query: dict[str, Any]) -> Listing[Tournament]:
    """List the tournaments, the newest first

    With `q` a page may be short, or empty, and still have a `next`.
    """
    name, search = query.pop("bot"), query.pop("q")
    bot = None if name is None else bots.find(arena(), name)
    page, asker = tournaments.listed(arena(), **query, bot=bot, search=search), viewer()
    return listing(page.map(lambda found: tournaments.view(arena(), found, asker)))


@routes.get("/tournaments/<id>")
@routes.response(200, Tournament)
@shared()
def get_tournament(id: str) -> Tournament:
    """One tournament, and how far it has got"""
    return tournaments.view(arena(), tournaments.find(arena(), id), viewer())


@routes.post("/tournaments/<id>/cancel", access=Access.KEY)
@routes.response(200, Tournament)
@routes.alt_response(409, "CONFLICT")
def cancel_tournament(id: str) -> Tournament:
    """Cancel a tournament (its owner and the admin)

    No new game starts. Those in play are played out, so that no one can drop the ones that they are losing.
    """
    tournament = tournaments.find(arena(), id)
    tournaments.cancel(arena(), tournament, account())
    return tournaments.view(arena(), tournament, account())


@routes.get("/tournaments/<id>/standings")
@routes.arguments(FormatQuery, location="query")
@routes.response(200, Standings)
@routes.alt_response(200, **text_reply("text/csv", "The standings, live while it runs."))
@shared()
def get_standings(query: dict[str, Any], id: str) -> Response:
    """A tournament's standings

    They are live while it runs, though a large tournament's may be some seconds old.
    """
    standings = standings_of(arena(), tournaments.find(arena(), id))
    if query["format"] == "json":
        return Response(_encoded(standings), mimetype="application/json")
    return csv_response(_CSV_COLUMNS, standings.items, query["format"], f"standings-{id}")


def _encoded(standings: TournamentStandings) -> bytes:
    """Encode standings once, while the service keeps them: those of 500 bots have 250,000 records."""
    if standings not in _encodings:
        with _encoding_turn:
            if standings not in _encodings:
                # They have no times, so msgspec's own encoder will do, and it is many times quicker.
                reply = Standings(standings.items, standings.head_to_head())
                _encodings[standings] = json.encode(reply) + b"\n"
    return _encodings[standings]
