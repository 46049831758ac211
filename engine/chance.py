"""The shuffle, the die and the random steals: separate streams of SHAKE-256, keyed by the seed.

Unlike `random.Random`, they are the same on every Python, and what was seen of one says nothing of the rest.
"""

from hashlib import sha256, shake_256
from struct import unpack

from engine.cards import Card, Pile

_FACES = bytes(byte % 6 for byte in range(256))
_UNEVEN = bytes(range(252, 256))  # 256 is no multiple of 6: these would favour the first four faces.


class Chance:
    __slots__ = ("_key",)

    def __init__(self, seed: str) -> None:
        self._key = sha256(seed.encode(errors="surrogatepass")).digest()

    def shuffled(self, cards: Pile) -> tuple[Card, ...]:
        tags = unpack(f">{len(cards)}Q", shake_256(self._key + b"shuffle").digest(8 * len(cards)))
        return tuple([card for _, card in sorted(zip(tags, cards, strict=True))])

    def rolls(self, turn: int, at_least: int) -> bytes:
        """Return the die's faces in a turn, from 0 to 5. Asking for more never changes the earlier ones."""
        stream = shake_256(b"%bdie %d" % (self._key, turn))
        size = at_least + 16
        while len(faces := stream.digest(size).translate(_FACES, _UNEVEN)) < at_least:
            size *= 2
        return faces

    def pick(self, pile: Pile, turn: int, steal: int) -> Card:
        """Choose the card that a random steal takes. `steal` counts those made earlier in the turn."""
        number = int.from_bytes(shake_256(b"%bsteal %d %d" % (self._key, turn, steal)).digest(8))
        return pile[number % len(pile)]
