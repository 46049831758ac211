"""Render the viewer as HTML: a fragment for the arena's pages, or a whole file that opens offline."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins

from engine import Rules
from engine.rules import STANDARD
from sdk.referee.replay import Replay
from sdk.viewer.analysis import GameAnalysis
from sdk.viewer.frames import seat_names, viewer_data
from sdk.viewer.names import short_names, split_names
from sdk.viewer.narration import CARD_NAMES, TOKEN_NAMES
from sdk.viewer.table import SCORING

if TYPE_CHECKING:
    from jinja2 import Environment

STATIC_DIR = Path(__file__).with_name("static")
STYLESHEETS = (
    "viewer.css",
    *(f"viewer-{part}.css" for part in ("pieces", "table", "seats", "controls", "side", "key", "analysis")),
)


def viewer_markup(
    replay: Replay, seat: int | None = None, analysis: GameAnalysis | None = None, decision: int | None = None
) -> str:
    """Render the viewer as safe HTML, for a page that links theme.css, the STYLESHEETS and viewer.js.

    A page can hold one viewer. It opens on the view of `seat` and at its `decision`, unless its address
    names others.
    A page's script can hand it the analysis later, as the `detail` of an `analysis` event.
    """
    if seat is not None and not 0 <= seat < len(replay.players):
        raise ValueError(f"This game has seats 0 to {len(replay.players) - 1}, and no seat {seat}.")
    template = _templates().get_template("viewer.html")
    return template.render(
        data=viewer_data(replay) | {"analysis": to_builtins(analysis), "decision": decision},
        name_parts=split_names(seat_names(replay)),
        opening_seat=seat,
        deck=Rules.from_dict(replay.rules).deck,
    )


def table_parts() -> Any:
    """Give the macros of table.html, under the standard rules, for a page that lays out its own table."""
    return _templates().get_template("table.html").make_module({"deck": STANDARD.deck})


def standalone_html(
    replay: Replay, seat: int | None = None, analysis: GameAnalysis | None = None, decision: int | None = None
) -> str:
    """Render the viewer as a page that needs no other file and can reach no host. Save it as UTF-8.

    It opens on the view of `seat`. The file still holds the whole game, and its reader can switch views.
    """
    style = "".join(map(_static, ("theme.css", "standalone.css", *STYLESHEETS)))
    script = _static("viewer.js")
    template = _templates().get_template("standalone.html")
    return template.render(
        title=" vs ".join(seat_names(replay)),
        heading=" vs ".join(short_names(seat_names(replay))),
        viewer=viewer_markup(replay, seat, analysis, decision),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        logo=b64encode(_static("logo.svg").encode()).decode(),
    )


@cache
def _templates() -> "Environment":
    # The terminal imports this package for its sentences alone, and need not wait for Jinja.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), STATIC_DIR]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"card_names": CARD_NAMES, "token_names": TOKEN_NAMES, "scoring": SCORING}
    return environment


def _static(name: str) -> str:
    return (STATIC_DIR / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
