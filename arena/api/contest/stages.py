"""The routes for a contest's stages: making, playing, correcting and publishing them."""

import time
from typing import Any, get_args

from flask import Response
from marshmallow import Schema, fields, validate

from arena.api.access import Access, account, viewer
from arena.api.bots import FaultList
from arena.api.contest.hand_ins import MAX_REASON_CHARS, TeamPageQuery, TeamQuery, TeamStatusSchema, team_in
from arena.api.fields import Flag, Moment, Name, QueryNumber, ReplySchema, Time, WholeNumber, one_of, text
from arena.api.games import GameList
from arena.api.paging import listing
from arena.api.routes import Routes, text_reply
from arena.core.contest import DEFAULT_GAMES_EACH, Audience
from arena.core.errors import Invalid
from arena.core.model import page_of
from arena.http.context import arena
from arena.service import games
from arena.service.contest import entry_games, hand_ins, people, plan, play, stages, tables
from sdk.protocol.wire import MAX_RESERVE_MS, MAX_TIMEOUT_MS, MIN_TIMEOUT_MS
from sdk.viewer import viewer_markup

routes = Routes("stages", "A contest has stages, each with a deadline and a table.")

_AUDIENCES = "Who sees the results: `staff` alone, each team its `own`, or `all`."
_TEAM = "A member's id, the team's alias, or its account's name."


class StageChangeSchema(Schema):
    name = Name("final", required=True)
    deadline = Moment("A new stage needs one.")
    timeout_ms = WholeNumber(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "For each decision. At first 50.")
    reserve_ms = WholeNumber(0, MAX_RESERVE_MS, "Each seat's extra time for a whole game. At first 2000.")
    hides_house_bots = Flag(metadata={"description": "Entries can't import `sdk.bots`. At first false."})


class StageSchema(ReplySchema):
    name = fields.String()
    deadline = Time()
    timeout_ms = fields.Integer()
    reserve_ms = fields.Integer()
    hides_house_bots = fields.Boolean()
    played = fields.Boolean(metadata={"description": "It has a table, whose games may still be going on."})
    published = one_of(get_args(Audience), _AUDIENCES)


class StageCostSchema(StageSchema):
    games = fields.Integer(metadata={"description": "If every team plays the default number."})
    worst_s = fields.Float(metadata={"description": "How long those take if every bot uses all its time."})


class ContestSchema(ReplySchema):
    teams = fields.Integer()
    sign_up_open = fields.Boolean()
    hand_in = one_of(("upload", "address"), "With no sandbox, teams hand in a URL or a connected bot.")
    stages = fields.List(fields.Nested(StageSchema))
    now = Time(metadata={"description": "The arena's own time, by which deadlines are judged."})


class ExtensionSchema(Schema):
    team = text(200, _TEAM, required=True)
    until = Moment("The stage's own deadline takes the extension away.", required=True)
    reason = text(MAX_REASON_CHARS, "For the staff's log.", load_default="")


class PlaySchema(Schema):
    games = WholeNumber(
        2, 100_000, "For each entry. An odd number is rounded up.", load_default=DEFAULT_GAMES_EACH
    )
    marks = fields.List(
        Name("search"),
        validate=validate.Length(max=10),
        load_default=list,
        metadata={"description": "House bots that play too, in games that count for no team."},
    )
    dry_run = Flag(load_default=False, metadata={"description": "Only say what would happen."})
    force = Flag(load_default=False, metadata={"description": "Play in spite of the `obstacles`."})
    again = Flag(load_default=False, metadata={"description": "Replace the table that it has."})


class LeftOutSchema(ReplySchema):
    team = fields.String()
    alias = fields.String()
    reason = fields.String()


class _ReceiptSchema(ReplySchema):
    number = fields.Integer(metadata={"description": "The hand-in's place among the team's."})
    sha256 = fields.String(allow_none=True)
    arrived_at = Time()


class PlannedEntrySchema(_ReceiptSchema):
    team = fields.String()
    alias = fields.String()
    note = fields.String(allow_none=True)


