"""Names a bot's code by a digest, which changes with its author's edits and not with its own writes."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Self

import msgspec
import platformdirs

from sdk.authoring.file_journal import JOURNAL_VARIABLE
from sdk.local.bot_files import BotFiles
from sdk.local.entrants import Entrant
from sdk.transports.process.bot_process import build_bot
from sdk.transports.process.child import BotStreams
from sdk.transports.process.launch import SDK_ROOT, Launch


class _FolderMemory(msgspec.Struct):
    """What is kept about a folder between runs."""

    written: list[str] = []
    digest: str = ""
    first_digest: str = ""
    """What `digest` was for the same code, before some of its files turned out to be the bot's own."""


class BotCode:
    """The files of one bot, and whether they are still those that its processes loaded. Use it in `with`."""

    def __init__(self, entrant: Entrant) -> None:
        self._entrant = entrant
        folder = (entrant.folder or SDK_ROOT / "sdk/bots").resolve()
        name = sha256(os.fsencode(folder)).hexdigest()[:32]
        self._memory_file = platformdirs.user_cache_path("trash-pandas", appauthor=False) / "folders" / name
        self._memory = _FolderMemory()
        with suppress(OSError, msgspec.DecodeError):
            self._memory = msgspec.msgpack.decode(self._memory_file.read_bytes(), type=_FolderMemory)
        self._files = BotFiles(folder, self._memory.written)
        self._working_since: dict[object, float] = {}
        self._edited: str | None = None
        self._exits = ExitStack()
        self.look_s = 0.0
        """How long the last look at the files took."""

    def __enter__(self) -> Self:
        self._exits.enter_context(self._files)
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            self.edited_file()  # The bot's exit hooks may have written files too.

    async def build(self, streams: BotStreams) -> Launch:
        """Build the bot as it is now, and say how to start it. Raises LoadError."""
        self._changes()
        launch, started = self._entrant.launch(), time.time()
        try:
            await build_bot(launch, streams)
        finally:
            self._files.skip_work_since(started)
            self._edited = None
            digest = self._files.digest()
            self._remember(digest, self._memory.first_digest if digest == self._memory.digest else digest)
        return replace(launch, env={**launch.env, JOURNAL_VARIABLE: str(self._files.journal)})

    @property
    def digest(self) -> str:
        """Names the code as built: its folder's files, which bot among them it is, and its parameters."""
        entrant = self._entrant
        where = entrant.where
        if entrant.kind in ("file", "javascript", "folder", "manifest"):
            where = Path(where).name if Path(where).is_file() else "."
        params = sorted(entrant.params.split("&")) if entrant.params else []
        parts = [self._memory.first_digest, where, entrant.name, *params]
        return sha256(os.fsencode("\0".join(parts))).hexdigest()

    def edited_file(self) -> str | None:
        """Look at the files, and name one that the author has changed since the build, if there is any."""
        if changed := self._changes():
            self._edited = None if self._files.digest() == self._memory.digest else changed[0]
        if self._files.written != set(self._memory.written):
            digest = self._memory.digest if self._edited else self._files.digest()
            self._remember(digest, self._memory.first_digest)
        return self._edited

    @contextmanager
    def working(self) -> Iterator[None]:
        """Inside `with` the bot is running, so a file that changes may be one that it writes."""
        token = object()
        self._working_since[token] = time.time()
        try:
            yield
        finally:
            self._files.record_work(self._working_since.pop(token), time.time())

    def _changes(self) -> list[str]:
        started = time.time()
        if self._working_since:
            self._files.record_work(min(self._working_since.values()), started + 2 * self.look_s + 0.05)
        changed = self._files.changed()
        self.look_s = time.time() - started
        return changed

    def _remember(self, digest: str, first_digest: str) -> None:
        self._memory = _FolderMemory(sorted(self._files.written), digest, first_digest)
        with suppress(OSError, UnicodeError):  # Without it, the next run may only start a needless version.
            self._memory_file.parent.mkdir(parents=True, exist_ok=True)
            self._memory_file.write_bytes(msgspec.msgpack.encode(self._memory))
