"""Every Redis key. The Lua scripts get their names from here too, through scripts.py.

No key holds anything that a user typed: accounts and bots go by number, and tournaments by an id of ours.
"""

from hashlib import sha256

PREFIX = "arena:"

FORMAT = "arena:format"
SERIALS = "arena:serials"  # Hash of counters that tell a cache when it is stale.
BOTS_SERIAL = "roster"  # The field of SERIALS that goes up whenever a bot changes.
CORRECTIONS_SERIAL = "corrections"  # The field of SERIALS that goes up as a recount changes the tallies.
EDITS = "arena:edits"  # A random token, which is replaced whenever a name or a stored tournament changes.
METRICS = "arena:metrics"  # Hash of sums.
LAST_NUMBERS = "arena:last-numbers"  # Hash: BOTS, or a list of tournaments -> the last id or place given.
FREEZE = "arena:freeze"  # JSON.

ACCOUNTS = "arena:accounts"  # Hash: id -> JSON. None is ever removed, so the next id is their count plus one.
ACCOUNT_NAMES = "arena:account-names"  # Hash: folded name -> id.
ACCOUNT_KEYS = "arena:account-keys"  # Hash: SHA-256 of a key -> id.
MEMBERS = "arena:members"  # Hash: the id of a team's member -> JSON.
MEMBER_KEYS = "arena:member-keys"  # Hash: SHA-256 of a key -> the member's id.
SIGN_UP = "arena:sign-up"  # JSON: whether it is open, if the admin has chosen.
STAFF_LOG = "arena:staff-log"  # List of JSON.

BOTS = "arena:bots"  # Hash: id -> JSON.
BOT_NAMES = "arena:bot-names"  # Hash: folded name -> id.
STREAKS = "arena:streaks"  # Hash: bot -> forfeits in a row. At three it is down.
PROBES = "arena:probes"  # Hash: down bot -> JSON [probes so far, when the last was].
SEEN = "arena:seen"  # Hash: bot -> when it last answered.

PENDING_UPLOADS = "arena:uploads:pending"  # Hash: the id of an upload that is not yet checked -> its account.
BLOB_USES = "arena:files:uses"  # Hash: the key of a piece or a listing -> how many uploads use it.
STORED_BYTES = "arena:files:bytes"  # Hash: account, or `all` -> what its files count as.

PEOPLE = "arena:contest:people"  # Hash: the roster's id -> JSON.
TEAMS = "arena:contest:teams"  # Hash: account -> JSON.
STAGES = "arena:contest:stages"  # Hash: folded name -> JSON.
KNOCKOUTS = "arena:contest:knockouts"  # Hash: a stage's folded name -> JSON.
UNCHECKED_HAND_INS = "arena:contest:unchecked"  # Hash: a hand-in that awaits its first check -> its team.
TEAMS_TO_RECHECK = "arena:contest:recheck"  # Set of teams whose entries may need a check under other limits.

QUEUE = "arena:board"  # Hash: unfinished tournament -> JSON of how far it has got.
IN_PLAY = "arena:in-play"  # Hash: a counter of workers/play/dispatch.py -> games.
LEASES = "arena:leases"  # Sorted set: heat, by when its lease lapses.

RECOUNTS = "arena:recounts"  # Hash: a task of recount.py -> how far it has got.
CORRECTIONS = "arena:corrections"  # Hash: JSON [a tally's key, a field] -> what the tasks will add to it.
COMPLETE_CORRECTIONS = "arena:corrections:complete"  # The same, while they are being added.
DELETED_TOURNAMENTS = "arena:tournaments:deleted"  # Set of those that still have games to be removed.

# These belong to running processes, and are no part of a backup.
LIVE = "arena:live:"
WORKERS = "arena:live:workers"  # Hash: name -> JSON heartbeat.
SANDBOXES = "arena:live:sandboxes"  # Hash: a worker's name -> JSON of what it says of its sandbox.
UPKEEP = "arena:live:upkeep"  # The name of the worker that does the upkeep.
HELD = "arena:live:held"  # Set while a backup, a restore or a migration holds off every change.
DRAFTS = "arena:live:staged:"  # Before a token and each key that the holder has written so far.
OBSOLETE = "obsolete"  # Among draft keys: the set of those that a migration removes.
CONNECTIONS = "arena:live:connections"  # Hash: who has bots connected.
ARRIVALS = "arena:live:arrivals"  # Sorted set: requests that have arrived and are being stored, by expiry.
COMPACTION_DUE = "arena:live:compaction-due"  # Set when something is deleted that Redis's files still hold.
COMPACTION_AWAITED = "arena:live:compaction-awaited"  # A random token, while someone waits for the next.
COMPACTED_LATELY = "arena:live:compacted"
LADDER_PAUSED = "arena:live:ladder-paused"
RATING_POLICIES = "arena:live:rating-policies"  # Hash: an API server that others can reach -> JSON.
RATE_LIMITS = "arena:live:limits"
BOT_CHANGES = "arena:live:changes:bots"  # Stream of the last bots to change, so that caches read no others.
QUEUE_CHANGES = "arena:live:changes:queue"  # The same for QUEUE.


