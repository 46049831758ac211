"""Finds or fetches bubblewrap, and proves that it works on this machine, or says why not and what to do."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
import platformdirs

from arena.core.settings import Settings
from arena.local.conda_forge import cache_folder, fetched_program, version_text
from sdk.api_replies.uploads import Runtimes
from sdk.transports.process.launch import SDK_ROOT
from workers.sandbox.bubblewrap import BOT_USER_ID, Sandbox, SandboxLimits
from workers.sandbox.inside.enter import MACHINES
from workers.sandbox.mounts import PythonInstall, VisibleFiles

OLDEST_BUBBLEWRAP = (0, 8)
"""The first that can forbid further user namespaces."""

_PROOF_WITHIN_S = 60
_VERSION_COMMANDS = (
    *(f"{name} --version" for name in ("cc", "c++", "clang", "make", "cmake", "node", "deno", "bun")),
    *(f"{name} --version" for name in ("rustc", "cargo", "ruby", "perl", "php", "ghc", "julia", "pypy3")),
    *("java -fullversion", "javac -J-fullversion", "go version", "lua -v", "ocaml -version", "zig version"),
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_SIGNS = (Path("/.dockerenv"), Path("/run/.containerenv"))


class NoSandbox(Exception):
    """Says why this machine can't run uploaded bots, and the cure."""


def open_sandbox(settings: Settings) -> Sandbox:
    """Give a sandbox that has just been seen to work. Raises NoSandbox."""
    if sys.platform != "linux" or os.uname().machine not in MACHINES:
        raise NoSandbox("The sandbox needs Linux, on x86-64 or ARM64. Run a worker on such a machine.")
    files = VisibleFiles(_python(settings), SDK_ROOT, _private_paths(settings))
    sandbox = Sandbox(_bubblewrap(), files, SandboxLimits(settings.upload_memory_mb), _bot_user_id())
    prove(sandbox)
    return sandbox


def runtimes_in(sandbox: Sandbox) -> Runtimes:
    """List what works inside. Raises NoSandbox."""
    return prove(sandbox, _VERSION_COMMANDS)


def prove(sandbox: Sandbox, version_commands: Sequence[str] = ()) -> Runtimes:
    """Run Python in the sandbox, as a bot would be run. Raises NoSandbox."""
    try:
        launch = sandbox.describe_launch(version_commands)
        ran = subprocess.run(
            launch.argv,
            env=launch.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROOF_WITHIN_S,
        )
    except subprocess.TimeoutExpired:
        raise NoSandbox(
            f"The sandbox did not start within {_PROOF_WITHIN_S} s. Restart the worker."
        ) from None
    except OSError as error:
        raise NoSandbox(f"The sandbox can't be started: {error}.") from None
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(ran.stdout, type=Runtimes)
    said = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
    cure = f" {_cure(sandbox.bwrap)}" if said.startswith("bwrap:") else ""
    if sandbox.user_id is not None and "Permission denied" in said and " map" not in said:
        cure = " As root, the worker runs bots as another user, who must be able to read Python and the SDK."
    raise NoSandbox(f"The sandbox does not work. {said or f'It ended with status {ran.returncode}'}.{cure}")


def _cure(bwrap: Path) -> str:
    """Name what most likely keeps bubblewrap from making its namespaces."""
    is_restricted = False
    with suppress(OSError):
        is_restricted = _APPARMOR_SWITCH.read_text(encoding="ascii").strip() == "1"
    if any(sign.exists() for sign in _CONTAINER_SIGNS):
        on_host = f" This host also needs {_lasting(f'kernel.{_APPARMOR_SWITCH.name}=0')}." * is_restricted
        return (
            "A container's default seccomp and AppArmor profiles forbid it. With compose, add"
            " `-f docker-compose.uploads.yml`. With `docker run`, add `--security-opt seccomp=unconfined"
            f" --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.{on_host}"
        )
    if is_restricted:
        return (
            "AppArmor forbids it, as on Ubuntu 24.04. Save this line as /etc/apparmor.d/arena-bwrap:"
            f' `abi <abi/4.0>, profile arena-bwrap "{bwrap.resolve()}" flags=(unconfined) {{ userns, }}`.'
            " Then run `sudo systemctl reload apparmor`, and restart the worker."
        )
    return (
        f"It needs user namespaces: {_lasting('user.max_user_namespaces=15000')}. On older Debian, do"
        " the same for `kernel.unprivileged_userns_clone=1`. Then restart the worker."
    )


def _lasting(kernel_setting: str) -> str:
    """Say how to make a setting of the kernel's so that it survives a reboot."""
    return f"the line `{kernel_setting}` in /etc/sysctl.d/90-arena.conf, and then `sudo sysctl --system`"


def _bubblewrap() -> Path:
    if (found := shutil.which("bwrap")) and _version_of(found) >= OLDEST_BUBBLEWRAP:
        return Path(found)
    oldest = ".".join(map(str, OLDEST_BUBBLEWRAP))
    lack = f"There is no bubblewrap {oldest} or later on PATH"
    try:
        notice = f"{lack}. Fetching it from conda-forge..."
        return fetched_program("bubblewrap", f"bubblewrap >={oldest}", "bwrap", notice)
    except OSError as error:
        raise NoSandbox(
            f"{lack}, and it could not be fetched: {error}. Install it, as with"
            " `sudo apt install bubblewrap`, and restart the worker. Ubuntu 22.04's is too old: there, build"
            " it from https://github.com/containers/bubblewrap."
        ) from None


def _version_of(bwrap: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"\d+", version_text(bwrap))[:2]))


def _python(settings: Settings) -> PythonInstall:
    named = Path(settings.upload_python or sys.executable).expanduser().absolute()
    try:
        return PythonInstall.of(str(named / "bin/python" if named.is_dir() else named))
    except (OSError, subprocess.SubprocessError, ValueError):
        raise NoSandbox(
            f"{named} can't be run as Python. Set ARENA_UPLOAD_PYTHON to the full path of a Python, or of a"
            " virtual environment, and restart the worker."
        ) from None


def _private_paths(settings: Settings) -> tuple[Path, ...]:
    """List where the arena keeps data, keys, Redis's socket and other bots' files."""
    data = [platformdirs.user_data_path("trash-pandas-arena")]
    data += [Path(named).absolute()] if (named := os.environ.get("ARENA_DATA")) else []
    paths = [cache_folder(), *(folder / part for folder in data for part in ("", "redis", "admin.key"))]
    redis = urlsplit(settings.redis_url or "")
    if redis.scheme == "unix":
        paths.append(Path(unquote(redis.path)))
    return tuple(paths)


def _bot_user_id() -> int | None:
    """Choose another user if we are the machine's root. The root of a rootless container owns no device."""
    return BOT_USER_ID if os.geteuid() == Path(os.devnull).stat().st_uid == 0 else None
