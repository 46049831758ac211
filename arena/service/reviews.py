"""Has a worker review the habits of a bot's version, for its owner, and again when it has new games."""

from hashlib import sha256

from arena.core.errors import Conflict, TooMany, Unavailable
from arena.core.model import StoredAccount, StoredBot
from arena.service import games, rate_limits
from arena.service.analysis import MAX_MOVES, MAX_WAITING
from arena.service.bots import require_version
from arena.service.context import Arena
from arena.store.analyses import StoredReview
from sdk.api_replies.reviews import Review
from sdk.referee.replay import Replay
from sdk.review.versions import VersionReview, VersionSummary

MOST_GAMES = 100
MOST_GAMES_BEFORE = 50
"""Of the version before. They only show which habits have changed, and a review must be quick."""

_MOST_SEARCHED = 500
_VERSIONS_SEARCHED = 5


def ask_for(arena: Arena, bot: StoredBot, version: int | None, asker: StoredAccount) -> Review:
    """Give a version's review, or else see that it is being made and say that it is pending."""
    version = bot.version if version is None else require_version(bot, version)
    jobs, reviews = arena.store.workers.jobs, arena.store.analyses
    state = jobs.review_state(bot.id, version)  # Read first: a job that ends leaves the review, and no state.
    if not (latest := _latest_games(arena, bot, version, MOST_GAMES)):
        return Review(status="done", version=version)
    # A bot may never stop playing, so whoever waited gets the review though there are newer games by now.
    is_awaited = reviews.take_awaited_mark(bot.id, version)
    if (stored := reviews.review(bot.id, version)) and (is_awaited or stored.games_digest == _digest(latest)):
        return stored.review
    if state == "failed":
        raise Conflict(
            "The review of this version failed or took too long. It can be tried again in an hour."
        )
    if not arena.store.workers.alive():
        raise Unavailable("No worker is running, so no bot can be reviewed. Try again later.")
    if state is None:
        if jobs.count_waiting_reviews() >= MAX_WAITING:
            raise TooMany(
                f"{MAX_WAITING} bots are waiting for a review. Try again shortly.", retry_after_s=30
            )
        rate_limits.count_review(arena, asker)
        jobs.enqueue_review(bot.id, version)
    return Review(status="pending", version=version)


def make(arena: Arena, bot_id: int, version: int) -> None:
    """Review a version and store that. It takes some seconds."""
    bot, reviews = arena.store.bots.directory().bots[bot_id], arena.store.analyses
    latest, last = _latest_games(arena, bot, version, MOST_GAMES), reviews.review(bot_id, version)
    before_digest, before = _version_before(arena, bot, version, last)
    played = _replays(arena, latest)
    empty = Review(status="done", version=version)
    review = VersionReview(version, played).compared_with(before) if played else empty
    reviews.put_review(bot_id, version, StoredReview(_digest(latest), review, before_digest, before))


def _version_before(
    arena: Arena, bot: StoredBot, version: int, last: StoredReview | None
) -> tuple[str, VersionSummary | None]:
    """Summarize the last earlier version that has games, unless the last review has that already."""
    for earlier in range(version - 1, 0, -1)[:_VERSIONS_SEARCHED]:
        latest = _latest_games(arena, bot, earlier, MOST_GAMES_BEFORE)
        if last and last.before and last.before_digest == _digest(latest):
            return last.before_digest, last.before
        if played := _replays(arena, latest):
            return _digest(latest), VersionReview(earlier, played).summary()
    return "", None


def _latest_games(arena: Arena, bot: StoredBot, version: int, most: int) -> list[tuple[str, int, str]]:
    """List the newest games whose replays anyone may see: the id, the bot's seat, and when each ended."""
    found, cursor = [], None
    for _ in range(_MOST_SEARCHED // most):
        page = games.of_bot(arena, bot, None, None, most, cursor, version)
        tournaments = {game.tournament for game in page.items}
        held_back = {id for id in tournaments if games.are_replays_held_back(arena, id)}
        found += [
            (game.id, [player.bot for player in game.players].index(bot.name), game.finished_at.isoformat())
            for game in page.items
            if not (game.void or game.unplayed or game.tournament in held_back)
        ]
        if len(found) >= most or (cursor := page.cursor) is None:
            break
    return found[:most]


def _replays(arena: Arena, latest: list[tuple[str, int, str]]) -> list[tuple[Replay, int]]:
    """Give the replays in which the bot was asked to move, each with its seat."""
    replays = [(games.replay(arena, id), seat) for id, seat, _ in latest]
    return [
        (replay, seat)
        for replay, seat in replays
        if len(replay.actions) <= MAX_MOVES
        and any(move.asked and move.seat == seat for move in replay.actions)
    ]


def _digest(latest: list[tuple[str, int, str]]) -> str:
    """The times count too: after a restore, a game may be played again and go another way."""
    return sha256(repr(latest).encode()).hexdigest()
