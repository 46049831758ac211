"""The nginx block of docs/operations.md, in front of a real arena."""

import json
import socket
import ssl
import sys
from contextlib import closing, suppress
from http.client import HTTPSConnection

import pytest
import trustme

from arena.core.settings import Settings
from tests.arena_process import ADMIN_KEY, User
from tests.crowd import SHORT_GAMES
from tests.programs import require
from tests.system.manual import blocks, free_port, swapped
from tests.system.wire import ConnectProxy
from tests.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs several loopback addresses.")

PUBLIC_URL = "https://arena.example.com"
AROUND_THE_BLOCK = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    %s
}
"""


class Proxy:
    def __init__(self, commands, arena_url):
        folder, authority = commands.folder, trustme.CA()
        certificate = authority.issue_cert("127.0.0.1", "arena.example.com")
        authority.cert_pem.write_to_path(folder / "authority.pem")
        certificate.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
        certificate.private_key_pem.write_to_path(folder / "privkey.pem")
        self.port, self._tls = free_port(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(self._tls)
        swaps = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8000": arena_url.removeprefix("http://"),
            "/etc/letsencrypt/live/arena.example.com": folder,
            "200r/s": "1r/m",  # So that the burst runs out, however slow the machine.
        }
        [block] = blocks("operations.md", "nginx")
        (folder / "nginx.conf").write_text(AROUND_THE_BLOCK % swapped(block, swaps))
        commands.run(require("nginx"), "-p", folder, "-c", "nginx.conf")
        wait_until(self._listens)

    def client(self, address):
        connection = HTTPSConnection("127.0.0.1", self.port, source_address=(address, 0), context=self._tls)
        return closing(connection)

    def _listens(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def ask(client, path, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    client.request(
        "POST" if body else "GET", path, body and json.dumps(body), {"Host": "arena.example.com"} | headers
    )
    response = client.getresponse()
    content = response.read()
    return response.status, json.loads(content) if "json" in response.headers["Content-Type"] else content


def test_behind_nginx_each_client_has_its_own_limits_and_links_are_public(commands):
    require("nginx")
    port = free_port()
    arena = commands.up("--port", port, workers=0, ARENA_PUBLIC_URL=PUBLIC_URL, ARENA_SIGNUPS_PER_HOUR="1")
    proxy = Proxy(commands, f"http://127.0.0.1:{port}")
    arena.wait_for(f"is up at {PUBLIC_URL}")

    with proxy.client("127.0.0.2") as one, proxy.client("127.0.0.3") as other:
        assert ask(one, "/api/v1/accounts", {"name": "first"})[0] == 201
        assert ask(one, "/api/v1/accounts", {"name": "again"}, X_Forwarded_For="127.0.0.4")[0] == 429
        assert ask(other, "/api/v1/accounts", {"name": "second"})[0] == 201

        _, page = ask(other, "/api/v1/accounts?limit=1", Authorization=f"Bearer {ADMIN_KEY}")
        assert page["next"].startswith(f"{PUBLIC_URL}/api/v1/accounts?")
        assert ask(other, "/metrics")[0] == 404

        # nginx lets the largest upload through, and it is the arena that asks for a key.
        largest = "x" * (Settings().upload_mb * 10**6 - len('""'))
        with proxy.client("127.0.0.4") as uploader:
            assert ask(uploader, "/api/v1/bots/big/uploads", largest)[0] == 401

        statuses = [ask(one, "/healthz")[0] for _ in range(510)]
        assert (statuses[400], statuses[-1]) == (200, 429)
        assert ask(other, "/healthz")[0] == 200


def test_a_bot_connects_through_a_campus_proxy_and_nginx(commands):
    require("nginx")
    port = free_port()
    arena = commands.up("--port", port, "--house-bots", ARENA_PUBLIC_URL=PUBLIC_URL, ARENA_LADDER="0")
    nginx = Proxy(commands, f"http://127.0.0.1:{port}")
    arena.wait_for(f"is up at {PUBLIC_URL}")
    admin = User(f"http://127.0.0.1:{port}", ADMIN_KEY)
    with closing(ConnectProxy(nginx.port)) as campus:
        settings = {
            "ARENA_URL": PUBLIC_URL,
            "ARENA_KEY": admin.sign_up("ann").key,
            "REQUESTS_CA_BUNDLE": str(commands.folder / "authority.pem"),
            "XDG_CACHE_HOME": str(commands.folder / "cache"),
        }
        settings |= {"HTTPS_PROXY": campus.url, "https_proxy": campus.url, "NO_PROXY": "", "no_proxy": ""}
        bot = commands.run("panda", "connect", "rocky", "cautious", "--max-games", 1, **settings)
        bot.wait_for("is connected")
        id = admin.start(bots=["rocky", "random"], rounds=1, rules=SHORT_GAMES)
        bot.wait_for(f"{id}-2  (won|drew|lost)")
        admin.finish(id)
        bot.stop()
    assert admin.standings(id)["rocky"]["faults"] == 0
    assert {tuple(target) for target in campus.targets} == {(b"CONNECT", b"arena.example.com:443")}