def guard(hash: str, field: int | str) -> str:
    """Stands for one field of a hash in WATCH, which takes only whole keys. It never holds a value."""
    return f"arena:live:guard:{hash}:{sha256(str(field).encode()).hexdigest()[:32]}"


def profile(digest: str) -> str:
    """What one bot chose in the positions by which entries are compared."""
    return f"arena:live:profile:{digest}"


def analysis(digest: str) -> str:
    """A finished game's chances and mistakes."""
    return f"arena:live:analysis:{digest}"


def review(bot: int, version: int) -> str:
    """The last review of a version's habits."""
    return f"arena:live:review:{bot}:{version}"


def review_awaited(bot: int, version: int) -> str:
    """Set from when a review is made until someone gets it."""
    return f"arena:live:review-awaited:{bot}:{version}"


def list_draft(token: str) -> str:
    """The copy of a list of games that is being made, without those of a deleted tournament."""
    return f"arena:live:list:{token}"


def job_last_seen(job: str) -> str:
    """The last sign of life that was seen of an RQ job. How far it is from expiring tells when that was."""
    return f"arena:live:job:{job}"


def practice_game(id: str) -> str:
    """A visitor's game against house bots."""
    return f"arena:live:practice:{id}"


def practice_replay(id: str) -> str:
    """A finished practice game, by the id under which it is shared."""
    return f"arena:live:practice-replay:{id}"


def channel(database: int, name: str) -> str:
    """A pub/sub channel. Redis shares channels among its databases, so the name has the database in it."""
    return f"arena:{database}:{name}"


def account_cpu(account: int, day: int) -> str:
    """The milliseconds of CPU time that uploaded bots have used on its quota that day."""
    return f"arena:account:{account}:cpu:{day}"


def account_bots(account: int) -> str:
    """Set of its bots that are not retired."""
    return f"arena:account:{account}:bots"


def account_tournaments(account: int) -> str:
    """Set of its tournaments that are queued or running."""
    return f"arena:account:{account}:tournaments"


def account_versions(account: int, day: int) -> str:
    """How many versions it made that day."""
    return f"arena:account:{account}:versions:{day}"


def account_uploads(account: int, name_digest: str = "all") -> str:
    """Sorted set of the ids of its uploads, or of those under one bot's name, by arrival."""
    return f"arena:account:{account}:uploads:{name_digest}"


def account_uploads_today(account: int, day: int) -> str:
    """How many uploads it sent that day."""
    return f"arena:account:{account}:uploads-sent:{day}"


def account_blob_uses(account: int) -> str:
    """Hash like BLOB_USES, for its own uploads."""
    return f"arena:account:{account}:files"


def upload(id: str) -> str:
    """JSON."""
    return f"arena:upload:{id}"


def listing(sha256: str) -> str:
    """The compressed list of a set of files, and of their pieces."""
    return f"arena:files:listing:{sha256}"


def piece(sha256: str) -> str:
    """A compressed piece of an uploaded file."""
    return f"arena:files:piece:{sha256}"


def idempotency(account: int, digest: str) -> str:
    """What a request with an Idempotency-Key asked for, and what it made."""
    return f"arena:account:{account}:request:{digest}"


def hand_ins(team: int) -> str:
    """Hash: id -> JSON."""
    return f"arena:contest:hand-ins:{team}"


def result(id: str) -> str:
    """Hash: a stage's result as `json`, and for quick reading its `entries` and each `member:{number}`."""
    return f"arena:contest:result:{id}"


def bot_versions(bot: int) -> str:
    """List of JSON."""
    return f"arena:bot:{bot}:versions"


