"""One child process: starting it, passing on what it prints, and ending it with all that it started."""

import asyncio
import codecs
import errno
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from sdk.authoring.loading import LoadError
from sdk.authoring.responder import inert
from sdk.referee.player import RefereeError
from sdk.transports.process.family import ProcessFamily
from sdk.transports.process.launch import Launch
from sdk.transports.process.pipes import DirectWait, PipeReader, PipeWriter, new_writer
from sdk.transports.process.program_files import why_it_cannot_run
from sdk.transports.process.usage import ProcessUsage

TAIL_BYTES = 2000

_LAST_OUTPUT_S = 0.5
_CREATE_SUSPENDED = 0x4
_OUR_OWN_TROUBLE = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


@dataclass(frozen=True, slots=True)
class BotStreams:
    """Where a bot's output goes. By default it is captured, and its end is added to its faults."""

    log: TextIO | None = None
    """For its standard error."""
    prints: TextIO | None = None
    """For a Python bot's standard output, if that should not go with the log."""
    has_keyboard: bool = False
    """Whether a Python bot gets our standard input, and may suspend its deadline with `breakpoint()`."""
    tail_bytes: int = TAIL_BYTES
    """How much is kept of what is captured."""


class ChildProcess:
    """Make its pipes with `reader` and `writer`, then `start` it. Whatever happens, `end` it."""

    def __init__(self, launch: Launch, streams: BotStreams) -> None:
        self._launch, self._streams = launch, streams
        self._loop = asyncio.get_running_loop()
        self._family = ProcessFamily(launch.is_sandboxed)
        self._readers: list[PipeReader] = []
        self._outputs: list[PipeReader] = []
        self._writers: list[PipeWriter] = []
        self._tail = b""
        self._is_started = False
        self.pid: int | None = None
        self.usage = ProcessUsage()
        self.status = 0
        self.ended = asyncio.Event()
        """Set once the whole family has ended, and all its output has been passed on."""
        self.on_end: Callable[[], None] = lambda: None
        self.on_output: Callable[[int], None] = lambda size: None

    def reader(self, on_data: Callable[[bytes], None]) -> PipeReader:
        self._readers.append(PipeReader(on_data))
        return self._readers[-1]

    def direct_wait(self, reader: PipeReader) -> DirectWait:
        """Call it after `start`, when all the pipes are known."""
        return DirectWait(reader, self._readers)

    def writer(self) -> PipeWriter:
        self._writers.append(new_writer())
        return self._writers[-1]

    def start(
        self,
        argv: Sequence[str],
        stdin: int | None = subprocess.DEVNULL,
        stdout: int | None = None,
        pipes: Sequence[int] = (),
        env: Mapping[str, str] | None = None,
    ) -> None:
        """Start the process, with the numbers of `pipes` as further arguments. Raises LoadError or OSError.

        This is done in the loop's own thread, since a sandbox dies with the thread that started it.
        """
        launch, streams = self._launch, self._streams
        stderr = self._output_to(streams.log)
        if stdout is None:
            stdout = stderr if streams.prints in (None, streams.log) else self._output_to(streams.prints)
        numbers, options = _inheriting(pipes)
        inherited = {} if launch.is_sandboxed else os.environ
        encoding = {"PYTHONIOENCODING": "utf-8"} if self._outputs or launch.framing == "lines" else {}
        program = _find_program(argv[0], launch.cwd)
        try:
            process = subprocess.Popen(
                _command_line([program, *argv[1:], *numbers]),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=launch.cwd,
                env={**inherited, **encoding, **launch.env, **self._family.env, **(env or {})},
                **options,
            )
        except OSError as error:
            if error.errno in _OUR_OWN_TROUBLE:
                raise
            raise LoadError(why_it_cannot_run(Path(program)) or _refusal(argv[0], error)) from None
        self.pid = process.pid
        self.usage.follow(process.pid)
        self._close_child_ends()
        try:
            self._family.adopt(process.pid)
        except BaseException:
            process.kill()
            raise
        finally:
            threading.Thread(target=self._wait_in_thread, args=(process,), daemon=True).start()

    def has_unread_output(self) -> bool:
        return any(reader.has_unread() for reader in self._readers)

    def log(self, data: bytes) -> None:
        """Treat this as if the process had written it on its standard error."""
        self._pass_on(self._streams.log, data.decode(errors="replace"), data)

    def printed(self) -> str:
        """The end of what it has printed, if that was captured, as a paragraph to add to a fault."""
        for output in self._outputs:
            output.read_now()
        tail = inert(self._tail.decode(errors="replace")).strip()
        return f"\nIts output ended with:\n{tail}" if tail else ""

    def how_it_ended(self) -> str:
        """As the end of a sentence, such as "exited with status 1"."""
        if self.status >= 0:
            return f"exited with status {self.status:{'#x' if self.status > 0xFFFF else 'd'}}"
        with suppress(ValueError):
            return f"was ended by {signal.Signals(-self.status).name} ({signal.strsignal(-self.status)})"
        return f"was ended by signal {-self.status}"

    def kill(self) -> None:
        self._family.kill_group()

    async def end(self, grace_s: float = 0) -> None:
        """Close its input, kill it if it is still running after `grace_s`, and wait until it has gone."""
        try:
            if self.pid and not self._launch.is_sandboxed:
                await asyncio.to_thread(self._family.note_descendants)
            for writer in self._writers:
                writer.close()
            if self.pid and grace_s:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.ended.wait(), grace_s)
        finally:
            self.kill()
        if not self._is_started:
            self._close_child_ends()
            self._finish()
        await self.ended.wait()

    def _output_to(self, stream: TextIO | None) -> int:
        """Share a terminal, for debuggers. Copy to any other stream, so that no bot can change its mode."""
        if stream and stream.isatty():
            with suppress(OSError):
                return stream.fileno()
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._outputs.append(self.reader(lambda data: self._pass_on(stream, decode(data), data)))
        return self._outputs[-1].child_end

    def _pass_on(self, stream: TextIO | None, text: str, data: bytes) -> None:
        self.on_output(len(data))
        if stream is None:
            self._tail = (self._tail + data)[-self._streams.tail_bytes :]
            return
        with suppress(OSError, ValueError):  # No one is reading it any more.
            stream.write(text.replace("\r\n", "\n"))
            stream.flush()

    def _close_child_ends(self) -> None:
        self._is_started = True
        for reader in self._readers:
            os.close(reader.child_end)
        for writer in self._writers:
            writer.child_has_started()

    def _wait_in_thread(self, process: subprocess.Popen[bytes]) -> None:
        self.status = process.wait()
        if self._launch.is_sandboxed and 128 < self.status < 128 + signal.NSIG:
            self.status = 128 - self.status  # A sandbox reports a signal as a shell does.
        try:
            self._family.end()
        finally:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._finish_once_read, self._loop.time() + _LAST_OUTPUT_S)

    def _finish_once_read(self, deadline: float) -> None:
        for reader in self._readers:
            reader.read_now()
        if all(reader.closed.is_set() for reader in self._readers) or self._loop.time() > deadline:
            self._finish()
        else:
            self._loop.call_later(0.002, self._finish_once_read, deadline)

    def _finish(self) -> None:
        for reader in self._readers:
            reader.close()
        for writer in self._writers:
            writer.close()
        self.ended.set()
        self.on_end()


