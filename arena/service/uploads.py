"""Takes uploads, has them checked, and gives their receipts and their files.

An upload is stored as pending, and workers/jobs/upload_job.py checks it. Only if it passes does a bot change.
"""

import dataclasses
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, Any

from msgspec import Struct
from msgspec.structs import replace

from arena.core import upload_limits
from arena.core.archive import BotArchive
from arena.core.check_attempts import giving_up, next_to_check, shortened
from arena.core.errors import ArenaHasNoRoom, Conflict, Forbidden, NoRoom, NotFound, Unavailable
from arena.core.model import ADMIN, Page, StoredAccount, StoredBot, StoredUpload, Uploaded, as_datetime
from arena.core.settings import Settings
from arena.service import bots
from arena.service.concurrency import ConcurrencyLimit
from arena.service.context import Arena
from arena.service.views import reply_from
from arena.store.bots import Quota
from arena.store.files import FileSet, StorageLimits
from arena.store.idempotency import IdempotentRequest
from arena.store.redis_errors import REDIS_ERRORS
from arena.store.sandboxes import NO_WORKER
from arena.store.uploads import UploadQuota
from sdk.api_replies.uploads import SandboxInfo, Upload
from sdk.protocol.bot_archive import MAX_UPLOAD_FILES, write_zip
from sdk.referee.check import Finding

_SANDBOX_START_S = 30
_RECHECK_WITHIN_S = 50
_UPLOAD_ID = re.compile("[0-9a-f]{16}")
_SLOW_REQUESTS = ConcurrencyLimit("downloads and checks of uploaded bots", each=2, in_all=16)
_FREE_ROOM = (
    "To free room, delete old versions' files on the account's page, or with `panda delete files BOT`."
)
_TURNED_OFF = "This arena takes no uploads. Its operator can turn them on, with ARENA_UPLOADS=1."


class UploadSizes(Struct, frozen=True):
    """The limits on uploads, in bytes. They all grow with ARENA_UPLOAD_MB."""

    zip: int
    unpacked: int
    account: int
    arena: int

    @classmethod
    def of(cls, settings: Settings) -> "UploadSizes":
        return cls(*(times * settings.upload_mb * 10**6 for times in (1, 5, 10, 100)))


def are_allowed(arena: Arena, for_members: bool = False) -> bool:
    """Whether uploads are on. Unless the operator has said, closing sign-up turns them on.

    With `for_members` it asks about what only teams' members can send, which needs no closed sign-up.
    """
    settings = arena.settings
    if settings.takes_uploads or settings.uploads is False:
        return settings.takes_uploads
    accounts = arena.store.accounts
    return not accounts.is_sign_up_open() or (for_members and accounts.has_teams())


def terms(arena: Arena, for_members: bool = False) -> SandboxInfo:
    settings, sizes = arena.settings, UploadSizes.of(arena.settings)
    sandbox = arena.store.sandboxes.best() if are_allowed(arena, for_members) else None
    runtimes = sandbox.runtimes if sandbox else None
    return SandboxInfo(
        available=bool(runtimes),
        problem=None if runtimes else sandbox.problem if sandbox else _TURNED_OFF,
        runtimes=runtimes,
        zip_bytes=sizes.zip,
        unpacked_bytes=sizes.unpacked,
        account_bytes=sizes.account,
        files=MAX_UPLOAD_FILES,
        memory_mb=settings.upload_memory_mb,
        processes=upload_limits.PROCESSES,
        scratch_mb=upload_limits.SCRATCH_MB,
        load_s=upload_limits.LOAD_S,
        build_s=upload_limits.BUILD_S,
        cpu_s_per_day=settings.upload_cpu_s_per_day,
    )


def require_sandbox(arena: Arena, for_members: bool = False) -> None:
    """Refuse, with the reason and the cure, unless some worker can run uploaded code."""
    if not are_allowed(arena, for_members):
        raise Forbidden(_TURNED_OFF)
    sandbox = arena.store.sandboxes.best(_SANDBOX_START_S)
    is_away = sandbox.is_starting or sandbox == NO_WORKER
    if not sandbox.runtimes:
        raise (Unavailable if is_away else Conflict)(
            f"This arena can't run uploaded bots now. {sandbox.problem}"
        )


