"""The rules of Trash Pandas, with no I/O, clock or global randomness.

What `__all__` names is public; the modules inside are not.
"""

from engine.actions import Action, IllegalAction, Kind
from engine.cards import Card, Token
from engine.events import Event, Source
from engine.game import Game
from engine.position import Mask, Phase, Steal
from engine.rules import CardRule, Rules, RulesError
from engine.scoring import Result, score
from engine.view import PlayerView, View

__all__ = [
    "Action",
    "Card",
    "CardRule",
    "Event",
    "Game",
    "IllegalAction",
    "Kind",
    "Mask",
    "Phase",
    "PlayerView",
    "Result",
    "Rules",
    "RulesError",
    "Source",
    "Steal",
    "Token",
    "View",
    "score",
]
