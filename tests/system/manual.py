"""Running what the repository's own files say, on free ports."""

import re
import socket
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def swapped(text, swaps):
    """All at once, so that nothing is swapped twice."""
    return re.sub("|".join(map(re.escape, swaps)), lambda found: str(swaps[found[0]]), text)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
