"""The code of the first release, from git's history, to test against its data and its clients."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

COMMIT = "2f5987e"


@pytest.fixture(scope="session")
def released_code(tmp_path_factory):
    """A folder to put on PYTHONPATH. Without the history the test is skipped, except in CI."""
    command = ["git", "archive", COMMIT, "engine", "sdk", "arena", "workers"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=False)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs commit {COMMIT}.")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    return folder
