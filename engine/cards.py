"""The cards, the tokens, and piles of cards."""

from enum import StrEnum


class Card(StrEnum):
    SHINY = "shiny"
    YUM_YUM = "yum_yum"
    FEESH = "feesh"
    MMM_PIE = "mmm_pie"
    NANNERS = "nanners"
    BLAMMO = "blammo"
    DOGGO = "doggo"
    KITTEH = "kitteh"


class Token(StrEnum):
    DRAW_TWO = "draw_two"
    STASH_TWO = "stash_two"
    DRAW_OR_STASH = "draw_or_stash"
    STEAL = "steal"
    BANDIT_MASK = "bandit_mask"
    RECYCLE = "recycle"


# Python 3.11 finds a module's name several times faster than an enum's member, and the rules are a hot loop.
SHINY, YUM_YUM, FEESH, MMM_PIE, NANNERS, BLAMMO, DOGGO, KITTEH = CARDS = tuple(Card)
DRAW_TWO, STASH_TWO, DRAW_OR_STASH, STEAL, BANDIT_MASK, RECYCLE = TOKENS = tuple(Token)

RANKED = (SHINY, YUM_YUM, FEESH, MMM_PIE, NANNERS)
STASHABLE = frozenset((*RANKED, BLAMMO))

# A hand, a stash or the discard pile. It is sorted, so it says nothing of the order in which its cards
# came, and immutable, so copies of a game share it.
Pile = tuple[Card, ...]


def added(pile: Pile, cards: Pile) -> Pile:
    return tuple(sorted(pile + cards))


def removed(pile: Pile, card: Card) -> Pile:
    at = pile.index(card)
    return pile[:at] + pile[at + 1 :]


def card_map(pile: Pile) -> dict[Card, int]:
    """How many of each card the pile has, leaving out zeros."""
    counts: dict[Card, int] = {}
    for card in pile:
        counts[card] = counts.get(card, 0) + 1
    return counts