def version_tally(bot: int, version: int) -> str:
    """Tally of all the version's games, rated or not. Its labels are bots' ids."""
    return f"arena:bot:{bot}:v{version}:tally"


def bot_index(bot: int, version: int | None, result: str | None) -> str:
    """List of the ids of a bot's games, or of one version's, the oldest first."""
    return f"arena:bot:{bot}:{f'v{version}:' if version else ''}index:{result or 'all'}"


def bot_tournaments(bot: int, ladder: bool) -> str:
    """Sorted set of the tournaments that it was entered in, with the scores of `tournament_list`."""
    return f"arena:bot:{bot}:tournaments:{'ladder' if ladder else 'people'}"


def bot_faults(bot: int, private_tournament: str | None = None) -> str:
    """List of compressed reports, the newest first. A private tournament keeps its own."""
    return f"arena:t:{private_tournament}:faults:{bot}" if private_tournament else f"arena:bot:{bot}:faults"


def bot_notes(bot: int) -> str:
    """Hash: game id -> compressed notes, and `size` -> their bytes."""
    return f"arena:bot:{bot}:notes"


def bot_notes_order(bot: int) -> str:
    """List of the games whose notes are kept, the oldest first."""
    return f"arena:bot:{bot}:notes:order"


def bot_details(bot: int) -> tuple[str, ...]:
    """All that holds what a bot said: its notes and its faults."""
    return bot_notes(bot), bot_notes_order(bot), bot_faults(bot)


def tournament(id: str) -> str:
    """Hash: `json` for its record, and a field for each thing that changes as it is played."""
    return f"arena:t:{id}"


def tournament_list(ladder: bool, status: str | None) -> str:
    """Sorted set of ids, by order of creation."""
    return f"arena:tournaments:{'ladder' if ladder else 'people'}:{status or 'all'}"


def private_list(status: str | None) -> str:
    """Like `tournament_list`, for private tournaments."""
    return f"arena:tournaments:contest:{status or 'all'}"


def begun(tournament: str) -> str:
    """Bitmap, by game number."""
    return f"arena:t:{tournament}:begun"


def left_out(tournament: str) -> str:
    """Bitmap, by game number, of the rated games that have been taken out of the rated tally."""
    return f"arena:t:{tournament}:left-out"


def lists_to_clear(tournament: str) -> str:
    """Set of the keys of bots' lists that still have a deleted tournament's games."""
    return f"arena:t:{tournament}:lists"


def crashes(tournament: str) -> str:
    """Hash: number -> how often our code failed in that game."""
    return f"arena:t:{tournament}:crashes"


def games(tournament: str) -> str:
    """Hash: number -> packed game."""
    return f"arena:t:{tournament}:games"


def tournament_tally(tournament: str) -> str:
    """Tally, as sdk/stats/tally.py describes one. Its labels are bots' ids."""
    return f"arena:t:{tournament}:tally"


def walkovers(tournament: str) -> str:
    """The part of its tally's `beat` and `tied` that was never played, because a bot had been withdrawn."""
    return f"arena:t:{tournament}:walkovers"


def deals(tournament: str) -> str:
    """Hash: how each deal of a duplicate tournament has gone, as tournament_sums.py describes it."""
    return f"arena:t:{tournament}:deals"


def tournament_index(tournament: str, bot: int | None, result: str | None) -> str:
    """List of the numbers of a tournament's games, or of one bot's in it, the oldest first."""
    return f"arena:t:{tournament}:index:{bot or 'all'}:{result or 'all'}"


def claims(heat: str) -> str:
    """Hash: game id -> JSON of the counters that it took."""
    return f"arena:heat:{heat}"


def rated_tally(table_size: int) -> str:
    """Tally of all rated games that are not `left_out`. Its labels are `{bot}.{version}`."""
    return f"arena:rated:{table_size}:tally"


def rated_rows(table_size: int) -> str:
    """JSON: every rated version's rating and interval, from the latest fit."""
    return f"arena:rated:{table_size}:rows"


def rated_serial(table_size: int) -> str:
    """The field of SERIALS that goes up whenever `rated_tally` changes."""
    return f"rated:{table_size}"


def fitted_serial(table_size: int) -> str:
    """The field of SERIALS that has what `rated_serial` was when the latest fit began."""
    return f"fitted:{table_size}"


def ladder_games(day: int) -> str:
    """Hash: bot -> games that the ladder gave it that day."""
    return f"arena:ladder:{day}"
