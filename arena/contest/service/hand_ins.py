"""Takes teams' hand-ins, and says which of them counts for each stage.

An uploaded hand-in is an urgent upload to the team's entry bot, which only the contest can see or enter. So
nothing that the team does to its other bots can touch it.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Literal

from msgspec.structs import asdict, replace

from arena.contest.core.roster import Team
from arena.contest.core.stages import AddressHandIn, PlayLimits, StoredStage
from arena.contest.service import log, people
from arena.contest.service.stages import find as find_stage
from arena.core.errors import Conflict, Forbidden, Invalid, NotFound
from arena.core.model import AtUrl, CheckTerms, Connected, StoredAccount, StoredUpload, as_datetime
from arena.service import accounts, bots, uploads
from arena.service.context import Arena
from sdk.api_replies.contest.hand_ins import Receipt, TeamMember, TeamStage, TeamStatus

ENTRY_BOT_PREFIX = "entry:"
"""Before the team's account, it names the team's entry bot. No one can register a name with a colon."""
ENTRY_BOT_SETTINGS = {"is_entry": True, "ladder": False, "entry": "owner"}
MAX_ADDRESS_HAND_INS = 1000

_UPLOADED_MAX_GAMES = 16


@dataclass(frozen=True)
class HandIn:
    """One of a team's hand-ins, of either kind."""

    number: int
    stored: StoredUpload | AddressHandIn

    @property
    def status(self) -> str:
        """An address is stored only once it has answered."""
        return self.stored.status if isinstance(self.stored, StoredUpload) else "passed"

    def meets(self, deadline: float) -> bool:
        """Say whether it counts for a deadline, if it passes. One for an appeal counts for none."""
        return self.stored.arrived_at <= deadline and not self.stored.for_appeal

    def caution_for(self, limits: PlayLimits) -> str | None:
        """Warn if it was checked under easier limits than these, as an entry that carries forward may be."""
        if not isinstance(self.stored, StoredUpload):
            return None
        check, was_checked = self.stored.check, f"Hand-in {self.number} was checked"
        if limits.hides_house_bots and not check.hides_house_bots:
            return f"{was_checked} with sdk.bots allowed. If it imports that, it will forfeit in this stage."
        if limits.timeout_ms < check.timeout_ms or limits.reserve_ms < check.reserve_ms:
            return f"{was_checked} with more time than this stage gives."
        return None


def entry_bot_name(team: int) -> str:
    return f"{ENTRY_BOT_PREFIX}{team}"


def way_to_hand_in(arena: Arena) -> Literal["upload", "address"]:
    """Say what this arena takes. Workers that are only being restarted must not open it to addresses."""
    if not uploads.are_allowed(arena, for_contest=True):
        return "address"
    sandbox = arena.store.sandboxes.best()
    return "upload" if sandbox.runtimes or sandbox.may_come else "address"


def acting_for(arena: Arena, by: StoredAccount, named: str | None) -> Team:
    """Give the team that a request is about: the one that staff name, or else the sender's own."""
    if named is None:
        return people.team_of(arena, by)
    if not by.is_staff:
        raise Forbidden.field("team", "Only staff may name a team. Leave it out, and your own is meant.")
    return people.find_team(arena, named)


def upload(
    arena: Arena,
    by: StoredAccount,
    team: Team,
    zip_file: IO[bytes],
    arrived_at: float,
    bot: str | None,
    reason: str,
    idempotency_key: str | None,
    appeal_in: str | None = None,
) -> Receipt:
    """Take a zip as a team's hand-in. It is checked under the limits of its next stage, or of `appeal_in`."""
    if way_to_hand_in(arena) == "address":
        raise Conflict("This arena has no sandbox, so hand in your bot's URL, or a connected bot's name.")
    stages = sorted(arena.store.stages.all(), key=lambda stage: stage.deadline_of(team.account))
    ahead = [stage for stage in stages if arrived_at <= stage.deadline_of(team.account)] or stages[-1:]
    if appealed := _appealed_stage(arena, by, appeal_in):
        ahead = [appealed]
    stored = uploads.receive(
        arena,
        accounts.find(arena, team.name),
        entry_bot_name(team.account),
        zip_file,
        arrived_at,
        bot=bot,
        settings=ENTRY_BOT_SETTINGS | {"max_games": _UPLOADED_MAX_GAMES},
        check=CheckTerms(**asdict(ahead[0].limits if ahead else PlayLimits())),
        urgent=True,
        for_appeal=appealed is not None,
        idempotency_key=idempotency_key,
    )
    return _received(arena, by, team, stored.id, reason)


def hand_in_address(
    arena: Arena,
    by: StoredAccount,
    team: Team,
    address: AtUrl | str,
    arrived_at: float,
    reason: str,
    appeal_in: str | None = None,
) -> Receipt:
    """Take a URL, or the name of one of the team's bots, as its hand-in, once the bot has answered."""
    if way_to_hand_in(arena) == "upload":
        raise Conflict("This arena runs the code that is handed in. Hand in your bot's file or folder.")
    if len(arena.store.stages.addresses(team.account)) >= MAX_ADDRESS_HAND_INS:
        raise Conflict(f"A team may hand in {MAX_ADDRESS_HAND_INS:,} times.")
    owner = accounts.find(arena, team.name)
    if isinstance(address, str):
        bot = bots.find_own(arena, address, owner)
        if not isinstance(bot.hosting, AtUrl | Connected) or bot.retired:
            raise Invalid.field("bot", f"{bot.name} is not connected, or at a URL.")
    else:
        bot = bots.unregistered(owner, address)
    bots.require_answer(arena, bot)
    url = bot.hosting if isinstance(bot.hosting, AtUrl) else None
    stored = AddressHandIn(
        id=secrets.token_hex(8),
        arrived_at=arrived_at,
        url=url,
        connected_bot=None if url else bot.id,
        for_appeal=_appealed_stage(arena, by, appeal_in) is not None,
    )
    arena.store.stages.add_address(team.account, stored)
    return _received(arena, by, team, stored.id, reason)


