"""Decides whose tournaments are rated and whether the ladder runs, where the settings don't say."""

from msgspec import Struct

from arena.core.network import is_loopback
from arena.core.settings import Settings


class RatingPolicy(Struct, frozen=True):
    """The values of ARENA_RATED and ARENA_LADDER that are in force."""

    rated: str
    ladder: bool

    @property
    def rates_anyone(self) -> bool:
        return self.rated == "anyone"

    def overridden_by(self, settings: Settings) -> "RatingPolicy":
        ladder = self.ladder if settings.ladder is None else settings.ladder
        return RatingPolicy(settings.rated or self.rated, ladder)


FOR_OWN_MACHINE = RatingPolicy(rated="anyone", ladder=False)

FOR_OTHERS = RatingPolicy(rated="admin", ladder=True)
"""Members who could choose their rated opponents could choose ones that throw the games."""


def others_can_reach(listens_on: str, settings: Settings) -> bool:
    """Tell whether an API server that listens on this address serves more than its own machine."""
    return not is_loopback(listens_on) or settings.public_url is not None
