"""The routes that compare a stage's entries."""

from typing import get_args

from marshmallow import fields

from arena.api.access import Access, account
from arena.api.contest.stages import LeftOutSchema
from arena.api.fields import ReplySchema, one_of
from arena.api.routes import Routes
from arena.http.context import arena
from arena.service.contest import similarity

routes = Routes("similarity", "Which entries are alike. It is a hint for a person, never a verdict.")


class SimilarPairSchema(ReplySchema):
    teams = fields.List(fields.String())
    aliases = fields.List(fields.String())
    files = fields.String(
        allow_none=True,
        metadata={"description": "`identical`, or `same_code` but for file names, comments and white space."},
    )
    agreement = fields.Float(allow_none=True, metadata={"description": "From 0 to 1, over `positions`."})
    positions = fields.Integer(metadata={"description": "How many both answered."})
    nearest = fields.String(allow_none=True, metadata={"description": "`starter`, or a house bot."})
    departures = fields.Integer(metadata={"description": "Choices that both made, and `nearest` did not."})
    explained = fields.Boolean(metadata={"description": "Starting from `nearest` would be enough."})


class ComparedEntrySchema(ReplySchema):
    team = fields.String()
    alias = fields.String()
    positions = fields.Integer(metadata={"description": "How many it answered."})
    agreement = fields.Dict(
        fields.String(),
        fields.Float(allow_none=True),
        metadata={"description": "With `starter` and each house bot."},
    )


class SimilaritySchema(ReplySchema):
    stage = fields.String()
    caution = fields.String()
    status = one_of(get_args(similarity.ComparisonStatus), "While it is `idle`, a POST starts it.")
    bots_total = fields.Integer()
    bots_asked = fields.Integer()
    waiting = fields.List(fields.String())
    positions = fields.Integer(metadata={"description": "Those in which the field disagrees most."})
    pairs = fields.List(fields.Nested(SimilarPairSchema), metadata={"description": "The most telling first."})
    pairs_left_off = fields.Integer(metadata={"description": f"Beyond the first {similarity.MOST_PAIRS}."})
    entries = fields.List(fields.Nested(ComparedEntrySchema))
    not_compared = fields.List(fields.Nested(LeftOutSchema))


@routes.post("/contest/stages/<stage>/similarity", access=Access.STAFF)
@routes.response(200, SimilaritySchema)
@routes.alt_response(409, "CONFLICT")
def compare_entries(stage: str) -> similarity.SimilarityView:
    """Start comparing a stage's entries (staff)"""
    similarity.start(arena(), account(), stage)
    return similarity.view(arena(), stage)


@routes.get("/contest/stages/<stage>/similarity", access=Access.STAFF)
@routes.response(200, SimilaritySchema)
def get_similarity(stage: str) -> similarity.SimilarityView:
    """The pairs of a stage's entries that are alike, once they have been compared (staff)"""
    return similarity.view(arena(), stage)
