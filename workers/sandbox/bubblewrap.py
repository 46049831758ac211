"""Wraps a bot's command in bubblewrap."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from arena.core import upload_limits
from arena.core.upload_limits import MB
from sdk.authoring.loading import LoadError, PythonSource
from sdk.local.entrants import parse_entrant
from sdk.transports.process.frames import LOAD_SEED_VARIABLE
from sdk.transports.process.launch import Launch, python_launch
from sdk.transports.process.stopwatch import ONE_THREAD
from workers.sandbox.mounts import VisibleFiles

BOT_FOLDER = "/bot"
SCRATCH_FOLDER = "/tmp"
SCRIPTS_FOLDER = "/sandbox"
SOURCE_FOLDER = "/source"
DEVICES = ("null", "zero", "full", "random", "urandom")
BOT_USER_ID = 65533
"""Who runs the bots of a worker that is root. Unlike `nobody`, it runs nothing else on the usual systems."""

_SCRIPTS = Path(__file__).resolve().with_name("inside")
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
)
_DEVICE_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "shm": SCRATCH_FOLDER,
}
_ENVIRONMENT = {
    "HOME": SCRATCH_FOLDER,
    "USER": "bot",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    LOAD_SEED_VARIABLE: "0",
}
_HEAP_SHARE = 0.6  # The rest of the memory is for the runtime itself, and for scratch files.


@dataclass(frozen=True)
class SandboxLimits:
    memory_mb: int
    processes: int = upload_limits.PROCESSES
    scratch_mb: int = upload_limits.SCRATCH_MB
    load_s: float = upload_limits.LOAD_S


@dataclass(frozen=True)
class Sandbox:
    """A bubblewrap, and what it lets a bot see and use. `proof.open_sandbox` gives one that works."""

    bwrap: Path
    files: VisibleFiles
    limits: SandboxLimits
    user_id: int | None = None
    """Who runs it, if not the worker's own user."""

    def bot_launch(self, folder: Path, bot: str, hides_house_bots: bool = False) -> Launch:
        """Describe how to play `bot`, which is "." or a file's path within `folder`. Raises LoadError."""
        options = self._own_files_at(BOT_FOLDER, folder)
        launch = self._wrap(self.launch_inside(folder, bot), options, hides_house_bots)
        return replace(launch, load_timeout_s=self.limits.load_s, output_mb=upload_limits.OUTPUT_MB)

    def build_launch(self, folder: Path, command: Sequence[str], hides_house_bots: bool = False) -> Launch:
        """Describe how to run a build on a writable copy of `folder`, as inside/build.py does."""
        options = [*self._own_files_at(SOURCE_FOLDER, folder), *self._scratch_at(BOT_FOLDER)]
        return self._wrap(self._script("build.py", SOURCE_FOLDER, *command), options, hides_house_bots)

    def describe_launch(self, programs: Sequence[str] = ()) -> Launch:
        """Describe how to run inside/describe.py."""
        return self._wrap(self._script("describe.py", *programs), ["--dir", BOT_FOLDER], False)

    def launch_inside(self, folder: Path, bot: str) -> Launch:
        """Describe a bot as `panda play` would start it, but by the sandbox's paths. Raises LoadError."""
        folder = folder.resolve()
        try:
            entrant = parse_entrant(f"{folder}/{bot}")
            if not (entrant.is_process and Path(entrant.where).is_relative_to(folder)):
                raise LoadError(f"{bot!r} is not among the bot's files.")
            where = str(BOT_FOLDER / Path(entrant.where).relative_to(folder))
            if entrant.kind == "manifest":
                return entrant.launch()
        except LoadError as error:
            raise LoadError(str(error).replace(str(folder), BOT_FOLDER)) from None
        if entrant.is_program:
            return replace(entrant, where=where).launch()
        source = PythonSource(entrant.kind, where, entrant.name)
        launch = python_launch(source, python=str(self.files.python.executable), sdk_root=self.files.sdk_root)
        return replace(launch, params=entrant.params)

    def _script(self, name: str, *arguments: str) -> Launch:
        return Launch(
            (str(self.files.python.executable), "-P", f"{SCRIPTS_FOLDER}/{name}", *arguments), "lines"
        )

    def _wrap(self, inner: Launch, own_options: Sequence[str], hides_house_bots: bool) -> Launch:
        options = [*_ISOLATION, *self._scratch_at(SCRATCH_FOLDER), *self.files.mount_options(), *own_options]
        for folder in self.files.house_bots() if hides_house_bots else ():
            options += ["--ro-bind", str(_SCRIPTS / "no_house_bots"), str(folder)]
        for name in DEVICES:
            options += ["--dev-bind", f"/dev/{name}", f"/dev/{name}"]
        for name, target in _DEVICE_LINKS.items():
            options += ["--symlink", target, f"/dev/{name}"]
        options += ["--ro-bind", str(_SCRIPTS), SCRIPTS_FOLDER, "--proc", "/proc", "--chdir", BOT_FOLDER]
        options += ["--remount-ro", "/proc", "--remount-ro", "/"]
        python = str(self.files.python.executable)
        enter = [python, "-IS", f"{SCRIPTS_FOLDER}/enter.py", *self._kernel_limits()]
        argv = (*self._bubblewrap_command(options), "--", *enter, *inner.argv)
        return Launch(
            argv, inner.framing, Path("/"), self._environment(), is_sandboxed=True, params=inner.params
        )

    def _bubblewrap_command(self, options: Sequence[str]) -> list[str]:
        if self.user_id is None:
            return [str(self.bwrap), *options]
        bwrap = self.bwrap.resolve()
        needed = [path for option, path in pairwise(options) if option == "--ro-bind"]
        needed += [str(path) for path in (bwrap, bwrap.parents[1] / "lib") if path.exists()]
        leave_root = [sys.executable, "-IS", str(_SCRIPTS.with_name("leave_root.py")), str(self.user_id)]
        return [*leave_root, *needed, "--", str(bwrap), *options]

    def _own_files_at(self, target: str, folder: Path) -> list[str]:
        """Show a bot's files, which are given to the user who runs it, since root's umask may hide them."""
        if self.user_id is not None and folder.stat().st_uid != self.user_id:
            for path in (*folder.rglob("*"), folder.resolve()):
                os.lchown(path, self.user_id, self.user_id)
        return ["--ro-bind", str(folder.resolve()), target]

    def _scratch_at(self, folder: str) -> list[str]:
        """It holds a little more than the limit, so that a bot which fills it is seen to have passed it."""
        return ["--size", str((self.limits.scratch_mb + 1) * MB), "--tmpfs", folder]

    def _kernel_limits(self) -> list[str]:
        """These lie above the stated limits, and hold a bot back until the watch on it next looks."""
        # Before Linux 5.14 the limit on processes counts all the user's, and not only the sandbox's.
        kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        processes = 2 * self.limits.processes if kernel >= (5, 14) else 0
        return [str(processes), str(upload_limits.OPEN_FILES), str(2 * self.limits.scratch_mb * MB)]

    def _environment(self) -> dict[str, str]:
        """Make the whole environment. bubblewrap gets no other, since a bot can read its first process's."""
        python, sdk_root = self.files.python, self.files.sdk_root
        imports = [
            path for path in python.package_folders if not any(map(path.is_relative_to, python.prefixes))
        ]
        imports += [sdk_root] if sdk_root not in python.import_path else []
        paths = {"PATH": self.files.program_path(), "PYTHONPATH": imports}
        joined = {name: os.pathsep.join(map(str, path)) for name, path in paths.items() if path}
        return _ENVIRONMENT | _runtime_settings(self.limits.memory_mb) | joined


def _runtime_settings(memory_mb: int) -> dict[str, str]:
    """Tell runtimes that they have one core and this much memory.

    Left alone they go by the machine's, and let garbage gather until the bot is killed for it.
    """
    heap_mb = int(memory_mb * _HEAP_SHARE)
    return {
        **ONE_THREAD,
        # Java takes its home from /etc/passwd, which is hidden.
        "JAVA_TOOL_OPTIONS": f"-Xmx{heap_mb}m -XX:ActiveProcessorCount=1 -Duser.home={SCRATCH_FOLDER}",
        "NODE_OPTIONS": f"--max-old-space-size={heap_mb}",
        "GOMEMLIMIT": f"{heap_mb}MiB",
        "DOTNET_GCHeapHardLimit": f"{heap_mb * MB:x}",
        "JULIA_HEAP_SIZE_HINT": f"{heap_mb}M",
        "PYPY_GC_MAX": f"{heap_mb}MB",
        **dict.fromkeys(("DOTNET_PROCESSOR_COUNT", "PYTHON_CPU_COUNT", "CARGO_BUILD_JOBS"), "1"),
    }