def read_archive(arena: Arena, zip_file: IO[bytes], bot: str | None) -> tuple[FileSet, str]:
    """Give an archive's files, and the bot among them: the named one, or else the only one."""
    archive = BotArchive(zip_file.read(), UploadSizes.of(arena.settings).unpacked)
    bot = archive.find_bot(bot)
    with archive.files() as contents:
        return FileSet.of(contents), bot


def receive(
    arena: Arena,
    owner: StoredAccount,
    name: str,
    zip_file: IO[bytes],
    arrived_at: float,
    *,
    bot: str | None = None,
    label: str | None = None,
    settings: Mapping[str, Any] | None = None,
    idempotency_key: str | None = None,
) -> StoredUpload:
    """Store a zip as a pending upload for the owner's bot of this name, which need not exist yet.

    `bot` says which of the files is the bot, and `settings` are given to it if the upload passes.
    """
    require_sandbox(arena)
    files, bot = read_archive(arena, zip_file, bot)
    upload = StoredUpload(
        id=secrets.token_hex(8), owner_id=owner.id, owner=owner.name, name=name, arrived_at=arrived_at,
        sha256=files.sha256, size=files.size, files=len(files.listing), bot=bot, label=label,
        settings=dict(settings or {}),
    )  # fmt: skip
    request = IdempotentRequest.of(
        owner.id, idempotency_key, (name, files.sha256, bot, label, upload.settings)
    )
    with explaining_room(arena, owner.id):
        upload = arena.store.uploads.add(upload, files, _quota(arena, upload), request)
    with suppress(*REDIS_ERRORS):  # It has been received, and the upkeep will see to its job.
        enqueue_due(arena, owner.id)
    return upload


def enqueue_due(arena: Arena, account: int | None = None) -> None:
    """Make sure that the first pending upload of each account, or of one, has a job.

    The upkeep calls this too, to replace the jobs that failed or were lost.
    """
    for upload in next_to_check(arena.store.uploads.unsettled(account), owner_of=lambda each: each.owner_id):
        arena.store.workers.jobs.ensure_upload_check(upload.id)


def begin_check(arena: Arena, id: str) -> StoredUpload | None:
    """Give the upload to check, or None if it has its outcome, or has had too many attempts for now."""
    upload = arena.store.uploads.begin_attempt(id)
    if upload and (error := giving_up(upload, "upload")):
        arena.store.uploads.note_error(id, error.message, error.is_final)
        return None
    return upload


def accept(arena: Arena, upload: StoredUpload, built: FileSet | None) -> None:
    """Make an upload that passed its check a version. It fails if its name, or its room, has been taken."""
    quota = _quota(arena, upload)
    # The day's versions were counted on arrival, and a refusal now could not be retried.
    quota = dataclasses.replace(quota, bots=quota.bots and Quota(quota.bots.bots, None))
    try:
        with explaining_room(arena, upload.owner_id):
            arena.store.uploads.accept(upload.id, built, quota)
    except Conflict as refusal:
        reject(arena, upload, str(refusal))


def reject(arena: Arena, upload: StoredUpload, message: str) -> None:
    arena.store.uploads.reject(upload.id, shortened(message))


@contextmanager
def explaining_room(arena: Arena, account: int, cure: str = _FREE_ROOM) -> Iterator[None]:
    """Add to a refusal for room what is using it, and how to free it."""
    try:
        yield
    except NoRoom as refusal:
        if isinstance(refusal, ArenaHasNoRoom):
            largest = arena.store.files.largest_accounts(3)
            users = [(arena.store.accounts.get(id).name if id else ADMIN.name, size) for id, size in largest]
        else:
            users = _largest_bots(arena, account)
        named = ", ".join(f"{name} ({size / 1e6:,.1f} MB)" for name, size in users)
        used = f"This account has {arena.store.files.used_bytes(account) / 1e6:,.1f} MB stored."
        most = f" The largest are {named}." if users else ""
        raise NoRoom(f"{refusal} {used}{most} {cure} Or the admin can raise ARENA_UPLOAD_MB.") from None


