"""Tells why a file can't be run as a program. The system's own error would name the wrong cause."""

import os
import platform
import re
import sys
from pathlib import Path

_SYSTEM_BY_START = {
    b"\x7fELF": "Linux",
    b"MZ": "Windows",
    **dict.fromkeys((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"), "macOS"),
}
_ELF_MACHINE_AT = slice(18, 20)
_ELF_MACHINES = {b"\x3e\0": "x86_64", b"\xb7\0": "aarch64"}
_INTERPRETER_WITH_CR = re.compile(rb"#! *(\S*/env +)?\S+\r\n")
_INTERPRETERS = {".py": "python3", ".js": "node", ".sh": "sh", ".jar": "java -jar"}
_BUILD_IT = 'Have it built where it runs, with a line in bot.toml such as build = "cc -O2 -o bot bot.c".'


def why_it_cannot_run(file: Path) -> str | None:
    """Say what is wrong with a program and what to do, if its first bytes show that it can't start here."""
    if sys.platform == "win32" or not os.access(file, os.R_OK) or not file.is_file():
        return None
    with file.open("rb") as content:
        start = content.read(256)
    name = repr(file.name)
    if _INTERPRETER_WITH_CR.match(start):
        return f"The script {name} has Windows line ends (CRLF), so it can't be run. Save it with LF."
    if file.suffix in _INTERPRETERS and not start.startswith(b"#!"):
        command = f"{_INTERPRETERS[file.suffix]} {file.name}"
        return f"{name} has no #! line to say what runs it. Name that in bot.toml, as in {command!r}."
    if other := _other_system(start):
        return f"{name} was built for {other}, and can't run on {_this_system()}. {_BUILD_IT}"
    return None


def _other_system(start: bytes) -> str | None:
    system = next((name for magic, name in _SYSTEM_BY_START.items() if start.startswith(magic)), None)
    if system == "Linux" and sys.platform != "darwin":
        machine = _ELF_MACHINES.get(start[_ELF_MACHINE_AT])
        is_other = machine and platform.machine() in set(_ELF_MACHINES.values()) - {machine}
        return f"Linux ({machine})" if is_other else None
    is_wsl = "microsoft" in platform.release().lower()  # It runs Windows programs too.
    runs_here = (system == "macOS" and sys.platform == "darwin") or (system == "Windows" and is_wsl)
    return None if runs_here else system


def _this_system() -> str:
    return "macOS" if sys.platform == "darwin" else f"{platform.system()} ({platform.machine()})"
