"""Builds and checks uploaded bots in the sandbox, for the jobs in `workers.jobs`.

A LoadError or a fault is the bot's, and fails its upload. Any other error is the arena's own trouble: it ends
the job and leaves the upload pending, so that it is checked again.
"""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from arena.core.model import StoredUpload
from arena.service import uploads
from arena.service.context import Arena
from arena.store.files import FileSet
from engine import Kind
from sdk.authoring.loading import FOLDER_BOT, LoadError
from sdk.protocol.wire import fault_label
from sdk.referee.check import CHECK_GAME_ID, Finding, game_at
from sdk.referee.game import ask_seat
from sdk.referee.player import Player
from sdk.referee.seat import GameSetup, Seat
from sdk.transports.process.launch import MANIFEST
from sdk.transports.seeds import random_seeds
from workers.sandbox.bot import playing
from workers.sandbox.bubblewrap import Sandbox
from workers.sandbox.build import built_folder
from workers.sandbox.proof import open_sandbox, prove

_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w{1,80})'")
_MISSING_FILE = re.compile(r"FileNotFoundError|ENOENT|Cannot find module|No such file or directory")


def check_upload(arena: Arena, id: str) -> None:
    """Give an unsettled upload its outcome, and start the check of its owner's next one."""
    if upload := uploads.begin_check(arena, id):
        sandbox = open_sandbox(arena.settings)
        try:
            built = _build_and_check(arena, sandbox, upload)
        except LoadError as error:
            prove(sandbox)  # A sandbox that can't start looks just like a bot that can't.
            uploads.reject(arena, upload, f"{error}{advice(str(error), upload.bot)}")
        else:
            uploads.accept(arena, upload, built)
        uploads.enqueue_due(arena, upload.owner_id)


def check_version(arena: Arena, built_sha256: str, bot: str) -> list[Finding]:
    """Check files that have been built before."""
    sandbox = open_sandbox(arena.settings)
    with TemporaryDirectory(prefix="arena-check-") as folder:
        arena.store.files.unpack(built_sha256, Path(folder))
        try:
            return asyncio.run(_ask_each_kind(sandbox, Path(folder), bot))
        except LoadError as error:
            return [Finding("load", False, 0, str(error))]


@contextmanager
def building(
    arena: Arena, sandbox: Sandbox, sha256: str, bot: str, hides_house_bots: bool = False
) -> Iterator[tuple[Path, FileSet | None]]:
    """Unpack and build stored files. Give the folder to run, and its files if a build made them.

    Raises LoadError.
    """
    with TemporaryDirectory(prefix="arena-check-") as temporary:
        source, target = Path(temporary, "source"), Path(temporary, "built")
        arena.store.files.unpack(sha256, source)
        folder = built_folder(sandbox, source, bot, target, hides_house_bots)
        yield folder, None if folder == source else FileSet.of(_files_in(folder))


def _build_and_check(arena: Arena, sandbox: Sandbox, upload: StoredUpload) -> FileSet | None:
    """Give the files that its build made, if any. Raises LoadError if it fails."""
    with building(arena, sandbox, upload.sha256, upload.bot) as (folder, built):
        last = asyncio.run(_ask_each_kind(sandbox, folder, upload.bot))[-1]
    if not last.ok:
        raise LoadError(f"The bot failed at a `{last.name}` decision. {last.detail}")
    return built


async def _ask_each_kind(sandbox: Sandbox, folder: Path, bot: str) -> list[Finding]:
    """Start the bot, and ask it one decision of each kind, until one fails. Raises LoadError."""
    findings = []
    async with playing(sandbox, folder, bot, seeds=random_seeds("", 0)) as player:
        for kind in Kind:
            findings.append(await _ask(player, kind))
            if not findings[-1].ok:
                break
    return findings


async def _ask(player: Player, kind: Kind) -> Finding:
    game = game_at(kind)
    setup = GameSetup(CHECK_GAME_ID, seed="")
    seat = Seat(setup, game, game.seat)
    _, answer, _ = await ask_seat(player, seat, game.legal_actions, seat.limit_ms)
    detail = (
        f"{fault_label(answer.fault)}: {answer.detail}" if answer.fault else "Answered with a legal action."
    )
    return Finding(kind.value, not answer.fault, round(answer.ms), detail)


def _files_in(folder: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The sandbox hands back nothing but plain files, so there is no link to follow."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            yield path.relative_to(folder).as_posix(), file


def advice(message: str, bot: str) -> str:
    """Add what differs from the author's own machine, where the bot may well have worked."""
    if missing := _MISSING_MODULE.search(message):
        return (
            f"\nThe arena has no package `{missing[1]}`, and your files have no such module. The arena's"
            " /start page lists its packages. The arena's operator can add it. Otherwise do without it or, if"
            " it is small and pure Python, put its code in the bot's folder."
        )
    if _MISSING_FILE.search(message) and not bot.startswith(".") and "/" not in bot:
        return (
            "\nA bot that is one file is sent without the data files beside it. If it needs them, put them"
            f" in a folder with a {FOLDER_BOT} or a {MANIFEST}, and submit the folder."
        )
    return ""
