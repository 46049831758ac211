"""The routes that compare a stage's entries."""

from arena.api.access import Access, account
from arena.api.routes import Routes
from arena.contest.service import similarity
from arena.http.context import arena
from sdk.api_replies.contest.similarity import Similarity

routes = Routes("similarity", "Which entries are alike. It is a hint for a person, never a verdict.")


@routes.post("/contest/stages/<stage>/similarity", access=Access.STAFF)
@routes.response(200, Similarity)
@routes.alt_response(409, "CONFLICT")
def compare_entries(stage: str) -> Similarity:
    """Start comparing a stage's entries (staff)"""
    similarity.start(arena(), account(), stage)
    return similarity.view(arena(), stage)


@routes.get("/contest/stages/<stage>/similarity", access=Access.STAFF)
@routes.response(200, Similarity)
def get_similarity(stage: str) -> Similarity:
    """The pairs of a stage's entries that are alike, once they have been compared (staff)"""
    return similarity.view(arena(), stage)
