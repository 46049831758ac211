"""Replies about uploads, and about the sandbox that runs them."""

from datetime import datetime
from typing import Annotated

from msgspec import Struct

from sdk.api_replies.common import one_of

UploadStatus = Annotated[str, one_of("pending", "passed", "failed", "error")]


class Upload(Struct):
    """Files that were sent for a bot, and what came of them. It is kept for ever, as the sender's receipt."""

    id: str
    name: str
    """The bot's."""
    status: UploadStatus
    """`pending`, then `passed` or `failed`. The arena retries its own trouble, and after 12 attempts gives
    `error`, which is no fault of the bot. It then tries once an hour, 72 times, so `error` may still become
    `passed` or `failed`. A late pass never replaces a newer version."""
    message: str | None
    """Why it failed, in the compiler's or Python's own words. While it is pending, what it waits for, if that
    is more than its turn. If it passed and made no new version, why."""
    version: int | None
    """The bot's version that it is, if it passed."""
    sha256: str
    """Of the paths and contents of the files that were kept."""
    arrived_at: datetime
    """When its last byte reached the arena."""
    checked_at: datetime | None
    label: str | None
    bot: str
    """Which of its files is the bot, with any parameters. `.` is the folder."""
    files: int
    """How many were kept."""
    size: int
    """Of those, in bytes, unpacked."""


class Runtimes(Struct, frozen=True):
    """What an uploaded bot can use."""

    python: str
    """Its version."""
    packages: dict[str, str]
    """Python's, each with its version."""
    programs: dict[str, str]
    """Compilers and interpreters for a `bot.toml`, each with the line in which it gives its version."""


class SandboxInfo(Struct):
    """Whether an arena takes uploads, what they can use, and their limits."""

    available: bool
    """Whether uploads are taken now."""
    problem: str | None
    """Why they are not, and the cure."""
    runtimes: Runtimes | None
    """Null unless uploads are taken."""
    zip_bytes: int
    """The largest zip."""
    unpacked_bytes: int
    """The most that one may hold."""
    account_bytes: int
    """For all of an account's files. A file that is in many versions counts once."""
    files: int
    """The most in one upload."""
    memory_mb: int
    """For a running bot."""
    processes: int
    """The most that a bot may have. Threads count too."""
    scratch_mb: int
    """The room in a bot's `/tmp`."""
    load_s: int
    """The time that a bot has to start."""
    build_s: int
    """The time that its build has."""
    cpu_s_per_day: int
    """The CPU time that uploaded bots may use in one account's tournaments."""


class StoredFiles(Struct):
    """An uploaded version whose files are kept."""

    bot: str
    version: int
    label: str | None
    size: int
    """In bytes, as it was sent. Files that versions share are stored once, so deleting it may free less."""
    needed: str | None
    """Why its files can't be deleted now, if they can't."""


class Storage(Struct):
    """The room that uploaded files take, in bytes."""

    used_bytes: int
    """By this account, with its builds, and its hand-ins if it is a team."""
    limit_bytes: int | None
    """The admin has none."""
    arena_used_bytes: int
    """By all accounts."""
    arena_limit_bytes: int
    """For all accounts."""
    versions: list[StoredFiles]
    """Those of all its bots, retired ones too."""
