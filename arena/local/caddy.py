"""Finds or fetches Caddy, and writes the configuration with which it serves HTTPS in front of the API."""

import re
from pathlib import Path
from typing import Any

from arena.core.errors import CannotStart
from arena.local.conda_forge import fetched_program, programs_on_path, version_text
from arena.local.https import HttpsSite

_OLDEST = (2, 9)
"""The first that takes a listening socket from its parent."""


def caddy_program() -> Path:
    """Return the first Caddy on PATH that is new enough, or else conda-forge's."""
    for program in programs_on_path("caddy"):
        version = re.match(rb"v?(\d+)\.(\d+)", version_text(program, "version"))
        if version and (int(version[1]), int(version[2])) >= _OLDEST:
            return program
    oldest = ".".join(map(str, _OLDEST))
    notice = f"There is no Caddy {oldest} or later on PATH. Fetching it from conda-forge..."
    try:
        return fetched_program("caddy", f"caddy >={oldest}", "caddy", notice)
    except OSError as error:
        raise CannotStart(
            f"Caddy could not be fetched: {error}\n"
            f"Put Caddy {oldest} or later on PATH (https://caddyserver.com/download), and run this again."
        ) from None


def caddy_config(site: HttpsSite, fd: int, address: tuple[str, int], api: str) -> dict[str, Any]:
    """Configure Caddy to serve the socket `fd`, which listens at `address`, from the API at `host:port`."""
    server = {
        "listen": [f"fd/{fd}"],
        "protocols": ["h1", "h2"],
        "automatic_https": {"disable": True},  # It would open port 80 too, and choose its own authorities.
        "tls_connection_policies": [{"default_sni": site.name}],  # A client sends no name for an IP address.
        "read_header_timeout": "10s",
        "idle_timeout": "60s",
        "routes": [
            {"match": [{"path": ["/metrics"]}], "handle": [_admin_only(api)]},
            {"handle": [_proxy(api)]},
        ],
    }
    return {
        "admin": {"disabled": True, "config": {"persist": False}},
        "logging": {
            "logs": {
                # Those two would log each request that the API's restart breaks, with its headers.
                "default": {
                    "level": "ERROR",
                    "encoder": {"format": "console", "level_format": "upper"},
                    "exclude": ["http.log", "http.handlers"],
                }
            }
        },
        "apps": {
            "http": {"grace_period": "2s", "servers": {"arena": server}},
            "tls": _certificates(site, *address),
            # For a private name, Caddy makes an authority of its own. The machine must never trust it.
            "pki": {"certificate_authorities": {"local": {"install_trust": False}}},
        },
    }


def _proxy(api: str) -> dict[str, Any]:
    return {
        "handler": "reverse_proxy",
        "upstreams": [{"dial": api}],
        # The API closes an idle connection after 30 s.
        "transport": {"protocol": "http", "compression": False, "keep_alive": {"idle_timeout": "20s"}},
    }


def _admin_only(api: str) -> dict[str, Any]:
    """Let a request go on only if its key opens a route of the admin's. If not, give that refusal."""
    return _proxy(api) | {
        "rewrite": {"method": "GET", "uri": "/api/v1/accounts?limit=1"},
        "handle_response": [{"match": {"status_code": [200]}, "routes": [{"handle": [{"handler": "vars"}]}]}],
    }


def _certificates(site: HttpsSite, host: str, port: int) -> dict[str, Any]:
    if site.files:
        files = {"certificate": str(site.files.certificate), "key": str(site.files.key)}
        return {"certificates": {"load_files": [files]}}
    challenges = {"http": {"disabled": True}, "tls-alpn": {"alternate_port": port}, "bind_host": host}
    issuer = {"module": "acme", "challenges": challenges}
    if site.acme_url:
        issuer |= {"ca": site.acme_url, "test_ca": site.acme_url}
    return {"certificates": {"automate": [site.name]}, "automation": {"policies": [{"issuers": [issuer]}]}}
