"""Proves that a Python bot can run here, and prints as JSON what else can.

Usage: describe.py PROGRAM_AND_OPTION...
"""

import json
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

_NEEDED = ("engine", "sdk", "msgspec", "numpy")
_ANSWER_WITHIN_S = 10


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - The operator may name any Python.
        sys.exit(f"The bots' Python, {sys.executable}, must be 3.11 or later.")
    if missing := [name for name in _NEEDED if not find_spec(name)]:
        sys.exit(
            f"The bots' Python lacks a package. Run: {sys.executable} -m pip install {' '.join(missing)}"
        )
    Path("/tmp/scratch").write_bytes(Path("/dev/null").read_bytes())
    programs = {command.split()[0]: version for command in sys.argv[1:] if (version := _version(command))}
    print(json.dumps({"python": sys.version.split()[0], "packages": _packages(), "programs": programs}))


def _packages() -> dict[str, str]:
    """Read them off the folders' names, which is a hundred times quicker than `importlib.metadata`."""
    found = [info.stem.partition("-") for folder in sys.path for info in Path(folder).glob("*.dist-info")]
    return {name.lower().replace("_", "-"): version for name, _, version in sorted(found)}


def _version(command: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.check_output(command.split(), stderr=subprocess.STDOUT, timeout=_ANSWER_WITHIN_S)
        return said.decode(errors="replace").strip().partition("\n")[0][:100]
    return ""


if __name__ == "__main__":
    main()
