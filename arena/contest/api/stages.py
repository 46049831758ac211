"""The routes for a contest's stages: making, playing, correcting and publishing them."""

from typing import Any, get_args

from flask import Response
from marshmallow import Schema, fields, validate
from msgspec import UNSET

from arena.api.access import Access, account, viewer
from arena.api.fields import Flag, Moment, Name, QueryNumber, WholeNumber, one_of, text
from arena.api.paging import listing
from arena.api.routes import Routes, text_reply
from arena.contest.api.grades import ScaleField
from arena.contest.api.hand_ins import TeamPageQuery, TeamQuery, team_in
from arena.contest.api.people import MAX_REASON_CHARS
from arena.contest.core.stages import DEFAULT_GAMES_EACH
from arena.contest.service import appeals, entry_games, hand_ins, people, play, receipts, results, stages
from arena.core import clock
from arena.core.errors import Invalid
from arena.core.model import as_datetime, page_of
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import accounts, games
from sdk.api_replies.bots import FaultRecord
from sdk.api_replies.common import Listing
from sdk.api_replies.contest.hand_ins import TeamStatus
from sdk.api_replies.contest.people import RosterMember
from sdk.api_replies.contest.stages import Audience, Contest, Stage, StageCost, StagePlan, StageTable
from sdk.api_replies.games import GameRecord
from sdk.bots import HOUSE_BOTS
from sdk.protocol.deadlines import REST_OF_MINUTE, names_a_minute
from sdk.protocol.wire import MAX_RESERVE_MS, MAX_TIMEOUT_MS, MIN_TIMEOUT_MS
from sdk.referee.replay import Replay
from sdk.viewer import viewer_markup

routes = Routes("stages", "A contest has stages, each with a deadline and a table.")

_AUDIENCES = "Who sees the results: `staff` alone, each team its `own`, or `all`."
_TEAM = "A member's id, the team's alias, or its account's name."


class DeadlineField(Moment):
    """A moment that, if it is written without seconds, is the end of its minute."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        moment = super()._deserialize(value, *args, **kwargs)
        return moment + REST_OF_MINUTE.total_seconds() if names_a_minute(value) else moment


class StageChangeSchema(Schema):
    name = Name("final", required=True)
    deadline = DeadlineField(
        "With its time zone. Without seconds, it takes in its whole minute. A new stage needs one."
    )
    timeout_ms = WholeNumber(MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, "The time for each decision. At first 50.")
    reserve_ms = WholeNumber(0, MAX_RESERVE_MS, "Each seat's extra time for a whole game. At first 2000.")
    hides_house_bots = Flag(
        metadata={"description": "Entries can't import `sdk.bots`, or carry its weights. At first true."}
    )
    scale = ScaleField(
        "The scale of its grades, whose marks play in it. It can be changed after the play, and an empty one "
        "takes it away."
    )
    against = fields.List(
        one_of(tuple(HOUSE_BOTS), "A house bot."),
        validate=validate.Length(max=10),
        metadata={
            "description": "House bots. Entries meet only these, all on the same secret deals. With none, as "
            "at first, entries meet each other."
        },
    )


class ExtensionSchema(Schema):
    team = text(200, _TEAM, required=True)
    until = DeadlineField("The team's new deadline. The stage's own takes the extension away.", required=True)
    reason = text(MAX_REASON_CHARS, "For the staff's log.", load_default="")


class PlaySchema(Schema):
    games = WholeNumber(
        2, 100_000, "For each entry. An odd number is rounded up.", load_default=DEFAULT_GAMES_EACH
    )
    marks = fields.List(
        Name("search"),
        validate=validate.Length(max=10),
        load_default=list,
        metadata={"description": "House bots, or `starter`, that play too, in games that count for no team."},
    )
    dry_run = Flag(load_default=False, metadata={"description": "Only say what would happen."})
    force = Flag(
        load_default=False,
        metadata={
            "description": "Play in spite of the `obstacles`: an open deadline or extension, checks "
            "under way, or an entry that doesn't answer."
        },
    )
    again = Flag(
        load_default=False,
        metadata={
            "description": "Replace the stage's table, and hide the results until they are published again. "
            "What appeals have decided stands."
        },
    )


class TableQuery(Schema):
    number = QueryNumber(1, 10**6, "For staff: an earlier table.", load_default=None, allow_none=False)


class PublicationSchema(Schema):
    to = one_of(get_args(Audience), _AUDIENCES, load_default="all")


class AppealSchema(Schema):
    team = text(200, _TEAM, required=True)
    action = one_of(("replace", "exclude"), "What becomes of its entry.", required=True)
    hand_in = text(
        64,
        "The id of the one to play instead. Else the last that was handed in with this stage as its "
        "`appeal_in`, or else the team's last good one.",
        load_default=None,
    )
    reason = text(
        MAX_REASON_CHARS, "It stays on record, and an excluded team sees it.", least=1, required=True
    )


class AssignmentSchema(Schema):
    id = text(200, "The person's id on the roster.", required=True)
    team = text(200, f"The team to put them in. {_TEAM}", required=True)
    reason = text(MAX_REASON_CHARS, "Why, for the log.", least=1, required=True)


class StageReplayQuery(TeamQuery):
    format = one_of(("json", "html"), "`html` is for the arena's pages, and may change.", load_default="json")


class TeamGamesQuery(TeamPageQuery):
    result = one_of(
        games.RESULTS,
        "Only games that the team won, drew, lost, or had a fault in.",
        load_default=None,
        allow_none=False,
    )


@routes.get("/contest")
@routes.response(200, Contest)
def get_contest() -> Contest:
    """The contest's stages, and how teams hand in"""
    return Contest(
        teams=len(people.teams(arena())),
        sign_up_open=accounts.is_sign_up_open(arena()),
        hand_in=hand_ins.way_to_hand_in(arena()),
        stages=stages.listed(arena(), viewer()),
        now=as_datetime(clock.now()),
    )


