"""`arena up --https`. The name is `localhost` and the authority a test's own, so nothing goes outside."""

import json
import os
import socket
import ssl
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest
import requests
import trustme
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization

from arena.cli.commands import main
from arena.core.errors import CannotStart
from arena.local import local_arena
from arena.local.caddy import caddy_program
from arena.local.https import CertificateFiles, HttpsSite, has_certificate, host_name
from tests.arena_process import ADMIN_KEY, User, still_running
from tests.crowd import SHORT_GAMES
from tests.programs import require
from tests.system.manual import free_port
from tests.system.test_proxy import ask
from tests.waiting import wait_until

AUTHORITY = trustme.CA()
NO_PROXY = dict.fromkeys(("NO_PROXY", "no_proxy"), "*")


def certificate_files(folder, name="localhost", **options):
    """Also writes the authority's own, as `root.pem`."""
    issued, files = AUTHORITY.issue_cert(name, **options), CertificateFiles(folder / "cert", folder / "key")
    issued.cert_chain_pems[0].write_to_path(files.certificate)
    issued.private_key_pem.write_to_path(files.key)
    AUTHORITY.cert_pem.write_to_path(folder / "root.pem")
    return files


def up(commands, *arguments, **settings):
    return commands.up("--https", "localhost", "--host", "127.0.0.1", *arguments, **NO_PROXY | settings)


def trusting(user, root):
    user.http.verify = str(root)
    return user


@pytest.mark.skipif(sys.platform != "linux", reason="It needs several loopback addresses.")
def test_with_its_own_certificate_everything_works_through_https(commands):
    files, root = certificate_files(commands.folder), commands.folder / "root.pem"
    own = "--cert", files.certificate, "--key", files.key
    arena = up(commands, *own, "--house-bots", ARENA_SIGNUPS_PER_HOUR="1", ARENA_LADDER="0")
    admin = trusting(arena.admin(), root)
    port = urlsplit(admin.url).port
    assert admin.url == f"https://localhost:{port}"

    def client(address):
        tls = ssl.create_default_context(cafile=root)
        return closing(HTTPSConnection("localhost", port, source_address=(address, 0), context=tls))

    with client("127.0.0.2") as one, client("127.0.0.3") as other:
        key = ask(one, "/api/v1/accounts", {"name": "ann"})[1]["key"]
        assert ask(one, "/api/v1/accounts", {"name": "again"}, X_Forwarded_For="127.0.0.4")[0] == 429
        assert ask(other, "/api/v1/accounts", {"name": "second"})[0] == 201
        for path in ("/metrics", "/%6detrics", "//metrics", "/metrics?x"):
            assert ask(one, path)[0] == 401
        assert ask(one, "/metrics", Authorization=f"Bearer {key}")[0] == 403
        assert b"arena_games_total" in ask(one, "/metrics", Authorization=f"Bearer {ADMIN_KEY}")[1]
    assert admin.get("/accounts", limit=1)["next"].startswith(f"{admin.url}/api/v1/accounts?")

    [caddy] = arena.parts("caddy.json")
    listening = {found.laddr for found in caddy.net_connections("inet") if not found.raddr}
    assert listening == {("127.0.0.1", port)}  # So it has no admin endpoint.
    caddy.kill()
    assert trusting(User(admin.url), root).get("/bots")["items"]

    home = str(commands.folder / "ann")
    settings = NO_PROXY | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), home)
    settings |= {"ARENA_URL": admin.url, "REQUESTS_CA_BUNDLE": str(root), "ARENA_KEY": key}
    commands.run("panda", "connect", "rocky", "cautious", "--max-games", 1, **settings).wait_for(
        "is connected"
    )
    id = admin.start(bots=["rocky", "random"], rounds=1, rules=SHORT_GAMES)
    admin.finish(id)
    assert admin.standings(id)["rocky"]["faults"] == 0

    family = arena.process.children(recursive=True)
    arena.process.terminate()
    assert arena.process.wait(60) == 0
    assert not still_running(family)
    assert key not in arena.output and "Traceback" not in arena.output


