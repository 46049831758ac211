"""Shorten long bot names so that they fit, and can still be told apart."""

from collections.abc import Sequence

_START_CHARS = 6
_END_CHARS = 8
_SHORT_CHARS = 24


def split_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Split each name into a start, which may be cut short, and an end, which should stay in sight.

    The end is the last few characters, or begins earlier, where the name differs from the one most like it.
    """
    parts = []
    for name in names:
        shared = max((_shared_length(name, other) for other in names if other != name), default=0)
        cut = len(name) - _END_CHARS
        if shared >= _START_CHARS:
            cut = min(cut, shared)
        parts.append((name[:cut], name[cut:]) if cut >= _START_CHARS else ("", name))
    return parts


def short_names(names: Sequence[str]) -> list[str]:
    """Shorten the long names, as in "cs101_autumn_tr…_team_07". If two would then be alike, shorten none."""
    short = [_shorten(start, end) for start, end in split_names(names)]
    return short if len(set(short)) == len(set(names)) else list(names)


def _shared_length(name: str, other: str) -> int:
    pairs = enumerate(zip(name, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(name), len(other)))


def _shorten(start: str, end: str) -> str:
    if len(start + end) <= _SHORT_CHARS:
        return start + end
    start = _cut(start, max(_START_CHARS + 1, _SHORT_CHARS - len(end)))
    return start + _cut(end, _SHORT_CHARS - len(start))


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
