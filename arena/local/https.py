"""The name and the certificate of `arena up --https`, and the checks that say what is wrong with them."""

import ipaddress
import logging
import re
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn
from urllib.parse import urlsplit

from arena.core.errors import CannotStart

HTTPS_PORT = 443

_LABEL = r"(?!-)[a-z0-9-]{1,63}(?<!-)"
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".test", ".example", ".invalid")
_USE_YOUR_OWN = "pass a certificate of your own with --cert and --key"

log = logging.getLogger(__name__)


class CertificateFiles(NamedTuple):
    certificate: Path
    key: Path


@dataclass(frozen=True)
class HttpsSite:
    name: str
    files: CertificateFiles | None = None
    """Without them, a certificate is got from the authority at `acme_url`, or else from Caddy's default."""
    acme_url: str | None = None

    def url(self, port: int) -> str:
        host = f"[{self.name}]" if ":" in self.name else self.name
        return f"https://{host}" if port == HTTPS_PORT else f"https://{host}:{port}"

    def check(self, public_url: str | None) -> None:
        """Raise CannotStart, with the cure, if the arena can't be served like this."""
        url = urlsplit(public_url or "")
        if public_url and (url.scheme, url.hostname) != ("https", self.name):
            raise CannotStart(
                f"ARENA_PUBLIC_URL is {public_url}, which --https {self.name} doesn't serve. Unset it."
            )
        if self.files:
            _check_certificate(self.name, self.files)
        elif not self.acme_url and _is_private(self.name):
            raise CannotStart(
                f"No public authority gives a certificate for {self.name}. Use a public DNS name, name your "
                f"institution's authority in ARENA_ACME_URL, or {_USE_YOUR_OWN}."
            )
        try:
            socket.getaddrinfo(self.name, None)
        except socket.gaierror:
            problem = (
                f"The name {self.name} doesn't resolve. Check its spelling, or give it a DNS record (A or "
                "AAAA) with this machine's address."
            )
            if not self.files:  # An authority would refuse, and it allows only a few failures an hour.
                raise CannotStart(problem) from None
            log.warning("%s Until then, no one can reach the arena.", problem)

    def why_no_certificate(self, port: int) -> str:
        """Say what to look at when the authority has given none."""
        forwarding = "" if port == HTTPS_PORT else f", which must be forwarded to port {port}"
        return (
            f"There is no certificate for {self.name} yet, and Caddy keeps trying. Any error of its own is "
            f"above. The authority must reach this machine at that name, on port {HTTPS_PORT}{forwarding}. "
            f"Check the DNS record, the firewall and --host, or {_USE_YOUR_OWN}."
        )


def host_name(typed: str) -> str:
    """Give a name or an address as a certificate has it, even if it was typed as a URL. Raises ValueError."""
    name = typed.strip().lower().removeprefix("https://").removesuffix("/").removesuffix(".")
    with suppress(ValueError):
        return str(ipaddress.ip_address(name.strip("[]")))
    with suppress(UnicodeError):
        name = name.encode("idna").decode()
    if len(name) > 253 or not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name):
        raise ValueError("It must be only a name, as in arena.example.edu. A port goes in --port.")
    return name


def has_certificate(name: str, url: str) -> bool:
    """Tell whether our own listener at `url` completes a handshake for this name. It is sent nothing."""
    context, parts = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), urlsplit(url)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with (
        suppress(OSError),
        socket.create_connection((parts.hostname, parts.port or 0), timeout=0.5) as connection,
        context.wrap_socket(connection, server_hostname=name),
    ):
        return True
    return False


def _is_private(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return "." not in name or name.endswith(_PRIVATE_ENDINGS)


def _check_certificate(name: str, files: CertificateFiles) -> None:
    """Shake hands in memory with a client that trusts the certificate, so that only its fit is tested."""

    def refuse_passphrase() -> NoReturn:
        raise CannotStart(
            f"The key in {files.key} has a passphrase. Make a copy without one: "
            f"openssl pkey -in {files.key} -out plain.key"
        )

    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    client.hostname_checks_common_name = False  # Browsers don't.
    try:
        server.load_cert_chain(files.certificate, files.key, password=refuse_passphrase)
        client.load_verify_locations(files.certificate)
        _shake_hands(server, client, name)
    except ssl.SSLCertVerificationError as error:
        raise CannotStart(
            f"The certificate in {files.certificate} doesn't fit: {error.verify_message.rstrip('.')}. Pass "
            f"one that is valid now and lists {name}, or leave out --cert and --key to have one got for you."
        ) from None
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise CannotStart(
                f"The key in {files.key} is not that of the first certificate in {files.certificate}. Pass "
                "the key that the certificate was requested with, and put the server's certificate first."
            ) from None
        raise CannotStart(
            f"{files.certificate} and {files.key} are not a certificate and a key that can be used "
            f"({error.reason or 'not PEM'}). --cert takes a PEM file with BEGIN CERTIFICATE, and --key one "
            "with a PRIVATE KEY."
        ) from None


def _shake_hands(server: ssl.SSLContext, client: ssl.SSLContext, name: str) -> None:
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    asking = client.wrap_bio(to_client, to_server, server_hostname=name)
    answering = server.wrap_bio(to_server, to_client, server_side=True)
    for side in (asking, answering, asking):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