def test_a_certificate_is_got_from_an_institutions_authority_and_is_kept(commands):
    pebble, folder = require("pebble"), commands.folder
    files, (port, acme_port, roots_port) = certificate_files(folder), [free_port() for _ in range(3)]
    config = {
        "listenAddress": f"127.0.0.1:{acme_port}",
        "managementListenAddress": f"127.0.0.1:{roots_port}",
        "certificate": str(files.certificate),
        "privateKey": str(files.key),
        "httpPort": port,
        "tlsPort": port,
    }
    (folder / "pebble.json").write_text(json.dumps({"pebble": config}))
    steady = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"}
    authority = commands.run(pebble, "-config", "pebble.json", **steady)
    asker = trusting(User(""), folder / "root.pem").http

    def its_root():
        with suppress(requests.ConnectionError):
            return asker.get(f"https://localhost:{roots_port}/roots/0", timeout=60).text

    (folder / "pebble-root.pem").write_text(wait_until(its_root))
    settings = {
        "ARENA_ACME_URL": f"https://localhost:{acme_port}/dir",
        "SSL_CERT_FILE": str(folder / "root.pem"),
    }
    for _ in range(2):  # The second time, the authority has gone.
        arena = up(commands, "--port", port, workers=0, **settings)
        assert trusting(arena.admin(), folder / "pebble-root.pem").get("/me")["name"] == "admin"
        assert "install" not in arena.output
        arena.stop()
        authority.stop()
    assert (folder / "data/https").stat().st_mode & 0o777 == 0o700


@pytest.mark.process
def test_a_caddy_on_path_is_taken_only_if_it_is_new_enough(tmp_path, monkeypatch):
    for version in ("2.6.2", "v2.10.0 h1:x"):
        (tmp_path / version[:4]).mkdir()
        (tmp_path / version[:4] / "caddy").write_text(f"#!/bin/sh\necho {version}")
        (tmp_path / version[:4] / "caddy").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/2.6.{os.pathsep}{tmp_path}/v2.1")
    assert caddy_program() == tmp_path / "v2.1/caddy"


@pytest.fixture
def no_name_resolves(monkeypatch):
    def fail(*_):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", fail)


def test_a_name_that_cant_get_a_certificate_is_refused_with_the_cure(no_name_resolves, tmp_path, caplog):
    with pytest.raises(CannotStart, match=r"doesn't resolve.*DNS record"):
        HttpsSite("arena.example.edu").check(None)
    for name in ("localhost", "10.0.0.1", "arena.internal"):
        with pytest.raises(CannotStart, match=r"No public authority.*ARENA_ACME_URL.*--cert"):
            HttpsSite(name).check(None)
    with pytest.raises(CannotStart, match=r"ARENA_PUBLIC_URL is .*Unset it"):
        HttpsSite("arena.example.edu").check("http://arena.example.edu")

    HttpsSite("arena.test", certificate_files(tmp_path, "arena.test")).check("https://arena.test")
    assert "doesn't resolve" in caplog.text


def test_a_certificate_that_doesnt_fit_is_refused_with_the_cure(no_name_resolves, tmp_path):
    def refusal(files):
        with pytest.raises(CannotStart) as refused:
            HttpsSite("localhost", files).check(None)
        return str(refused.value)

    assert "not valid for 'localhost'" in refusal(certificate_files(tmp_path, "other.test"))
    yesterday = datetime.now(UTC) - timedelta(days=1)
    assert "has expired" in refusal(certificate_files(tmp_path, not_after=yesterday))
    files = certificate_files(tmp_path)
    assert "--cert takes a PEM file" in refusal(CertificateFiles(files.key, files.certificate))
    key = serialization.load_pem_private_key(files.key.read_bytes(), None)
    locked = serialization.BestAvailableEncryption(b"secret")
    files.key.write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    )
    assert "has a passphrase" in refusal(files)
    for kind in trustme.KeyType:
        AUTHORITY.issue_cert("localhost", key_type=kind).private_key_pem.write_to_path(files.key)
        assert "is not that of the first certificate" in refusal(files)


def test_a_port_that_the_user_may_not_bind_is_refused_with_the_cure(monkeypatch):
    def forbid(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(local_arena, "listen", forbid)
    with pytest.raises(CannotStart, match=r"--port from 1024.*ip_unprivileged_port_start=443"):
        local_arena.open_port("127.0.0.1", 443)


def test_a_listener_with_no_certificate_is_not_taken_for_ready():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert not has_certificate("localhost", local_arena.address_of(silent))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" https://Arena.Example.edu/", "arena.example.edu"),
        ("zoë.test.", "xn--zo-ija.test"),
        ("[::1]", "::1"),
    ],
)
def test_a_name_is_read_as_people_type_it(typed, name):
    assert host_name(typed) == name


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--https", "arena.test:8443"], "A port goes in --port"),
        (["--https", "*.test"], "only a name"),
        (["--https", "localhost", "--cert", __file__], "needs all of"),
        (["--cert", __file__, "--key", __file__], "needs all of"),
    ],
)
def test_flags_that_dont_fit_are_refused(arguments, said, tmp_path):
    result = CliRunner().invoke(main, ["up", "--port", "0", "--data", str(tmp_path), *arguments])
    assert result.exit_code == 2 and said in result.output
