"""All that a Trash Pandas bot's author needs.

What `__all__` names is public; the modules inside are not.
"""

from engine import Action, Card, Event, Game, Kind, Phase, Rules, Token, View
from sdk.authoring.bot import Bot, Reply
from sdk.authoring.decision import Decision, GameOver

__all__ = [
    "Action",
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
]
