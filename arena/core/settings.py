"""The settings, which all come from the environment. docs/operations.md describes each."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from arena.core.errors import CannotStart
from arena.core.network import NetworkPolicy
from engine.rules import TABLE_SIZES


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= 10**8):
        raise ValueError("it must be a whole number from 1 to 100000000")
    return int(text)


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("it must be 1 or 0")
    return text.lower() in ("1", "true", "yes", "on")


def _rated(text: str) -> str:
    if text not in ("anyone", "admin"):
        raise ValueError("it must be anyone or admin")
    return text


def _table_sizes(text: str) -> tuple[int, ...]:
    sizes = text.replace(",", " ").split()
    if not sizes or not set(sizes) <= set(map(str, TABLE_SIZES)):
        raise ValueError("it must list table sizes, as in 2,3,4")
    return tuple(sorted(set(map(int, sizes))))


def _origin(text: str) -> str:
    url = urlsplit(text)
    has_more = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc or " " in url.netloc
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or has_more:
        raise ValueError("it must be only a scheme, a host and a port, as in https://arena.example.com")
    return f"{url.scheme}://{url.netloc}"


def _acme_url(text: str) -> str:
    if not (text.startswith("https://") and urlsplit(text).hostname):
        raise ValueError("it must be an ACME directory's URL, as in https://ca.example.edu/directory")
    return text


_REDIS_OPTIONS = {
    **dict.fromkeys(("db", "protocol", "max_connections", "health_check_interval"), r"[0-9]{1,9}"),
    **dict.fromkeys(("socket_read_size", "ssl_min_version"), r"[0-9]{1,9}"),
    **dict.fromkeys(("socket_timeout", "socket_connect_timeout"), r"[0-9]*\.?[0-9]+"),
    **dict.fromkeys(("username", "password", "client_name", "socket_keepalive", "retry_on_timeout"), ".*"),
    **dict.fromkeys(("ssl_cert_reqs", "ssl_check_hostname", "ssl_ciphers", "ssl_password"), ".*"),
    **dict.fromkeys(("ssl_ca_certs", "ssl_ca_path", "ssl_ca_data", "ssl_certfile", "ssl_keyfile"), ".*"),
}
"""The options that may follow a Redis URL's `?`, each with the pattern of its value."""

_ENCODE_THE_PASSWORD = "In a password, write / as %2F, ? as %3F, # as %23, [ as %5B and ] as %5D"


def _redis_url(text: str) -> str:
    """Refuse what redis-py would misread or crash on. No message quotes the URL, which has a password."""
    if not text.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("it must start with redis://, rediss:// or unix://")
    try:
        url = urlsplit(text)
        is_misread = url.port == 0 or "#" in text or (url.scheme != "unix" and "@" in url.path)
    except ValueError:
        is_misread = True
    if is_misread:
        raise ValueError(f"its host or port can't be read. {_ENCODE_THE_PASSWORD}")
    if url.scheme == "unix":
        if url.hostname not in (None, "localhost") or not url.path:
            raise ValueError("a socket's path must be absolute, as in unix:///run/redis.sock")
    elif not re.fullmatch(r"/*([0-9]{1,9}/*)?", url.path):
        raise ValueError("the database must be a number, as in redis://host/1")
    for name, value in parse_qsl(url.query, keep_blank_values=True):
        if name not in _REDIS_OPTIONS:
            raise ValueError(f"it has an unknown option after its ?. {_ENCODE_THE_PASSWORD}")
        if value and not re.fullmatch(_REDIS_OPTIONS[name], value, re.DOTALL):
            raise ValueError(f"its option {name} must be a number")
        if name.startswith("ssl_") and url.scheme != "rediss":
            raise ValueError(f"its option {name} needs rediss://")
    return text


def _key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it must be printable ASCII, to fit in an HTTP header")
    return text


@dataclass(frozen=True)
class Settings:
    """Each field is read from `ARENA_` and its name in capitals."""

    redis_url: str | None = field(default=None, repr=False)
    public_url: str | None = None
    acme_url: str | None = None
    admin_key: str | None = field(default=None, repr=False)
    invite: str | None = field(default=None, repr=False)
    allowed_networks: NetworkPolicy = field(default_factory=NetworkPolicy)
    local_only: bool = False

    # Where these two are None, rating_policy.py decides.
    rated: str | None = None
    ladder: bool | None = None
    ladder_tables: tuple[int, ...] = (2,)
    ladder_games: int = 2000

    uploads: bool | None = None
    upload_mb: int = 20
    upload_memory_mb: int = 512
    upload_python: str | None = None
    upload_cpu_s_per_day: int = 3600
    worker_processes: int = 40

    max_games: int = 1_000_000
    worker_games: int = 1200
    signups_per_hour: int = 300
    writes_per_minute: int = 240
    practice_games_per_hour: int = 100
    bots_per_account: int = 64
    versions_per_day: int = 200
    tournaments_per_account: int = 10

    @property
    def takes_uploads(self) -> bool:
        """Whether the operator allows uploads. Where strangers can sign up, they must have said so."""
        return bool(self.invite or self.local_only) if self.uploads is None else self.uploads

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        """Read the settings. An empty variable counts as unset, since compose passes unset ones so."""
        values = {}
        for name in cls.__dataclass_fields__:
            variable = f"ARENA_{name.upper()}"
            if text := environment.get(variable, "").strip():
                try:
                    values[name] = _PARSERS.get(name, _count)(text)
                except ValueError as error:
                    raise CannotStart(f"{variable} can't be used: {error}.") from None
        return cls(**values)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "redis_url": _redis_url,
    "public_url": _origin,
    "acme_url": _acme_url,
    "admin_key": _key,
    "invite": str,
    "allowed_networks": NetworkPolicy.parse,
    "local_only": _switch,
    "rated": _rated,
    "uploads": _switch,
    "upload_python": str,
    "ladder": _switch,
    "ladder_tables": _table_sizes,
}
