"""Runs a bot's build command on a copy of its files, and writes the result to standard output as a tar.

Usage: build.py SOURCE COMMAND...
"""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path


def main() -> None:
    source, *command = sys.argv[1:]
    shutil.copytree(source, ".", dirs_exist_ok=True)
    try:
        status = subprocess.call(command, stdout=sys.stderr)
    except OSError as error:
        sys.exit(
            f"{command[0]!r} can't be run: {error.strerror}. The page /start lists this arena's programs."
        )
    if status:
        sys.exit(status if status > 0 else 128 - status)
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", dereference=True) as archive:
        for path in sorted(Path().rglob("*")):
            if path.is_file():
                archive.add(path)


if __name__ == "__main__":
    main()
