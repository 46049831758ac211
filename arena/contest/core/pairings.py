"""Decides who meets whom in a stage of a contest, and how often."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from arena.core.model import Pairing

_BLOCK = 12
"""Two blocks of so many bots fit on a worker at once, with room to spare."""


def even_pairings(bots: Sequence[int], games_each: int, chance: random.Random) -> list[Pairing]:
    """Give each bot `games_each` games, an even number, half of them in each seat, against a like field.

    The bots stand in a ring, and in each pass every bot meets the one so many places on. All the distances
    together are a round robin. When the games don't make whole round robins, the distances that are left
    over are spread round the ring. So if `bots` is in order of strength, each still meets strong and weak
    opponents alike.

    That order may be a secret, and a team sees its games' numbers and seats. So chance decides the order of
    play, and which way round the ring each distance is counted.
    """
    count = len(bots)
    round_robins, rest = divmod(games_each // 2, count - 1)
    passes = Counter(dict.fromkeys(range(1, count), round_robins)) + Counter(_distances(count, rest))
    for distance in range(1, count // 2 + 1):
        if chance.getrandbits(1):
            passes[distance], passes[count - distance] = passes[count - distance], passes[distance]
    shuffled, pairings = chance.sample(range(count), count), []
    for row, column in sorted(combinations(range(count), 2), key=lambda pair: _place_in_order(*pair)):
        one, other = shuffled[row], shuffled[column]
        first, second = passes[(other - one) % count], passes[(one - other) % count]
        seats = (one, other) if first >= second else (other, one)
        if first + second:
            pairings.append(Pairing(bots[seats[0]], bots[seats[1]], first + second))
    return pairings


def against_all(bot: int, opponents: Sequence[int], games: int) -> list[Pairing]:
    """Spread one bot's games, an even number, over the opponents as evenly as whole pairs of games allow."""
    pairs, count = games // 2, len(opponents)
    shares = [(place + 1) * pairs // count - place * pairs // count for place in range(count)]
    return [Pairing(bot, other, 2 * share) for other, share in zip(opponents, shares, strict=True) if share]


def bots_in(pairings: Iterable[Pairing]) -> list[int]:
    return list(dict.fromkeys(bot for pairing in pairings for bot in (pairing.first, pairing.second)))


def _distances(count: int, wanted: int) -> list[int]:
    """Choose so many different distances round a ring, evenly spread.

    Distances d and count - d make the same pairs, so every pair comes once before any comes again.
    """
    half = (count - 1) // 2

    def spread(how_many: int) -> list[int]:
        return [1 + (2 * step + 1) * half // (2 * how_many) for step in range(how_many)]

    if wanted <= half:
        return spread(wanted)
    every_pair = list(range(1, count // 2 + 1))
    return every_pair + [count - distance for distance in spread(wanted - len(every_pair))]


def _place_in_order(one: int, other: int) -> tuple[int, ...]:
    """Order pairs block by block, so that a worker seldom has to start a bot's process again.

    Within two blocks, pairs that follow each other share no bot, so they can play at once.
    """
    row, column = one // _BLOCK, other // _BLOCK
    return row, -column if row % 2 else column, (other - one) % _BLOCK, one
