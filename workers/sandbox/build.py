"""Readies an upload's files to be played, and runs the `build` of its bot.toml in the sandbox."""

import asyncio
import codecs
import os
import shlex
import shutil
import tarfile
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from arena.core import upload_limits
from arena.core.upload_limits import BUILT_FILES, BUILT_MB, MB
from sdk.authoring.loading import LoadError
from sdk.transports.clock import BotClock
from sdk.transports.process.child import BotStreams, ChildProcess
from sdk.transports.process.launch import MANIFEST, Launch, is_own_file, require_runnable
from sdk.transports.process.stopwatch import ChargingStopwatch
from workers.sandbox.bubblewrap import Sandbox, SandboxLimits
from workers.sandbox.watch import LOOK_EVERY_S, SandboxWatch

_MESSAGE_BYTES = 5000
_MOST_STRETCH = 4  # However busy the machine, a build must get its verdict before RQ ends its job.

BUILD_LIMITS = SandboxLimits(
    upload_limits.BUILD_MEMORY_MB,
    upload_limits.BUILD_PROCESSES,
    upload_limits.BUILD_SCRATCH_MB,
    upload_limits.BUILD_S,
)


def built_folder(
    sandbox: Sandbox,
    source: Path,
    bot: str,
    target: Path,
    hides_house_bots: bool = False,
    limits: SandboxLimits = BUILD_LIMITS,
) -> Path:
    """Give the folder of the files to play: `source` if they need no change, and otherwise `target`, filled.

    `source` is left as it is. Raises LoadError, with the compiler's own message or the limit that was passed.
    """
    with tempfile.TemporaryDirectory(prefix="arena-build-") as temporary:
        mended = _with_unix_scripts(source, Path(temporary, "source"))
        launch = sandbox.launch_inside(mended, bot)
        if launch.build:
            words = (shlex.join(launch.argv), *launch.build)
            _build(
                replace(sandbox, limits=limits).build_launch(mended, words, hides_house_bots), limits, target
            )
        elif mended != source:
            shutil.copytree(mended, target)
    folder = target if launch.build or mended != source else source
    _require_program(launch, folder)
    return folder


def _with_unix_scripts(source: Path, copy: Path) -> Path:
    """Give `source`, or a copy of it if some scripts were saved on Windows and Linux could not run them."""
    folder = source
    for path in filter(Path.is_file, source.rglob("*")):
        content = path.read_bytes()
        text = content.removeprefix(codecs.BOM_UTF8)
        is_script = (text.startswith(b"#!") or path.suffix == ".sh") and b"\0" not in text
        if is_script and (text != content or text.partition(b"\n")[0].endswith(b"\r")):
            if folder == source:
                folder = shutil.copytree(source, copy)
            (folder / path.relative_to(source)).write_bytes(text.replace(b"\r\n", b"\n"))
    return folder


def _require_program(launch: Launch, folder: Path) -> None:
    """Raise LoadError if the bot runs a file of its own, and that is missing or can't run here."""
    program = launch.argv[0]
    if is_own_file(program) and not os.path.isfile(folder / program):  # noqa: PTH113 - It never raises.
        require_runnable((f"{program}.exe",), folder)
        nor_built = ", and the build did not make it" if launch.build else ""
        raise LoadError(f"{MANIFEST} runs {program!r}, but that is not among the bot's files{nor_built}.")
    require_runnable(launch.argv, folder)


def _build(launch: Launch, limits: SandboxLimits, target: Path) -> None:
    with tempfile.TemporaryFile() as archive:
        asyncio.run(_run(launch, limits, archive))
        archive.seek(0)
        try:
            _unpack(archive, target)
        except (tarfile.TarError, FileExistsError, NotADirectoryError, IsADirectoryError, UnicodeError):
            raise LoadError("What the build left in the bot's folder can't be read.") from None


async def _run(launch: Launch, limits: SandboxLimits, archive: IO[bytes]) -> None:
    child, passed = ChildProcess(launch, BotStreams(tail_bytes=_MESSAGE_BYTES)), []

    def kill_for(limit: str) -> None:
        passed.append(limit)
        child.kill()

    with (
        closing(BotClock()) as clock,
        closing(SandboxWatch(limits, lambda: child, kill_for)) as watch,
    ):
        watch.start_work()
        stopwatch, latest = ChargingStopwatch(clock, child), clock.now() + _MOST_STRETCH * limits.load_s
        try:
            child.start(launch.argv, stdout=archive.fileno())
            while not child.ended.is_set():
                if stopwatch.elapsed_s() > limits.load_s or clock.now() > latest:
                    kill_for(f"the time limit of {limits.load_s:g} s")
                await asyncio.sleep(LOOK_EVERY_S)
        finally:
            await child.end()
    if passed or child.status:
        how = f"passed {passed[0]}" if passed else child.how_it_ended()
        raise LoadError(f"The bot's build command {how}.{child.printed()}")


def _unpack(archive: IO[bytes], target: Path) -> None:
    """Write out plain files within `target`, and nothing else. The build could have written this archive."""
    target.mkdir(parents=True, exist_ok=True)
    size = 0
    with tarfile.open(fileobj=archive, mode="r:") as members:
        for count, member in enumerate(members, 1):
            size += member.size
            if count > BUILT_FILES or size > BUILT_MB * MB:
                raise LoadError(
                    f"The build left more than the limit of {BUILT_MB} MB or {BUILT_FILES} files in the bot's"
                    " folder. Have it put what the bot doesn't need in /tmp."
                )
            name = PurePosixPath(member.name.encode().decode())
            if not member.isfile() or member.size < 0 or name.is_absolute() or ".." in name.parts:
                raise tarfile.TarError
            path, content = target / name, members.extractfile(member)
            assert content
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(0o755 if member.mode & 0o100 else 0o644)
