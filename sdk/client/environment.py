"""What the environment says about reaching an arena: which proxy to use, and which authorities to trust."""

import os

import certifi
from requests.utils import get_environ_proxies, select_proxy

from sdk.client.address import is_local


def proxy_for(url: str) -> str | None:
    """Return the proxy to go through, if any. That is only ever for https://, which a proxy can't read.

    Over http:// it could read the key in every request, and the new key in the answer to a sign-up.
    """
    return configured_proxy(url) if url.startswith("https://") else None


def configured_proxy(url: str) -> str | None:
    """Return the proxy that HTTPS_PROXY, HTTP_PROXY or the system names. None can reach our loopback."""
    proxy = None if is_local(url) else select_proxy(url, get_environ_proxies(url))
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy or None


def trusted_authorities() -> str:
    """Return the file or folder of the certificates to trust, as `requests` would choose it."""
    return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or certifi.where()
