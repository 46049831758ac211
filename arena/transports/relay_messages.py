"""What workers and API processes publish to each other about connected bots, as MessagePack."""

from msgspec import Struct, msgpack

from sdk.protocol.wire import Fault


class RelayedRequest(Struct, tag=1, array_like=True, gc=False):
    """A request for a bot, on its channel. Only a connection that runs this code may be given it."""

    bot: int
    code_digest: str | None
    id: str
    reply_to: str
    limit_ms: int
    request: bytes
    is_reminder: bool = False
    """It has been sent before. The API process must say at once how it stands."""


class RelayedFrame(Struct, tag=2, array_like=True, gc=False):
    """A frame to pass on to a bot, which needs no answer."""

    bot: int
    code_digest: str | None
    frame: bytes


class Takeover(Struct, tag=3, array_like=True):
    """The bot has a new connection, so whoever holds the old one should look at the store."""


class RequestStatus(Struct, tag=4, array_like=True, gc=False):
    """How a request stands, on the channel of the worker that sent it."""

    id: str
    is_connected: bool
    steady_s: float
    """How long it is since an outage of the arena's last came between this bot and the workers."""
    body: bytes | None = None
    """The bot's reply, once it has come."""
    fault: Fault | None = None
    detail: str = ""


class Arrival(Struct, tag=5, array_like=True):
    """A bot has connected, so the requests that wait for it should be sent again."""

    bot: int


encode_message = msgpack.Encoder().encode
decode_for_server = msgpack.Decoder(RelayedRequest | RelayedFrame | Takeover).decode
decode_for_worker = msgpack.Decoder(RequestStatus | Arrival).decode
