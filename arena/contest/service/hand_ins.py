"""Takes teams' hand-ins, and gives their files back. checks.py checks them, and receipts.py shows them."""

import secrets
from contextlib import suppress
from typing import IO, Literal

from arena.contest.core.hand_ins import StoredHandIn
from arena.contest.core.roster import Team
from arena.contest.core.stages import NEW_STAGE_LIMITS, PlayLimits, StoredStage
from arena.contest.service import checks, people, receipts, stages
from arena.contest.service.context import store_of
from arena.core import clock
from arena.core.errors import Conflict, Forbidden, Invalid, NotFound, TooMany
from arena.core.model import AtUrl, Connected, StoredAccount, Uploaded
from arena.service import accounts, bots, staff_log, uploads
from arena.service.context import Arena
from arena.store.database import DAY_S, today
from arena.store.idempotency import IdempotentRequest
from arena.store.redis_errors import REDIS_ERRORS
from sdk.api_replies.contest.hand_ins import Receipt

MAX_ADDRESS_HAND_INS = 1000
MAX_PENDING_PER_TEAM = 8


def way_to_hand_in(arena: Arena) -> Literal["upload", "address"]:
    """Say what this arena takes. Workers that are only being restarted must not open it to addresses."""
    if not uploads.are_allowed(arena, for_members=True):
        return "address"
    sandbox = arena.store.sandboxes.best()
    return "upload" if sandbox.runtimes or sandbox.may_come else "address"


def acting_for(arena: Arena, by: StoredAccount, named: str | None, stage: str | None = None) -> Team:
    """Give the team that a request is about: the one that staff name, or else the sender's own.

    With a `stage`, a person's id names the team that they have in it.
    """
    if named is None:
        return people.team_of(arena, by)
    if not by.is_staff:
        raise Forbidden.field("team", "Only staff may name a team. Leave it out, and your own is meant.")
    return people.find_team(arena, named) if stage is None else stages.find_team(arena, stage, named)


def upload(
    arena: Arena,
    by: StoredAccount,
    team: Team,
    zip_file: IO[bytes],
    arrived_at: float,
    *,
    bot: str | None = None,
    file_name: str | None = None,
    reason: str = "",
    appeal_in: str | None = None,
    idempotency_key: str | None = None,
) -> Receipt:
    """Take a zip as a team's hand-in. It is checked under the limits of its next stage, or of `appeal_in`."""
    if way_to_hand_in(arena) == "address":
        raise Conflict("This arena has no sandbox, so hand in your bot's URL, or a connected bot's name.")
    appealed = _appealed_stage(arena, by, appeal_in)
    files, bot = uploads.read_archive(arena, zip_file, bot)
    hand_in = StoredHandIn(
        id=secrets.token_hex(8),
        team=team.account,
        arrived_at=arrived_at,
        hosting=Uploaded(files.sha256, files.sha256, bot, files.size),
        file_name=file_name or (None if bot.startswith(".") else bot.partition("?")[0]),
        appeal_in=appealed.name if appealed else None,
        limits=_limits_to_check_under(arena, team, arrived_at, appealed),
    )
    with uploads.explaining_room(arena, team.account, checks.FREE_ROOM):
        id = store_of(arena).hand_ins.add(
            hand_in,
            lambda earlier: _refuse_too_many_uploads(earlier, arena.settings.versions_per_day),
            files,
            checks.room_for_files(arena),
            IdempotentRequest.of(team.account, idempotency_key, ("hand-in", files.sha256, bot, appeal_in)),
        )
    with suppress(*REDIS_ERRORS):  # It has been received, and the upkeep will see to its job.
        checks.enqueue_first_checks(arena, team.account)
    return _received(arena, by, team, id, reason)


