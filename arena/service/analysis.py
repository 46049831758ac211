"""Has a worker analyse a finished game, once however many ask, for anyone who may see its replay."""

from arena.core.errors import Conflict, TooMany, Unavailable
from arena.service import games, rate_limits
from arena.service.context import Arena
from sdk.api_replies.games import Analysis

MAX_MOVES = 1000
MAX_WAITING = 50


def ask_for(arena: Arena, id: str, address: str) -> Analysis:
    """Give a game's analysis, or else see that it is being made and say that it is pending."""
    replay, jobs = games.replay(arena, id), arena.store.workers.jobs
    state = jobs.analysis_state(id)  # Read first: a job that ends leaves the analysis, and no state.
    if done := arena.store.analyses.get(replay):
        return Analysis("done", done.chances, done.mistakes)
    if state == "failed":
        raise Conflict("The analysis of this game failed or took too long. It can be tried again in an hour.")
    if not arena.store.workers.alive():
        raise Unavailable("No worker is running, so no game can be analysed. Try again later.")
    if state == "pending":
        return Analysis("pending", [], [])
    if not any(move.asked for move in replay.actions):
        raise Conflict("This game was not played, so there is nothing to analyse.")
    if len(replay.actions) > MAX_MOVES:
        raise Conflict(f"This game has over {MAX_MOVES:,} moves, which is more than the arena analyses.")
    if jobs.count_waiting_analyses() >= MAX_WAITING:
        raise TooMany(f"{MAX_WAITING} games are waiting to be analysed. Try again shortly.", retry_after_s=30)
    rate_limits.count_analysis(arena, address)
    jobs.enqueue_analysis(id)
    return Analysis("pending", [], [])