@routes.post("/contest/stages", access=Access.STAFF)
@routes.arguments(StageChangeSchema)
@routes.response(200, StageCost)
@routes.alt_response(409, "CONFLICT")
def save_stage(body: dict[str, Any]) -> StageCost:
    """Make a stage, or change the one with this name (staff)

    Only what is given changes. A contest may have 100 stages.
    """
    name, deadline = body.pop("name"), body.pop("deadline", None)
    scale, against = body.pop("scale", UNSET), body.pop("against", None)
    return stages.save(arena(), account(), name, deadline, limits=body, scale=scale, against=against)


@routes.delete("/contest/stages/<stage>", access=Access.STAFF)
@routes.response(200, Stage)
@routes.alt_response(409, "CONFLICT")
def remove_stage(stage: str) -> Stage:
    """Remove a stage that has not been played (staff)

    Its extensions go with it. Every hand-in stays.
    """
    return stages.remove(arena(), account(), stage)


@routes.post("/contest/stages/<stage>/extensions", access=Access.STAFF)
@routes.arguments(ExtensionSchema)
@routes.response(200, TeamStatus)
def extend_deadline(body: dict[str, Any], stage: str) -> TeamStatus:
    """Give one team a later deadline (staff)"""
    team = team_in(body, stage)
    stages.extend(arena(), account(), stage, team, **body)
    return receipts.status(arena(), team, account())


@routes.post("/contest/stages/<stage>/play", access=Access.STAFF)
@routes.arguments(PlaySchema, required=False)
@routes.response(200, StagePlan)
@routes.alt_response(409, "CONFLICT")
def play_stage(body: dict[str, Any], stage: str) -> StagePlan:
    """Play a stage's games, or say what that would do (staff)

    It takes up to 512 entries, and at least 2 if they meet each other. The games are unrated, have a secret
    seed, go before practice and the ladder, and are in no public list. The stage's table shows how far they
    have got.
    """
    return play.play(arena(), account(), stage, games_each=body.pop("games"), **body)


@routes.post("/contest/stages/<stage>/cancel", access=Access.STAFF)
@routes.response(200, Stage)
@routes.alt_response(409, "CONFLICT")
def cancel_stage_games(stage: str) -> Stage:
    """Stop a play or an appeal that is under way (staff)

    The stage is then as it was before: unplayed, or with its last table, shown to those who saw it.
    """
    return play.cancel(arena(), account(), stage)


