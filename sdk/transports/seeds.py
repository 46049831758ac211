"""Seeds for a Python bot's `random`, so that the same game gets the same moves."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import count


def random_seeds(game_seed: str, seat: int) -> Iterator[int]:
    """One seed for each of a seat's requests. They are hashed, so they don't give the game's seed away."""
    digest = sha256(f"{seat} {game_seed}".encode(errors="surrogatepass")).digest()
    return count(int.from_bytes(digest[:8]) + 1)
