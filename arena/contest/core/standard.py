"""The rules of a stage against a fixed standard: house bots, on deals that all its entries share."""

import secrets
from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from arena.contest.core.pairings import against_all
from arena.contest.core.stages import StoredStage
from arena.core.model import Pairing

_ESTIMATE_GAMES = 1200
"""Whole rounds of a gauntlet, with any number of the house bots."""
_THINKING_S = {"counting": 0.02, "search": 0.08, "champion": 0.08}
"""About how long each house bot thinks in a whole game. The others take next to no time."""


class Standard(Struct, frozen=True):
    """What a result's entries were measured against."""

    opponents: list[str]
    """House bots."""
    deals: str
    """The secret from which the shared deals come."""


def new_deals() -> str:
    return secrets.token_hex(16)


def pairings_against(bot: int, opponents: Mapping[str, int], games: int, deals: str) -> list[Pairing]:
    """Give a bot's games against house bots, whose ids are given by name.

    Every bot that gets the same `deals` plays the same games, from the same seats. No deal comes twice.
    """
    name_of = {id: name for name, id in opponents.items()}
    return [
        pairing._replace(seed=f"{name_of[pairing.second]}:{deals}")
        for pairing in against_all(bot, list(name_of), games)
    ]


def estimate_command(stage: StoredStage) -> str | None:
    """Give the command with which a student plays games like the stage's, on other deals."""
    if not stage.against:
        return None
    return (
        f"panda play my_bot.py {' '.join(stage.against)} --gauntlet --games {_ESTIMATE_GAMES} "
        f"--timeout-ms {stage.limits.timeout_ms} --reserve-ms {stage.limits.reserve_ms}"
    )


def house_thinking_s(names: Sequence[str]) -> float:
    """Estimate how long one of these house bots thinks in a game, on average."""
    return fmean([_THINKING_S.get(name, 0) for name in names] or [0])