class PlanSchema(ReplySchema):
    stage = fields.String()
    started = fields.Boolean()
    entries = fields.List(fields.Nested(PlannedEntrySchema))
    left_out = fields.List(fields.Nested(LeftOutSchema))
    checks_under_way = fields.Integer()
    deadline_open = fields.Boolean()
    obstacles = fields.List(fields.String(), metadata={"description": "Why it is refused without `force`."})
    games_each = fields.Integer()
    games = fields.Integer()
    estimate_s = fields.Float()
    worst_s = fields.Float()


class EntrySchema(_ReceiptSchema):
    id = fields.String(metadata={"description": "The hand-in's."})


class ScoreSchema(ReplySchema):
    alias = fields.String()
    share = fields.Float(allow_none=True, metadata={"description": "Of the points, from 0 to 1."})
    share_low = fields.Float(allow_none=True, metadata={"description": "The 95% interval's lower end."})
    share_high = fields.Float(allow_none=True)
    games = fields.Integer()
    wins = fields.Integer()
    draws = fields.Integer()
    losses = fields.Integer()
    faults = fields.Integer()
    forfeits = fields.Integer()


class TableRowSchema(ScoreSchema):
    rank = fields.Integer()
    band = fields.Integer(metadata={"description": "The games can't tell a band's teams from its best."})
    team = fields.String(allow_none=True, metadata={"description": "Like `entry`, for the team and staff."})
    entry = fields.Nested(EntrySchema, allow_none=True)


class TableSchema(ReplySchema):
    stage = fields.String()
    number = fields.Integer()
    tables = fields.Integer(metadata={"description": "How many the stage has. The last one counts."})
    reason = fields.String(metadata={"description": "For staff: why it corrects the one before."})
    created_at = Time()
    published = one_of(get_args(Audience), _AUDIENCES)
    finished = fields.Boolean()
    games_each = fields.Integer()
    games_total = fields.Integer()
    games_played = fields.Integer()
    waiting = fields.List(fields.String())
    teams = fields.Integer()
    rows = fields.List(
        fields.Nested(TableRowSchema), metadata={"description": "Empty until it has finished."}
    )
    marks = fields.List(fields.Nested(ScoreSchema))
    left_out = fields.List(fields.Nested(LeftOutSchema))


class TableQuery(Schema):
    number = QueryNumber(1, 10**6, "For staff: an earlier table.", load_default=None, allow_none=False)


class PublicationSchema(Schema):
    to = one_of(get_args(Audience), _AUDIENCES, load_default="all")


class AppealSchema(Schema):
    team = text(200, _TEAM, required=True)
    action = one_of(("replace", "exclude"), "What becomes of its entry.", required=True)
    hand_in = text(64, "The id of the one to play instead. Else the team's last good one.", load_default=None)
    reason = text(
        MAX_REASON_CHARS, "It stays on record, and an excluded team sees it.", least=1, required=True
    )


class StageReplayQuery(TeamQuery):
    format = one_of(("json", "html"), "`html` is for the arena's pages, and may change.", load_default="json")


class TeamGamesQuery(TeamPageQuery):
    result = one_of(games.RESULTS, "The team's.", load_default=None, allow_none=False)


@routes.get("/contest")
@routes.response(200, ContestSchema)
def get_contest() -> dict[str, object]:
    """The contest's stages, and how teams hand in"""
    return {
        "teams": len(people.teams(arena())),
        "sign_up_open": people.is_sign_up_open(arena()),
        "hand_in": hand_ins.way_to_hand_in(arena()),
        "stages": stages.listed(arena()),
        "now": time.time(),
    }


@routes.post("/contest/stages", access=Access.STAFF)
@routes.arguments(StageChangeSchema)
@routes.response(200, StageCostSchema)
@routes.alt_response(409, "CONFLICT")
def save_stage(body: dict[str, Any]) -> stages.StageCostView:
    """Make a stage, or change the one with this name (staff)"""
    name, deadline = body.pop("name"), body.pop("deadline", None)
    return stages.save(arena(), account(), name, deadline, limits=body)