@routes.get("/contest/stages/<stage>/table")
@routes.arguments(TableQuery, location="query")
@routes.response(200, StageTable)
@routes.alt_response(403, "FORBIDDEN")
@routes.alt_response(409, "CONFLICT")
@shared()
def get_table(query: dict[str, Any], stage: str) -> StageTable:
    """A stage's results, as far as they have been published to you"""
    return results.table_for(arena(), stage, viewer(), query["number"])


@routes.post("/contest/stages/<stage>/publish", access=Access.STAFF)
@routes.arguments(PublicationSchema, required=False)
@routes.response(200, Stage)
@routes.alt_response(409, "CONFLICT")
def publish_stage(body: dict[str, Any], stage: str) -> Stage:
    """Show a stage's results to all, or to each team its own, or hide them again (staff)"""
    return results.publish(arena(), account(), stage, body["to"])


@routes.post("/contest/stages/<stage>/appeals", access=Access.STAFF)
@routes.arguments(AppealSchema)
@routes.response(200, StageTable)
@routes.alt_response(409, "CONFLICT")
def settle_appeal(body: dict[str, Any], stage: str) -> StageTable:
    """Replace or exclude one team's entry, which makes a corrected table (staff)

    An excluded team's games no longer count for its opponents. A replaced entry meets the same opponents on
    new seeds. In a stage `against` house bots no other share moves, and the deals are new only once it has
    been published. Teams see the old table until the new one has finished.
    """
    team = team_in(body, stage)
    if body["action"] == "replace":
        appeals.replace_entry(arena(), account(), stage, team, body["hand_in"], body["reason"])
    elif body["hand_in"]:
        raise Invalid.field("hand_in", "An entry that is excluded is replaced by nothing.")
    else:
        appeals.exclude(arena(), account(), stage, team, body["reason"])
    return results.table_for(arena(), stage, account())


@routes.post("/contest/stages/<stage>/members", access=Access.STAFF)
@routes.arguments(AssignmentSchema)
@routes.response(200, RosterMember)
@routes.alt_response(409, "CONFLICT")
def assign_to_team(body: dict[str, Any], stage: str) -> RosterMember:
    """Put a person in a team for this stage alone, where the roster was wrong (staff)

    They get that team's grade. A stage that has been played gets a new table, with the same rows. The reply
    has their team in this stage.
    """
    team = team_in(body, stage)
    return appeals.assign(arena(), account(), stage, body["id"], team, body["reason"])


@routes.get("/contest/stages/<stage>/games", access=Access.KEY)
@routes.arguments(TeamGamesQuery, location="query")
@routes.response(200, Listing[GameRecord])
@routes.alt_response(409, "CONFLICT")
def list_stage_games(query: dict[str, Any], stage: str) -> Listing[GameRecord]:
    """Your team's games in a stage, once it is published

    After an appeal a page may be short, or empty, and still have a `next`.
    """
    return listing(entry_games.games_of(arena(), account(), stage, query.pop("team"), **query))


@routes.get("/contest/stages/<stage>/games/<id>/replay", access=Access.KEY)
@routes.arguments(StageReplayQuery, location="query")
@routes.response(200, Replay)
@routes.alt_response(200, **text_reply("text/html", "The game in the replay viewer."))
@routes.alt_response(409, "CONFLICT")
def get_stage_replay(query: dict[str, Any], stage: str, id: str) -> Response:
    """The replay of one of your team's games in a stage, once it is published

    It has your own entry's notes, and not its opponent's.
    """
    replay = entry_games.replay(arena(), account(), stage, query["team"], id)
    if query["format"] == "html":
        return Response(viewer_markup(replay), mimetype="text/html")
    return Response(replay.to_json(), mimetype="application/json")


@routes.get("/contest/stages/<stage>/faults", access=Access.KEY)
@routes.arguments(TeamPageQuery, location="query")
@routes.response(200, Listing[FaultRecord])
@routes.alt_response(409, "CONFLICT")
def list_stage_faults(query: dict[str, Any], stage: str) -> Listing[FaultRecord]:
    """Your team's faults in a stage, the newest first, once it is published"""
    faults = entry_games.faults_of(arena(), account(), stage, query.pop("team"))
    return listing(page_of(faults, **query))
