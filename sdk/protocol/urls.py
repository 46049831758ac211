"""Turns a bot's URL, as it was typed, into the one that is called."""

import codecs
import re
from urllib.parse import quote, urlsplit

from yarl import URL

MAX_URL_CHARS = 2000

_IDNA = codecs.lookup("idna")  # Loaded now, since later there may be no file descriptor to load it with.
_PRINTABLE_ASCII = "".join(map(chr, range(0x21, 0x7F)))


def with_scheme(typed: str) -> str:
    """Add `http://` to an address that has no scheme, such as `localhost:8080`."""
    typed = typed.strip()
    return typed if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", typed) else f"http://{typed}"


def exact_url(text: str) -> URL:
    """The URL to call. Only what HTTP can't carry is encoded: requoting the rest would break signed URLs.

    A ValueError says what is wrong, and never repeats the URL, which may hold a token.
    """
    if len(text) > MAX_URL_CHARS:
        raise ValueError(f"The URL is over {MAX_URL_CHARS} characters.")
    if re.search(r"[\x00-\x20\x7f]", text):
        raise ValueError("The URL has a space or a control character in it; write a space as %20.")
    if not text.lower().startswith(("http://", "https://")):
        raise ValueError("The URL must start with http:// or https://.")
    try:
        parts, origin = urlsplit(text), URL(text)
        target = quote(text.partition("#")[0][len(f"{parts.scheme}://{parts.netloc}") :], _PRINTABLE_ASCII)
        if origin.raw_host and origin.port:
            _IDNA.encode(origin.raw_host)  # As the resolver will, which refuses empty and overlong labels.
            return URL(f"{origin.scheme}://{origin.raw_authority}{target}", encoded=True)
    except (ValueError, IndexError):
        pass
    raise ValueError("The URL needs a valid host and port, as in https://example.com/play.")