def _largest_bots(arena: Arena, account: int) -> list[tuple[str, int]]:
    sizes: Counter[str] = Counter()
    for bot in arena.store.bots.directory().bots.values():
        for made in arena.store.bots.versions(bot.id) if bot.owner_id == account else ():
            if made.upload and not made.are_files_deleted:
                sizes[f"the versions of {bot.name}"] += made.upload.size
    return sizes.most_common(3)


def view(upload: StoredUpload) -> Upload:
    arrived_at, checked_at = as_datetime(upload.arrived_at), as_datetime(upload.checked_at)
    return reply_from(Upload, upload, arrived_at=arrived_at, checked_at=checked_at)


def find_own(arena: Arena, id: str, account: StoredAccount) -> StoredUpload:
    """Give an upload to its owner or to staff. If it is pending, its message says what it waits for."""
    upload = arena.store.uploads.get(id) if _UPLOAD_ID.fullmatch(id) else None
    if upload is None:
        raise NotFound("There is no upload with this id.")
    if not (account.is_staff or account.id == upload.owner_id):
        raise Forbidden("This upload is another account's. Only its owner and staff may see it.")
    if upload.status == "pending":
        return replace(upload, message=terms(arena).problem)
    return upload


def listed(
    arena: Arena, owner_id: int, name: str | None = None, limit: int | None = None, cursor: int | None = None
) -> Page[StoredUpload]:
    """List an account's uploads, or those under one bot's name, the last to arrive first."""
    return arena.store.uploads.listed(owner_id, name, limit, cursor)


def zip_of(arena: Arena, bot: StoredBot, version: int) -> IO[bytes]:
    """Zip the files of a version as they were handed in, into a temporary file that the caller closes."""
    bots.require_version(bot, version)
    made = arena.store.bots.versions(bot.id)[version - 1]
    if made.are_files_deleted:
        raise NotFound(f"The files of version {version} of {bot.name} have been deleted.")
    if (upload := made.upload) is None:
        raise NotFound(f"Version {version} of {bot.name} was not uploaded, so the arena has no files for it.")
    return zip_files(arena, bot.owner_id, upload.sha256)


def zip_files(arena: Arena, owner_id: int, sha256: str) -> IO[bytes]:
    """Zip a stored set of files, into a temporary file that the caller closes."""
    with _SLOW_REQUESTS.admit(owner_id), ExitStack() as unless_done:
        file = unless_done.enter_context(TemporaryFile())
        write_zip(file, arena.store.files.read(sha256))
        unless_done.pop_all()
    file.seek(0)
    return file


def check_again(arena: Arena, bot: StoredBot) -> list[Finding]:
    """Have a worker check an uploaded bot's current version, and wait for that. It is not built again."""
    assert isinstance(bot.hosting, Uploaded)
    bots.refuse_if_retired(bot)
    with _SLOW_REQUESTS.admit(bot.owner_id):
        require_sandbox(arena)
        findings = arena.store.workers.jobs.check_version(bot.hosting, _RECHECK_WITHIN_S)
    if findings is None:
        raise Unavailable("The arena is too busy to check a bot now. Try again in a moment.")
    if all(finding.ok for finding in findings):
        arena.store.health.mark(bot.id, is_up=True)
    return findings


def _quota(arena: Arena, upload: StoredUpload) -> UploadQuota:
    settings, sizes = arena.settings, UploadSizes.of(arena.settings)
    if upload.owner_id == ADMIN.id:
        return UploadQuota(StorageLimits(None, sizes.arena), None)
    bots = Quota(settings.bots_per_account, settings.versions_per_day)
    return UploadQuota(StorageLimits(sizes.account, sizes.arena), bots)