@routes.post("/contest/stages/<stage>/extensions", access=Access.STAFF)
@routes.arguments(ExtensionSchema)
@routes.response(200, TeamStatusSchema)
def extend_deadline(body: dict[str, Any], stage: str) -> hand_ins.TeamStatusView:
    """Give one team a later deadline (staff)"""
    team = team_in(body)
    stages.extend(arena(), account(), stage, team, **body)
    return hand_ins.statuses(arena(), [team], account())[0]


@routes.post("/contest/stages/<stage>/play", access=Access.STAFF)
@routes.arguments(PlaySchema, required=False)
@routes.response(200, PlanSchema)
@routes.alt_response(409, "CONFLICT")
def play_stage(body: dict[str, Any], stage: str) -> plan.PlanView:
    """Play a stage's entries against each other, or say what that would do (staff)"""
    return play.play(arena(), account(), stage, games_each=body.pop("games"), **body)


@routes.get("/contest/stages/<stage>/table")
@routes.arguments(TableQuery, location="query")
@routes.response(200, TableSchema)
@routes.alt_response(403, "FORBIDDEN")
@routes.alt_response(409, "CONFLICT")
def get_table(query: dict[str, Any], stage: str) -> tables.TableView:
    """A stage's results, as far as they have been published to you"""
    return tables.table_for(arena(), stage, viewer(), query["number"])


@routes.post("/contest/stages/<stage>/publish", access=Access.STAFF)
@routes.arguments(PublicationSchema, required=False)
@routes.response(200, StageSchema)
@routes.alt_response(409, "CONFLICT")
def publish_stage(body: dict[str, Any], stage: str) -> stages.StageView:
    """Show a stage's results to all, or to each team its own, or hide them again (staff)"""
    return tables.publish(arena(), account(), stage, body["to"])


@routes.post("/contest/stages/<stage>/appeals", access=Access.STAFF)
@routes.arguments(AppealSchema)
@routes.response(200, TableSchema)
@routes.alt_response(409, "CONFLICT")
def settle_appeal(body: dict[str, Any], stage: str) -> tables.TableView:
    """Replace or exclude one team's entry, which makes a corrected table (staff)"""
    team = team_in(body)
    if body["action"] == "replace":
        play.replace_entry(arena(), account(), stage, team, body["hand_in"], body["reason"])
    elif body["hand_in"]:
        raise Invalid.field("hand_in", "An entry that is excluded is replaced by nothing.")
    else:
        play.exclude(arena(), account(), stage, team, body["reason"])
    return tables.table_for(arena(), stage, account())


@routes.get("/contest/stages/<stage>/games", access=Access.KEY)
@routes.arguments(TeamGamesQuery, location="query")
@routes.response(200, GameList)
@routes.alt_response(409, "CONFLICT")
def list_stage_games(query: dict[str, Any], stage: str) -> dict[str, object]:
    """Your team's games in a stage, once it is published

    After an appeal a page may be short, or empty, and still have a `next`.
    """
    return listing(entry_games.games_of(arena(), account(), stage, team_in(query), **query))


@routes.get("/contest/stages/<stage>/games/<id>/replay", access=Access.KEY)
@routes.arguments(StageReplayQuery, location="query")
@routes.response(200, "Replay")
@routes.alt_response(200, **text_reply("text/html", "The game in the replay viewer."))
@routes.alt_response(409, "CONFLICT")
def get_stage_replay(query: dict[str, Any], stage: str, id: str) -> Response:
    """The replay of one of your team's games in a stage, once it is published"""
    replay = entry_games.replay(arena(), account(), stage, team_in(query), id)
    if query["format"] == "html":
        return Response(viewer_markup(replay), mimetype="text/html")
    return Response(replay.to_json(), mimetype="application/json")


@routes.get("/contest/stages/<stage>/faults", access=Access.KEY)
@routes.arguments(TeamPageQuery, location="query")
@routes.response(200, FaultList)
@routes.alt_response(409, "CONFLICT")
def list_stage_faults(query: dict[str, Any], stage: str) -> dict[str, object]:
    """Your team's faults in a stage, the newest first, once it is published"""
    return listing(page_of(entry_games.faults_of(arena(), account(), stage, team_in(query)), **query))
