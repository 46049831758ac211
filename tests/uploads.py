"""Bots to upload, and zips of them."""

import io
import zipfile

FIRST = "def decide(decision):\n    return decision.legal_actions[0]\n"

SHELL_BOT = """#!/bin/sh
while read -r request; do
  printf '%s\\n' "$request" | sed 's/.*"legal_actions":\\[{"id":"\\([^"]*\\)".*/{"action": "\\1"}/'
done
"""


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    """`files` has each content by its path, or by its ZipInfo."""
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", compression) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return target.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}
