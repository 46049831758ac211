"""Other people's arenas and engines. They are installed for the benchmarks only, apart from all else."""

import subprocess
import sys
from pathlib import Path

_PACKAGES = ("kaggle-environments==1.33.2", "rlcard==1.2.0", "open_spiel==2.0.2", "termcolor==3.4.0")
_FOLDER = Path(sys.prefix) / "rivals"


def make_importable() -> None:
    done = _FOLDER / "installed"
    if not done.exists() or done.read_text().split() != list(_PACKAGES):
        # What we use of them needs few of their many dependencies.
        for wanted in (["--no-deps", *_PACKAGES], ["jsonschema"]):
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--upgrade"]
            subprocess.run([*pip, "--target", _FOLDER, *wanted], check=True)
        done.write_text(" ".join(_PACKAGES))
    sys.path.append(str(_FOLDER))
