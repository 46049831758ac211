"""The code of earlier releases, from git's history, to test against their data and their clients."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

FIRST_RELEASE, SECOND_RELEASE = "2f5987e", "15aed74"


@pytest.fixture(scope="session")
def released_code(tmp_path_factory):
    return code_of(FIRST_RELEASE, tmp_path_factory)


def code_of(commit, tmp_path_factory):
    """A folder to put on PYTHONPATH. Without the history the test is skipped, except in CI."""
    folder = tmp_path_factory.getbasetemp() / f"released-{commit}"
    if folder.exists():
        return folder
    command = ["git", "archive", commit, "engine", "sdk", "arena", "workers"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=False)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs commit {commit}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    return folder
