"""Outside programs that some tests need."""

import os
import shutil

import pytest


def require(program):
    """Its path. Without it the test is skipped, except in CI, which installs it."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"This test needs {program} on PATH."
        )
    return path
