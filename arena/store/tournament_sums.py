"""What a game adds to its tournament's sums, besides the tally: its counts, walkovers and deals.

A deal is one field, `{bot},{bot}...|{seed}`, as `deal_of` orders the bots. Its value is a number that each of
its games adds to, so the games may end in any order. The last two digits count the games, and each two before
them are a bot's half points.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import permutations

from arena.core.model import StoredTournament
from arena.store import keys
from arena.store.packing import StoredGame
from sdk.stats.deals import Deal, Deals, deal_of

_SEED_BYTES = 6
"""Enough to tell one table's deals apart."""


def tournament_sums(tournament: StoredTournament, game: StoredGame) -> dict[str, Mapping[str, int]]:
    """Work out what a game adds to each hash, by the hash's key."""
    is_void = game.result is None
    counts = {"played": True, "void": is_void, "unplayed": game.is_unplayed, "rated": game.rated}
    sums: dict[str, Mapping[str, int]] = {
        keys.tournament(tournament.id): {name: 1 for name, holds in counts.items() if holds}
    }
    if is_void or tournament.is_private:  # Those have no standings.
        return sums
    if game.withdrawn_seats:
        sums[keys.walkovers(tournament.id)] = _walkovers(game)
    elif tournament.options.duplicate:
        sums[keys.deals(tournament.id)] = _part_of_a_deal(game)
    return sums


def read_deals(fields: Iterable[tuple[bytes, bytes]]) -> Deals:
    """Count how the deals in a tournament's hash of them ended."""
    deals = {}
    for (table, number), count in Counter((name.partition(b"|")[0], n) for name, n in fields).items():
        bots = tuple(table.decode().split(","))
        games, *half_points = (int(number) // 100**place % 100 for place in range(len(bots) + 1))
        deals[Deal(bots, games, tuple(half_points))] = count
    return deals


def _part_of_a_deal(game: StoredGame) -> dict[str, int]:
    assert game.result
    bots, games, half_points = deal_of([(list(map(str, game.bots)), game.result)])
    name = f"{','.join(bots)}|{game.seed[:_SEED_BYTES].hex()}"
    return {name: sum(amount * 100**place for place, amount in enumerate((games, *half_points)))}


def _walkovers(game: StoredGame) -> dict[str, int]:
    """Give those of the game's results in the tally that are between two bots of which one was withdrawn."""
    if len(game.forfeits) == len(game.bots):
        return {}
    withdrawn, ranks = game.withdrawn_seats, game.ranks
    return {
        f"{game.bots[one]}|{'tied' if ranks[one] == ranks[other] else 'beat'}|{game.bots[other]}": 1
        for one, other in permutations(range(len(ranks)), 2)
        if ranks[one] <= ranks[other] and (one in withdrawn or other in withdrawn)
    }
