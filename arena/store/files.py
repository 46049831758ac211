"""Stores the files of uploaded bots, in pieces that are named by their hashes and so are kept only once.

A set of files is named by its SHA-256, and has a listing of their paths and pieces. Each piece and listing
is a blob with a count of its uses, in the arena and in each account, and goes when its last use does.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import IO

from msgspec import Struct, msgpack

from arena.core.errors import ArenaHasNoRoom, NoRoom, NotFound
from arena.store import keys
from arena.store.database import Database, RedisClient
from sdk.protocol.bot_archive import files_sha256

PIECE_BYTES = 256 * 1024

_LEAST_COST_BYTES = 512  # What Redis spends on a blob, however small.
_NEGLIGIBLE_ONE_IN = 1000
_PIECES_AT_ONCE = 16
_BLOBS_AT_ONCE = 200
_WHOLE_ARENA = "all"


class ListedFile(Struct, array_like=True, frozen=True):
    path: str
    pieces: list[tuple[str, int]]
    """Each one's SHA-256 and size."""


@dataclass(frozen=True)
class FileSet:
    """Files that are ready to be stored."""

    sha256: str
    listing: list[ListedFile]
    compressed: dict[str, bytes]
    """Each piece, by its SHA-256."""

    @classmethod
    def of(cls, files: Iterable[tuple[str, IO[bytes]]]) -> "FileSet":
        """Read files, given each one's relative path with `/`, and cut them into pieces."""
        listing, digests, compressed = [], {}, {}
        for path, file in files:
            whole, pieces = sha256(), []
            while piece := file.read(PIECE_BYTES):
                whole.update(piece)
                name = sha256(piece).hexdigest()
                pieces.append((name, len(piece)))
                if name not in compressed:
                    compressed[name] = zlib.compress(piece, 1)
            listing.append(ListedFile(path, pieces))
            digests[path] = whole.hexdigest()
        return cls(files_sha256(digests), sorted(listing, key=lambda file: file.path), compressed)

    @property
    def size(self) -> int:
        return sum(size for file in self.listing for _, size in file.pieces)


@dataclass(frozen=True)
class StorageLimits:
    """The most bytes of files that may be stored. What one account stores twice counts once."""

    account: int | None
    arena: int


class FileStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, account: int, files: FileSet, limits: StorageLimits | None = None) -> None:
        """Store files for an account. Raises Conflict if there is no room."""

        def change(pipe: RedisClient) -> None:
            adding = FilesToAdd(pipe, account, files, limits)
            pipe.multi()
            adding.write()

        self._database.transact(change)

    def read(self, sha256: str) -> Iterator[tuple[str, bytes]]:
        """Give each file's path and content. Raises NotFound if they are not stored."""
        listing = read_listing(self._database.redis, sha256)
        pieces = self._pieces([name for file in listing for name, _ in file.pieces])
        for file in listing:
            yield file.path, b"".join(next(pieces) for _ in file.pieces)

    def unpack(self, sha256: str, folder: Path) -> None:
        """Write the files into a folder, which is made if need be. Raises NotFound if they are not stored.

        Every file may be executed. A zip from Windows can't say which should be, and the SHA-256 doesn't.
        """
        for path, content in self.read(sha256):
            file = folder / path
            if not file.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"A stored file's path leaves its folder, in {sha256}.")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(0o755)

    def used_bytes(self, account: int | None = None) -> int:
        """Count what one account has stored, or all of them."""
        return _used_bytes(self._database.redis, account)

    def largest_accounts(self, most: int) -> list[tuple[int, int]]:
        """Give the ids and the bytes of the accounts that store most."""
        stored = Counter(self._database.numbers(keys.STORED_BYTES))
        del stored[_WHOLE_ARENA]
        return [(int(account), size) for account, size in stored.most_common(most) if size]

    def missing(self, sha256s: list[str]) -> list[str]:
        """Find those of the sets of files that are no longer stored."""
        pipe = self._database.redis.pipeline(transaction=False)
        for name in sha256s:
            pipe.exists(keys.listing(name))
        return [name for name, is_stored in zip(sha256s, pipe.execute(), strict=True) if not is_stored]

    def _pieces(self, names: list[str]) -> Iterator[bytes]:
        for start in range(0, len(names), _PIECES_AT_ONCE):
            for stored in self._database.redis.mget(map(keys.piece, names[start : start + _PIECES_AT_ONCE])):
                if stored is None:
                    raise _not_stored()
                yield zlib.decompress(stored)


