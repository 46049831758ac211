"""Which API process holds each connected bot's WebSocket, and the channels that reach it.

`keys.CONNECTIONS` has a field for each connected bot, and one with each API process's latest heartbeat. A
bot's field is removed when its socket closes, but stays if the process that holds it stops or dies. That is
how a worker tells a bot that has left from an outage of the arena's.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum

from msgspec import Struct, json

from arena.core.model import StoredAccount, StoredMember
from arena.store import keys
from arena.store.database import Database
from arena.store.pubsub import Command

_PUBLISH_AND_LOOK = (
    "return {redis.call('PUBLISH', ARGV[1], ARGV[2]), redis.call('HEXISTS', KEYS[1], ARGV[3])}"
)


class StoredConnection(Struct, frozen=True, kw_only=True):
    bot: int
    id: str
    session: str
    """The same for a client's first connection and all its reconnections."""
    server: str
    """The channel of the API process that holds the socket, which also names that process."""
    code_digest: str | None
    draining: bool


class Opening(IntEnum):
    """What came of storing a connection. lua/open_connection.lua gives these numbers."""

    REFUSED = 0
    """It only resumes a session, and another session has the bot now."""
    FIRST = 1
    REPLACED_ANOTHER = 2
    AFTER_OUTAGE = 3
    """It replaced one whose API process had stopped listening."""


@dataclass(frozen=True)
class AllConnections:
    by_bot: dict[int, StoredConnection]
    servers: frozenset[str]
    """The API processes that are listening, and whose heartbeat is fresh."""


_decode = json.Decoder(StoredConnection).decode


class ConnectionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.arrivals_channel = self.channel("arrivals")
        """Where every worker hears that a bot has connected."""

    def channel(self, name: str) -> str:
        return keys.channel(self._database.number, name)

    def bot_channel(self, bot: int) -> str:
        return self.channel(f"bot:{bot}")

    def publish_and_look(self, bot: int, message: bytes) -> Command:
        """Make the command that publishes to a bot, and gives [listeners, 1 if it has a stored connection].

        Both are of one moment. Otherwise a bot could pass for an outage, by connecting between the two.
        """
        return "EVAL", _PUBLISH_AND_LOOK, 1, keys.CONNECTIONS, self.bot_channel(bot), message, bot

    def open(self, connection: StoredConnection, only_resumes: bool) -> Opening:
        """Store a connection, in place of any other that the bot has."""
        return Opening(self._database.run("open_connection", json.encode(connection), int(only_resumes)))

    def update(self, connection: StoredConnection) -> None:
        """Store a connection's new state, unless another has taken its place."""
        self._database.run("update_connection", connection.bot, connection.id, json.encode(connection))

    def remove(self, connection: StoredConnection) -> None:
        self._database.run("update_connection", connection.bot, connection.id, "")

    def of(self, bots: Collection[int]) -> dict[int, StoredConnection]:
        documents = self._database.redis.hmget(keys.CONNECTIONS, list(bots)) if bots else ()
        return _by_bot(filter(None, documents))

    def all(self) -> AllConnections:
        documents, servers = self._database.run("connections")
        return AllConnections(_by_bot(documents), frozenset(server.decode() for server in servers))

    def beat(self, server: str) -> None:
        self._database.run("server_heartbeat", server)

    def games_in_play(self, bot: int) -> int:
        return int(self._database.redis.hget(keys.IN_PLAY, bot) or 0)

    def accounts(self, ids: Collection[int]) -> dict[int, StoredAccount]:
        """Read the accounts that have bots connected, to see whether their keys still hold."""
        documents = self._database.redis.hmget(keys.ACCOUNTS, list(ids)) if ids else ()
        accounts = (json.decode(document, type=StoredAccount) for document in documents if document)
        return {account.id: account for account in accounts}

    def members(self, ids: Collection[int]) -> dict[int, StoredMember]:
        """Read the members of teams who have bots connected, for the same reason."""
        documents = self._database.redis.hmget(keys.MEMBERS, list(ids)) if ids else ()
        members = (json.decode(document, type=StoredMember) for document in documents if document)
        return {member.id: member for member in members}


def _by_bot(documents: Iterable[bytes]) -> dict[int, StoredConnection]:
    return {connection.bot: connection for connection in map(_decode, documents)}
