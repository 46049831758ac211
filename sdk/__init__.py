"""All that a Trash Pandas bot's author needs.

Public are the names in `__all__`, here and in `sdk.bots`, `sdk.client` and `sdk.learning`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from engine import Action, Card, Event, Game, Kind, Phase, Rules, Token, View
from sdk.authoring.bot import Bot, Reply
from sdk.authoring.decision import Decision, GameOver

# These are imported at first use, so that a bot's cold start doesn't wait for their libraries.
_LAZY = {
    "ArenaClient": "sdk.client",
    "ArenaError": "sdk.client",
    "decision_text": "sdk.viewer.position_text",
    "play_match": "sdk.local.match",
    "rules_text": "sdk.viewer.rules_text",
    "wsgi_app": "sdk.serving.wsgi",
}

if TYPE_CHECKING:
    from sdk.client import ArenaClient, ArenaError
    from sdk.local.match import play_match
    from sdk.serving.wsgi import wsgi_app
    from sdk.viewer.position_text import decision_text
    from sdk.viewer.rules_text import rules_text
else:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'sdk' has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *_LAZY]


__all__ = [
    "Action",
    "ArenaClient",
    "ArenaError",
    "Bot",
    "Card",
    "Decision",
    "Event",
    "Game",
    "GameOver",
    "Kind",
    "Phase",
    "Reply",
    "Rules",
    "Token",
    "View",
    "decision_text",
    "play_match",
    "rules_text",
    "wsgi_app",
]