def our_own_trouble(error: OSError) -> RefereeError:
    return RefereeError(f"A bot's process could not be started: {error.strerror}.")


def _inheriting(pipes: Sequence[int]) -> tuple[list[str], dict[str, Any]]:
    """How the child will know these pipes, and the options that pass them on and shield it from Ctrl-C."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED
        return list(map(str, handles)), {"startupinfo": startup, "creationflags": flags}
    # In a mere process group of its own, a debugger would be stopped when it read the terminal.
    return list(map(str, pipes)), {"pass_fds": pipes, "start_new_session": True}


def _command_line(argv: list[str]) -> list[str] | str:
    """cmd.exe doesn't understand the quoting that other programs on Windows do."""
    if sys.platform == "win32" and Path(argv[0]).stem.lower() == "cmd" and argv[1:-1] == ["/c"]:
        return f'"{argv[0]}" /s /c "{argv[2]}"'
    return argv


def _find_program(name: str, cwd: Path | None) -> str:
    """Find the program as a shell in `cwd` would, with `.exe` added on Windows. Raises LoadError.

    On Windows `shutil.which` looks first in our own current folder, which may hold another bot of that name.
    """
    beside = (cwd or Path()).absolute() / name
    if "/" in name or os.sep in name:
        if found := _first_program([beside]):
            return found
        problem = "can't be run: mark it as a program with chmod +x" if beside.is_file() else "does not exist"
        raise LoadError(f"{inert(str(beside))} {problem}.")
    on_path = [beside.parent / folder / name for folder in os.get_exec_path()]
    if found := _first_program([beside, *on_path] if sys.platform == "win32" else on_path):
        return found
    advice = (
        f"For the file of that name, write ./{name}" if beside.is_file() else "Install it, or give its path."
    )
    raise LoadError(f"There is no program {name!r} on the PATH. {inert(advice)}")


def _first_program(paths: Sequence[Path]) -> str | None:
    for path in paths:
        for candidate in _with_program_suffixes(path):
            if os.access(candidate, os.X_OK) and candidate.is_file():
                return str(candidate)
    return None


def _with_program_suffixes(path: Path) -> list[Path]:
    if sys.platform != "win32":
        return [path]
    suffixes = os.environ.get("PATHEXT", ".com;.exe;.bat;.cmd").lower().split(";")
    return [path] if path.suffix.lower() in suffixes else [Path(f"{path}{suffix}") for suffix in suffixes]


def _refusal(name: str, error: OSError) -> str:
    advice = ""
    if error.errno in (errno.ENOENT, errno.ENOEXEC):
        advice = " A script needs a first line such as #!/usr/bin/env python3."
    return f"{name!r} can't be run: {error.strerror}.{advice}"
