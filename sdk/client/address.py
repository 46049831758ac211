"""Turns what was typed into an arena's address."""

from ipaddress import ip_address

from yarl import URL

from sdk.protocol.urls import exact_url, with_scheme

DEFAULT_URL = "http://localhost:8000"
API = "/api/v1"


def arena_url(typed: str) -> str:
    """Return the address in its one standard spelling. Raises ValueError."""
    url = exact_url(with_scheme(typed))
    if url.user or url.password or url.query_string:
        raise ValueError("An arena's address has no user, password or query, as in https://example.com.")
    # A bare domain name is on the internet, where the key must not travel in the clear.
    if "://" not in typed and url.explicit_port is None and not is_local(str(url)):
        url = url.with_scheme("https")
    return f"{url.scheme}://{url.host_port_subcomponent}{url.raw_path.rstrip('/').removesuffix(API)}"


def is_local(url: str) -> bool:
    host = URL(url).host or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