class FilesToAdd:
    """Adds a use of some files, as part of a transaction. Make it before `multi()`, and `write` after."""

    def __init__(self, pipe: RedisClient, account: int, files: FileSet, limits: StorageLimits | None) -> None:
        self._pipe, self._account, self._files = pipe, account, files
        self._costs = _costs(files.sha256, files.listing)
        pipe.watch(keys.account_blob_uses(account))
        uses = pipe.hmget(keys.account_blob_uses(account), list(self._costs))
        self._added = sum(cost for cost, used in zip(self._costs.values(), uses, strict=True) if not used)
        if limits and self._added:
            self._require_room(limits)

    def write(self) -> None:
        pipe, files = self._pipe, self._files
        pipe.set(keys.listing(files.sha256), zlib.compress(msgpack.encode(files.listing)), nx=True)
        for name, piece in files.compressed.items():
            pipe.set(keys.piece(name), piece, nx=True)
        for blob in self._costs:
            pipe.hincrby(keys.BLOB_USES, blob, 1).hincrby(keys.account_blob_uses(self._account), blob, 1)
        _count_bytes(pipe, self._account, self._added)

    def _require_room(self, limits: StorageLimits) -> None:
        # Uploads that come together could each take the last room, so the total is watched. But that makes
        # them all start again, so it is left out for one that takes a negligible part of the free room.
        if self._added * _NEGLIGIBLE_ONE_IN > limits.arena - _used_bytes(self._pipe, None):
            self._pipe.watch(keys.STORED_BYTES)
        if limits.account and _used_bytes(self._pipe, self._account) + self._added > limits.account:
            raise NoRoom(
                f"An account may store {limits.account / 1e6:,.0f} MB of files, and these would pass that."
            )
        if _used_bytes(self._pipe, None) + self._added > limits.arena:
            raise ArenaHasNoRoom(f"The arena's {limits.arena / 1e6:,.0f} MB for uploaded files are full.")


class FilesToRelease:
    """Ends a use of each set of files, in a transaction. Make it before `multi()`, and `write` after."""

    def __init__(self, pipe: RedisClient, account: int, *sha256s: str) -> None:
        self._pipe, self._account = pipe, account
        pipe.watch(keys.BLOB_USES)
        self._costs: dict[str, int] = {}
        self._ended: Counter[str] = Counter()
        for name in sha256s:
            costs = _costs(name, read_listing(pipe, name))
            self._costs |= costs
            self._ended.update(costs.keys())
        self._left = _uses_left(pipe, keys.BLOB_USES, self._ended)
        self._own_left = _uses_left(pipe, keys.account_blob_uses(account), self._ended)

    def write(self) -> None:
        _write_uses(self._pipe, self._account, self._left, self._own_left)
        freed = sum(self._costs[blob] for blob, uses in self._own_left.items() if not uses)
        _count_bytes(self._pipe, self._account, -freed)


def release_some_of_account(pipe: RedisClient, account: int) -> bool:
    """End a deleted account's uses of some blobs, and call `multi()`. If it has none, only give False."""
    pipe.watch(keys.BLOB_USES)
    found = pipe.hrandfield(keys.account_blob_uses(account), _BLOBS_AT_ONCE)
    if not found:
        return False
    blobs = [blob.decode() for blob in found]
    ended = dict(zip(blobs, map(int, pipe.hmget(keys.account_blob_uses(account), blobs)), strict=True))
    left, used = _uses_left(pipe, keys.BLOB_USES, ended), _used_bytes(pipe, account)
    pipe.multi()
    _write_uses(pipe, account, left, dict.fromkeys(blobs, 0))
    pipe.hdel(keys.STORED_BYTES, account).hincrby(keys.STORED_BYTES, _WHOLE_ARENA, -used)
    return True


def _uses_left(redis: RedisClient, counts: str, ended: Mapping[str, int]) -> dict[str, int]:
    uses = redis.hmget(counts, list(ended)) if ended else []
    return {blob: int(count) - ended[blob] for blob, count in zip(ended, uses, strict=True)}


def _write_uses(
    pipe: RedisClient, account: int, left: Mapping[str, int], own_left: Mapping[str, int]
) -> None:
    """Store how many uses blobs have left, in the arena and in an account, and remove the unused."""
    for counts, uses in ((keys.BLOB_USES, left), (keys.account_blob_uses(account), own_left)):
        if used := {blob: count for blob, count in uses.items() if count}:
            pipe.hset(counts, mapping=used)
        if unused := uses.keys() - used.keys():
            pipe.hdel(counts, *unused)
    if unused := {blob for blob, count in left.items() if not count}:
        pipe.unlink(*unused)


def read_listing(redis: RedisClient, sha256: str) -> list[ListedFile]:
    if (stored := redis.get(keys.listing(sha256))) is None:
        raise _not_stored()
    return msgpack.decode(zlib.decompress(stored), type=list[ListedFile])


def _costs(sha256: str, listing: list[ListedFile]) -> dict[str, int]:
    """Give the key of each blob that the files use, with the bytes that it counts as."""
    sizes = {keys.piece(name): size for file in listing for name, size in file.pieces}
    sizes[keys.listing(sha256)] = len(msgpack.encode(listing))
    return {blob: max(size, _LEAST_COST_BYTES) for blob, size in sizes.items()}


def _used_bytes(redis: RedisClient, account: int | None) -> int:
    return int(redis.hget(keys.STORED_BYTES, _WHOLE_ARENA if account is None else account) or 0)


def _count_bytes(pipe: RedisClient, account: int, change: int) -> None:
    pipe.hincrby(keys.STORED_BYTES, account, change).hincrby(keys.STORED_BYTES, _WHOLE_ARENA, change)


def _not_stored() -> NotFound:
    return NotFound("These files are not stored on this arena.")
