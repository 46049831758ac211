"""Prints standings and leaderboards as a table."""

from collections.abc import Iterable
from typing import Any

import click
import msgspec

from sdk.cli.terminal import print_columns

_UNINFORMATIVE = ("", "0", "active")
_MEASURED_IN_PLAY = ("#", "rating", "95% interval", "points", "points interval", "score", "p95 ms")
_ISOLATED = "isolated"


def print_standings(rows: Iterable[object], *, with_ranks: bool = True) -> None:
    """Print the API's rows, given as dicts, structs or dataclasses. Columns that say nothing are left out."""
    lines = [_cells(msgspec.to_builtins(row)) | ({} if with_ranks else {"#": ""}) for row in rows]
    if lines:
        headings = [
            heading for heading in lines[0] if any(line[heading] not in _UNINFORMATIVE for line in lines)
        ]
        cells = ([line[heading] for heading in headings] for line in lines)
        print_columns(headings, cells, left=("bot", "owner", "status"))
    if any(_ISOLATED in line["status"] for line in lines):
        click.echo(
            f"\nNo chain of games links an {_ISOLATED} bot to the rest, so their ratings can't be compared."
        )


def _cells(row: dict[str, Any]) -> dict[str, str]:
    version, low, high = row["version"], row["rating_low"], row["rating_high"]
    cells = {
        "#": str(row["rank"]),
        "bot": row["bot"] + (f" v{version}" if version > 1 else ""),
        "owner": row["owner"] or "",
        "rating": f"{row['rating']:.0f}",
        "95% interval": f"{low:.0f} to {high:.0f}",
        "games": str(row["games"]),
        "unplayed": str(row.get("unplayed", 0)),
        "W-D-L": f"{row['wins']}-{row['draws']}-{row['losses']}",
        "points": f"{row['points'] / row['games']:.1%}" if row["games"] else "",
        "points interval": share_interval(row.get("share_low"), row.get("share_high")),
        "score": f"{row['mean_score']:.1f}",
        "faults": str(row["faults"]),
        "forfeits": str(row["forfeits"]),
        "p95 ms": str(row["latency_ms"]["p95"]),
        "status": _status(row),
    }
    has_played = row["games"] > row.get("unplayed", 0)
    return cells if has_played else cells | dict.fromkeys(_MEASURED_IN_PLAY, "")


def _status(row: dict[str, Any]) -> str:
    status = "withdrawn" if row.get("withdrawn") else row.get("status") or ""
    if not row.get("isolated"):
        return status
    return _ISOLATED if status in _UNINFORMATIVE else f"{status}, {_ISOLATED}"


def share_interval(low: float | None, high: float | None) -> str:
    """Write the 95% interval of a share of the points. A leaderboard gives none."""
    return "" if low is None or high is None else f"{low:.0%} to {high:.0%}"