def of_team(arena: Arena, team: int) -> list[HandIn]:
    """List a team's hand-ins in the order of their arrival."""
    stored: list[StoredUpload | AddressHandIn] = [
        *uploads.listed(arena, team, entry_bot_name(team)).items,
        *arena.store.stages.addresses(team),
    ]
    stored.sort(key=lambda each: each.arrived_at)
    return [HandIn(number, each) for number, each in enumerate(stored, start=1)]


def last_good(hand_ins: Sequence[HandIn], deadline: float) -> HandIn | None:
    """Give a team's entry for a deadline: its last hand-in that arrived in time, and passed."""
    return next(
        (each for each in reversed(hand_ins) if each.meets(deadline) and each.status == "passed"), None
    )


def find(arena: Arena, team: Team, id: str) -> HandIn:
    found = next((each for each in of_team(arena, team.account) if each.stored.id == id), None)
    if found is None:
        raise NotFound.field("hand_in", "This team has no hand-in with this id.")
    return found


def receipts(arena: Arena, team: Team) -> list[Receipt]:
    """List a team's hand-ins, the last first."""
    hand_ins = of_team(arena, team.account)
    entries = _entries(team, hand_ins, arena.store.stages.all())
    return [_view(team, each, entries) for each in reversed(hand_ins)]


def receipt(arena: Arena, team: Team, id: str) -> Receipt:
    """Give one hand-in's receipt. While it is pending, its message says what it waits for, if anything."""
    hand_in = find(arena, team, id)
    view = _view(team, hand_in, _entries(team, of_team(arena, team.account), arena.store.stages.all()))
    if view.status == "pending":
        return replace(view, message=uploads.terms(arena, for_contest=True).problem)
    return view


def zip_of(arena: Arena, by: StoredAccount, team: Team, id: str) -> IO[bytes]:
    """Zip a hand-in's files. Those of one that failed are not kept."""
    hand_in = find(arena, team, id)
    if not isinstance(hand_in.stored, StoredUpload) or hand_in.status == "failed":
        raise NotFound("The arena has no files for this hand-in: it failed its check, or was not an upload.")
    log.record_reading(arena, by, team.account, "code")
    return uploads.zip_files(arena, team.account, hand_in.stored.sha256)


def statuses(arena: Arena, teams: Sequence[Team], viewer: StoredAccount) -> list[TeamStatus]:
    """Say of each team what will play for it in each stage."""
    stages = arena.store.stages.all()
    members = people.members(arena) if viewer.is_staff else {}
    views = []
    for team in teams:
        hand_ins = of_team(arena, team.account)
        entries = _entries(team, hand_ins, stages)
        views.append(
            TeamStatus(
                team=team.name,
                alias=team.alias,
                members=[
                    TeamMember(person.id, person.name, person.other_ids)
                    for person in members.get(team.account, [])
                ],
                stages=[
                    TeamStage(
                        stage=stage.name,
                        deadline=as_datetime(stage.deadline_of(team.account)),
                        extended=stage.deadline_of(team.account) > stage.deadline,
                        entry=_view(team, entry, entries) if entry else None,
                        note=entry.caution_for(stage.limits) if entry and not stage.tables else None,
                    )
                    for stage, entry in entries
                ],
                last_hand_in=_view(team, hand_ins[-1], entries) if hand_ins else None,
            )
        )
    return views


def _appealed_stage(arena: Arena, by: StoredAccount, name: str | None) -> StoredStage | None:
    if name is not None and not by.is_staff:
        raise Forbidden.field("appeal_in", "Only staff may hand in for an appeal.")
    return None if name is None else find_stage(arena, name)


def _received(arena: Arena, by: StoredAccount, team: Team, id: str, reason: str) -> Receipt:
    view = receipt(arena, team, id)
    if by.id != team.account:
        log.record(arena, by, f"made hand-in {view.number} for the team", team, reason)
    return view


def _entries(
    team: Team, hand_ins: list[HandIn], stages: list[StoredStage]
) -> list[tuple[StoredStage, HandIn | None]]:
    """Pair each stage with the hand-in that plays in it. Once it is played, only an appeal changes that."""

    def entry_in(stage: StoredStage) -> HandIn | None:
        if not stage.tables:
            return last_good(hand_ins, stage.deadline_of(team.account))
        entry = stage.tables[-1].entries.get(team.account)
        return next((each for each in hand_ins if entry and each.stored.id == entry.id), None)

    return [(stage, entry_in(stage)) for stage in stages]


def _view(team: Team, hand_in: HandIn, entries: list[tuple[StoredStage, HandIn | None]]) -> Receipt:
    stored = hand_in.stored

    def counts_for(stage: StoredStage, entry: HandIn | None) -> bool:
        if hand_in.status == "pending":
            return not stage.tables and hand_in.meets(stage.deadline_of(team.account))
        return entry is not None and entry.stored.id == stored.id

    upload = stored if isinstance(stored, StoredUpload) else None
    return Receipt(
        id=stored.id,
        number=hand_in.number,
        team=team.name,
        hosting="uploaded" if isinstance(stored, StoredUpload) else "url" if stored.url else "connected",
        status=hand_in.status,
        message=upload.message if upload else None,
        sha256=upload.sha256 if upload else None,
        arrived_at=as_datetime(stored.arrived_at),
        counts_for=[stage.name for stage, entry in entries if counts_for(stage, entry)],
    )