def hand_in_address(
    arena: Arena,
    by: StoredAccount,
    team: Team,
    address: AtUrl | str,
    arrived_at: float,
    reason: str,
    appeal_in: str | None,
) -> Receipt:
    """Take a URL, or the name of one of the team's bots, as its hand-in, once the bot has answered."""
    if way_to_hand_in(arena) == "upload":
        raise Conflict("This arena runs the code that is handed in. Hand in your bot's file or folder.")
    appealed, owner = _appealed_stage(arena, by, appeal_in), accounts.find(arena, team.name)
    if isinstance(address, str):
        bot = bots.find_own(arena, address, owner)
        if not isinstance(bot.hosting, AtUrl | Connected) or bot.retired:
            raise Invalid.field("bot", f"{bot.name} is not connected, or at a URL.")
    else:
        bot = bots.unregistered(owner, address)
    bots.require_answer(arena, bot)
    is_connected = isinstance(bot.hosting, Connected)
    hand_in = StoredHandIn(
        id=secrets.token_hex(8),
        team=team.account,
        arrived_at=arrived_at,
        hosting=Connected() if is_connected else bot.hosting,
        connected_bot=bot.id if is_connected else None,
        appeal_in=appealed.name if appealed else None,
        status="passed",
    )
    id = store_of(arena).hand_ins.add(hand_in, _refuse_too_many_addresses)
    return _received(arena, by, team, id, reason)


def zip_of(arena: Arena, by: StoredAccount, team: Team, id: str) -> IO[bytes]:
    """Zip a hand-in's files. Those of one that failed are not kept."""
    hand_in = receipts.find(store_of(arena).hand_ins.of_team(team.account), id)
    if hand_in.are_files_deleted:
        raise NotFound("Staff have deleted this hand-in's files, since no stage used it.")
    if not hand_in.files or hand_in.status == "failed":
        raise NotFound("The arena has no files for this hand-in: it failed its check, or was not an upload.")
    staff_log.record_reading(arena, by, team.account, "code")
    return uploads.zip_files(arena, team.account, hand_in.files.sha256)


def _appealed_stage(arena: Arena, by: StoredAccount, name: str | None) -> StoredStage | None:
    if name is not None and not by.is_staff:
        raise Forbidden.field("appeal_in", "Only staff may hand in for an appeal.")
    return None if name is None else stages.find(arena, name)


def _limits_to_check_under(
    arena: Arena, team: Team, arrived_at: float, appealed: StoredStage | None
) -> PlayLimits:
    """Give the limits of the games that a hand-in is for. After the last stage, they are that one's."""
    store = store_of(arena).stages
    if appealed:
        return store.result(appealed.results[-1]).limits if appealed.results else appealed.limits
    every = sorted(store.all(), key=lambda stage: stage.deadline_of(team.account))
    ahead = [stage for stage in every if not stage.results and arrived_at <= stage.deadline_of(team.account)]
    return next((stage.limits for stage in ahead or every[-1:]), NEW_STAGE_LIMITS)


def _refuse_too_many_uploads(earlier: list[StoredHandIn], most_a_day: int) -> None:
    """They are counted apart from the team's practice uploads, so that those never stand in their way."""
    if sum(each.arrived_at >= today() * DAY_S for each in earlier if each.files) >= most_a_day:
        raise TooMany(
            f"A team may hand in {most_a_day} times a day (ARENA_VERSIONS_PER_DAY). "
            "Try again after midnight UTC.",
            DAY_S - clock.now() % DAY_S,
        )
    if sum(each.status == "pending" for each in earlier) >= MAX_PENDING_PER_TEAM:
        raise TooMany(f"You have {MAX_PENDING_PER_TEAM} hand-ins waiting for their check. Let one end.", 5)


def _refuse_too_many_addresses(earlier: list[StoredHandIn]) -> None:
    if sum(not each.files for each in earlier) >= MAX_ADDRESS_HAND_INS:
        raise Conflict(f"A team may hand in {MAX_ADDRESS_HAND_INS:,} times.")


def _received(arena: Arena, by: StoredAccount, team: Team, id: str, reason: str) -> Receipt:
    view = receipts.one(arena, team, id)
    if by.id != team.account:
        staff_log.record(arena, by, f"made hand-in {view.number} for the team", team.name, reason)
    return view
