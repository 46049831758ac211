"""No proxy can read a key, and a proxy's refusal is told as the proxy's."""

import asyncio
import os
import socket
import ssl
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import trustme

from sdk import ArenaClient, ArenaError
from sdk.client.connection import ApiConnection
from sdk.connect.link import ArenaLink
from tests.sdk.client.gateway import Gateway, says
from tests.system.wire import ConnectProxy

KEY = "anns-key"
REFUSED = says(403, {"detail": "The arena has heard you."}, {"Content-Type": "application/problem+json"})


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Every name is this machine, and there is no proxy until a test sets one."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up("127.0.0.1", *rest, **more))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def tls(monkeypatch, tmp_path):
    """A server's side of TLS, with an authority that REQUESTS_CA_BUNDLE names."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("arena.test", "localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    return context


def call_the_api(url):
    """Return what the user is told."""
    with ArenaClient(url, KEY, retries=0, timeout_s=10) as client, pytest.raises(ArenaError) as raised:
        client.me()
    return raised.value.detail


def open_the_websocket(url):
    def on_drop(why):
        raise ArenaError(why)

    link = ArenaLink(url, KEY, "rocky", "digest", SimpleNamespace(on_drop=on_drop))
    with pytest.raises(ArenaError) as raised:
        asyncio.run(link.run())
    return raised.value.detail


either = pytest.mark.parametrize("reach", [call_the_api, open_the_websocket])


def keys_heard_by(server):
    return {request.headers["Authorization"] for request in server.requests}


@either
def test_a_tunnel_is_asked_for_with_the_proxys_login_and_without_the_key(reach, tls, monkeypatch):
    with Gateway(REFUSED, REFUSED, tls=tls) as arena, closing(ConnectProxy(arena.server_port)) as proxy:
        monkeypatch.setenv("https_proxy", proxy.url)
        assert "has heard you" in reach("https://arena.test")
        assert proxy.heads and not any(KEY.encode() in head for head in proxy.heads)
        assert keys_heard_by(arena) == {f"Bearer {KEY}"}

        arena.script = [REFUSED, REFUSED]
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//ann:campus@"))
        reach("https://arena.test")
        assert b"Proxy-Authorization: Basic YW5uOmNhbXB1cw==" in proxy.heads[-1]


@either
@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_an_arena_without_tls_is_never_called_through_a_proxy(reach, variable, monkeypatch):
    with Gateway(REFUSED, REFUSED) as arena, Gateway(REFUSED, REFUSED) as proxy:
        monkeypatch.setenv(variable, proxy.url)
        reach(f"http://arena.test:{arena.server_port}")
    assert proxy.requests == []
    assert keys_heard_by(arena) == {f"Bearer {KEY}"}


def test_a_failure_says_why_the_proxy_was_left_out(monkeypatch):
    with socket.socket() as not_listening, Gateway(REFUSED) as proxy:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", proxy.url)
        assert "could read your key" in call_the_api(f"http://arena.test:{not_listening.getsockname()[1]}")


@either
def test_a_redirect_to_plain_http_does_not_take_the_key_along(reach, tls, monkeypatch):
    with Gateway(REFUSED, REFUSED) as plain:
        moved = says(307, headers={"Location": f"http://localhost:{plain.server_port}/api/v1/me"})
        with Gateway(moved, moved, tls=tls) as arena:
            monkeypatch.setenv("http_proxy", plain.url)
            reach(f"https://localhost:{arena.server_port}")
    assert keys_heard_by(arena) == {f"Bearer {KEY}"}
    assert keys_heard_by(plain) <= {None}


@either
def test_the_named_authority_is_trusted_on_this_machine_too(reach, tls):
    with Gateway(REFUSED, REFUSED, tls=tls) as arena:
        assert "has heard you" in reach(f"https://localhost:{arena.server_port}")


def test_a_missing_file_of_authorities_is_named(tls, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "gone.pem"))
    with Gateway(tls=tls) as arena:
        assert "gone.pem" in call_the_api(f"https://localhost:{arena.server_port}")


@either
def test_a_proxy_that_refuses_the_tunnel_is_named_without_its_password(reach, monkeypatch):
    with Gateway(says(407)) as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//ann:campus@"))
        told = reach("https://arena.test")
    assert "proxy" in told and "407" in told and "campus" not in told


def upload(url, megabytes):
    with closing(ApiConnection(url, KEY, 10, 0)) as arena, pytest.raises(ArenaError) as raised:
        arena.send_zip(dict, "/bots/rocky/uploads", bytes(int(megabytes * 1e6)), {})
    return raised.value


def test_a_proxys_limit_on_size_is_told_as_that():
    with Gateway(says(413, b"<html>413 Request Entity Too Large</html>")) as proxy:
        error = upload(proxy.url, 1.5)
    assert error.status == 413
    assert "proxy" in error.detail and "1.5 MB" in error.detail and "address" not in error.detail


def test_the_arenas_own_limit_is_told_in_its_words():
    with Gateway(says(413, {"detail": "The body is over 1 MB."})) as arena:
        assert upload(arena.url, 1.5).detail == "The body is over 1 MB."


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_hangs_up_on_a_large_file_is_suspected(scheme, tls):
    def hang_up():
        connection = listener.accept()[0]
        if scheme == "https":
            connection = tls.wrap_socket(connection, server_side=True)
        with connection, suppress(OSError):
            connection.recv(1000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, daemon=True).start()
        told = upload(f"{scheme}://localhost:{listener.getsockname()[1]}", 20).detail
    assert "proxy" in told and "20.0 MB" in told
