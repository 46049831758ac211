import asyncio
import base64
import gzip
import json
import os
import random
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import ExitStack

import pytest
import trustme
from standardwebhooks import Webhook

from engine import Action
from sdk.referee.game import judge, play_game
from sdk.referee.player import RefereeError
from sdk.referee.seat import GameSetup
from sdk.transports.http.client import HttpClient
from sdk.transports.http.dialer import MAX_ADDRESSES, HostResolver, tls_context
from tests import bad_bots
from tests.bad_bots import FAULTY, HARMLESS, RawBot, answers, never_answers, response

PATIENT_MS = 20_000
STOP = b'{"action": "stop"}'

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def request(action="stop", game="1"):
    return json.dumps({"game": {"id": game}, "legal_actions": [{"id": action}]}).encode()


@pytest.fixture(params=["asyncio", "uvloop"])
def run(request):
    """Runs `scenario(client)`, and fails if anything reaches the loop's exception handler."""
    loops = pytest.importorskip(request.param)

    def run(scenario, **options):
        unhandled = []

        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda _, context: unhandled.append(context))
            async with HttpClient(**options) as client:
                return await scenario(client)

        result = loops.run(main())
        assert not unhandled
        return result

    return run


@pytest.fixture
def serve():
    with ExitStack() as bots:
        yield lambda behaviour, **options: bots.enter_context(RawBot(behaviour, **options))


@pytest.fixture
def names(monkeypatch):
    """In place of DNS: `slow*` hangs until the test ends, `bot.test` is loopback, and no other exists."""
    released = threading.Event()

    def getaddrinfo(host, port, *_):
        if host.startswith("slow"):
            released.wait()
        if host != "bot.test":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield
    released.set()


async def ask(client, url, limit_ms=PATIENT_MS, action="stop", secret=None):
    answer = await client.player(url, secret).call(request(action), limit_ms)
    judge(answer, [Action.from_id(action)], limit_ms)
    return answer


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def in_turn(*behaviours):
    """Each of these for one call, and then good behaviour."""
    queue = iter(behaviours)
    return lambda call: next(queue, answers)(call)


def name_of(behaviour):
    return behaviour.__name__


@pytest.mark.parametrize("behaviour", FAULTY, ids=name_of)
def test_a_bad_bot_gets_its_fault_in_bounded_memory_and_the_next_call_is_clean(run, serve, behaviour):
    bot = serve(behaviour)
    limit_ms = 100 if FAULTY[behaviour] == "timeout" else PATIENT_MS
    bad_bots.gzip_bomb()

    async def scenario(client):
        tracemalloc.start()
        try:
            bad = await ask(client, f"{bot.url}/?token=hush", limit_ms)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        bot.behaviour = answers
        return bad, peak, await ask(client, bot.url, action="roll")

    bad, peak, good = run(scenario)
    assert bad.fault == FAULTY[behaviour]
    assert bad.detail and "hush" not in bad.detail and str(bot.port) not in bad.detail
    assert peak < 4_000_000
    assert (good.fault, good.body) == (None, b'{"action": "roll"}')


@pytest.mark.parametrize("behaviour", HARMLESS, ids=name_of)
def test_an_odd_but_valid_bot_gets_no_fault(run, serve, behaviour):
    bot = serve(behaviour)

    async def scenario(client):
        return [await ask(client, bot.url, action=action) for action in ["roll", "stop"] * 10]

    assert [answer.fault for answer in run(scenario)] == [None] * 20


def test_no_mangled_reply_makes_a_call_raise_or_hang(run, serve):
    rng = random.Random(1)
    valid = [
        response(STOP, headers=b"Set-Cookie: a=b\r\nConnection: keep-alive\r\n"),
        response(gzip.compress(STOP, mtime=0), headers=bad_bots.GZIPPED),
        response(b"oops", 500),
        bad_bots.CHUNKED + bad_bots.chunk(STOP[:4]) + bad_bots.chunk(STOP[4:]) + bad_bots.chunk(b""),
        bad_bots.CHUNKED.replace(b"200", b"500") + bad_bots.chunk(b"oops") + bad_bots.chunk(b""),
    ]

    def mangles(call):
        rng = random.Random(call.request["game"]["id"])
        data = bytearray(rng.choice(valid))
        at, cut = rng.randrange(len(data)), rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = rng.choice([b"", b"\r\n", b"\xff", b"\0", b"9" * 30, b"-", b"1"])
        call.send(data[:cut])
        call.wait(rng.choice([0, 0.001]))
        call.send(data[cut:])
        rng.choice([call.hang_up, call.reset])()

    bot = serve(mangles)

    async def scenario(client):
        player = client.player(bot.url)
        return {(await player.call(request(game=rng.random()), PATIENT_MS)).fault for _ in range(200)}

    assert run(scenario) == {None, "bad_reply", "bad_status", "unreachable"}


def test_a_bad_bot_costs_only_its_own_seat(run, serve):
    bad, good = serve(bad_bots.resets_in_mid_reply), serve(answers)
    outcome = run(
        lambda client: play_game(
            GameSetup("1", "1", timeout_ms=500, reserve_ms=0),
            [client.player(bad.url), client.player(good.url)],
        )
    )
    assert [(report.seat, report.fault) for report in outcome.faults] == [(0, "unreachable")] * 3
    assert (outcome.result.ranks, outcome.result.forfeits) == ((2, 1), (0,))
    assert len(good.calls) > 10 and len(good.connections) == 1


@pytest.mark.parametrize(
    ("guard", "was_reached", "is_final"),
    [
        (None, False, True),
        (None, True, False),
        (lambda _: None, False, False),
        (lambda _: "No.", False, True),
    ],
    ids=["just typed", "reached before", "registered", "refused by the guard"],
)
def test_only_a_bot_that_may_come_back_is_worth_trying_again(run, guard, was_reached, is_final):
    async def scenario(client):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            if was_reached:
                await ask(client, url, limit_ms=100)
        return await ask(client, url)

    answer = run(scenario, guard=guard)
    assert (answer.fault, answer.is_final) == ("unreachable", is_final)


def test_certifi_is_trusted_only_where_python_has_no_roots(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "missing"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    assert tls_context().cert_store_stats()["x509_ca"] > 50
    trustme.CA().cert_pem.write_to_path(tmp_path / "roots.pem")
    assert tls_context().cert_store_stats()["x509_ca"] == 1


def test_a_bad_bot_passes_its_check(run, serve):
    bot = serve(never_answers)
    assert run(lambda client: client.player(bot.url).call(request(game="check"), PATIENT_MS)).body == STOP


@pytest.mark.parametrize(("behaviour", "limit_ms"), [(never_answers, 5001), (bad_bots.drips, 150)])
def test_a_timeout_comes_and_is_charged_at_its_limit_by_the_bot_clock(run, serve, behaviour, limit_ms):
    bot = serve(behaviour)

    async def scenario(client):
        async def tick_at(ms):
            client.clock.now, ticked = lambda: ms / 1000, asyncio.Event()
            client.clock.set_alarm(0, ticked.set)
            await ticked.wait()

        client.clock.now = lambda: 0
        call = asyncio.create_task(ask(client, bot.url, limit_ms))
        await until(lambda: bot.calls)
        for _ in range(3):
            await tick_at(limit_ms - 1)
        assert not call.done()
        await tick_at(limit_ms + 1)
        await until(call.done)
        return call.result()

    answer = run(scenario)
    assert (answer.fault, answer.ms) == ("timeout", pytest.approx(limit_ms + 1))


def test_an_error_page_is_kept_though_it_comes_after_the_headers(run, serve, monkeypatch):
    monkeypatch.setattr("sdk.transports.http.connection._ERROR_PAGE_WAIT_S", 20)

    def writes_twice(call):
        call.send(response(b"KeyError", 500)[:-8])
        call.wait(0.02)
        call.send(b"KeyError")

    bot = serve(writes_twice)
    answer = run(lambda client: ask(client, bot.url))
    assert (answer.fault, answer.body) == ("bad_status", b"KeyError")


def test_a_late_reply_is_never_the_next_answer(run, serve):
    asked_again = threading.Event()

    def is_late(call):
        asked_again.wait(20)
        answers(call)

    def lets_the_late_one_go_first(call):
        asked_again.set()
        call.wait(0.05)
        answers(call)

    bot = serve(lambda call: (is_late if b"stop" in call.body else lets_the_late_one_go_first)(call))

    async def scenario(client):
        return await ask(client, bot.url, limit_ms=100), await ask(client, bot.url, action="roll")

    late, following = run(scenario)
    assert (late.fault, following.fault, following.body) == ("timeout", None, b'{"action": "roll"}')


@pytest.mark.parametrize("count", [1, 100_000])
def test_replies_on_an_idle_connection_close_it_and_answer_nothing(run, serve, count):
    idle, dropped = threading.Event(), threading.Event()

    def goes_on_replying(call):
        answers(call)
        idle.wait(20)
        try:
            call.send(response(b'{"action": "unasked"}') * count)
            call.socket.recv(1, socket.MSG_PEEK)
        finally:
            dropped.set()

    bot = serve(in_turn(goes_on_replying))

    async def scenario(client):
        await ask(client, bot.url)
        idle.set()
        await until(dropped.is_set)
        return await ask(client, bot.url)

    assert run(scenario).body == STOP


def says_408_and_closes(call):
    call.reply(b"", 408)
    call.hang_up()


@pytest.mark.parametrize(
    "closing", [bad_bots.hangs_up, bad_bots.Call.reset, says_408_and_closes], ids=name_of
)
def test_a_kept_alive_connection_that_closes_as_it_is_used_is_retried_on_a_new_one(run, serve, closing):
    bot = serve(in_turn(answers, closing))

    async def scenario(client):
        return [(await ask(client, bot.url)).fault for _ in range(2)]

    assert run(scenario) == [None, None]
    assert [call.connection for call in bot.calls] == [0, 0, 1]


def test_a_pool_of_closed_connections_gives_no_fault(run, serve):
    bot = serve(answers)

    async def scenario(client):
        await asyncio.gather(*(ask(client, bot.url) for _ in range(8)))
        bot.close_connections()
        return await ask(client, bot.url)

    assert run(scenario).fault is None


@pytest.mark.parametrize(
    ("behaviours", "faults", "calls"),
    [
        ([bad_bots.hangs_up], ["unreachable"], 1),
        ([says_408_and_closes], ["bad_status"], 1),
        ([answers, bad_bots.hangs_up, bad_bots.hangs_up], [None, "unreachable"], 3),
        ([answers, bad_bots.closes_in_mid_headers], [None, "unreachable"], 2),
    ],
)
def test_only_a_stale_connection_is_retried_and_only_once(run, serve, behaviours, faults, calls):
    bot = serve(in_turn(*behaviours))

    async def scenario(client):
        return [(await ask(client, bot.url)).fault for _ in faults]

    assert (run(scenario), len(bot.calls)) == (faults, calls)


def test_a_connection_left_idle_is_closed(run, serve, monkeypatch):
    monkeypatch.setattr("sdk.transports.http.client.KEEP_IDLE_S", 0.03)
    bot = serve(answers)

    async def scenario(client):
        await ask(client, bot.url)
        await until(lambda: bot.connections[0].fileno() == -1)
        return await ask(client, bot.url)

    assert run(scenario).fault is None


def test_a_closed_port_is_unreachable(run):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        answer = run(lambda client: ask(client, f"http://127.0.0.1:{bound.getsockname()[1]}"))
    assert answer.fault == "unreachable" and "Is the bot running" in answer.detail


def tls_for(authority, name):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context


def test_a_bad_certificate_is_unreachable(run, serve):
    bot = serve(answers, tls=tls_for(trustme.CA(), "127.0.0.1"))
    answer = run(lambda client: ask(client, bot.url))
    assert answer.fault == "unreachable" and "certificate was refused" in answer.detail
    assert not bot.calls


def test_https_to_a_plain_bot_is_unreachable(run, serve):
    bot = serve(answers)
    assert run(lambda client: ask(client, bot.url.replace("http", "https"))).fault == "unreachable"


def test_a_name_that_does_not_resolve_is_unreachable(run, names):
    answer = run(lambda client: ask(client, "http://missing.test"))
    assert (answer.fault, answer.detail) == ("unreachable", "The host's name could not be resolved.")


def test_a_slow_name_is_a_timeout(run, names):
    assert run(lambda client: ask(client, "http://slow.test", limit_ms=50)).fault == "timeout"


def test_slow_names_do_not_delay_other_bots(run, serve, names):
    bot = serve(answers)

    async def scenario(client):
        slow = [asyncio.create_task(ask(client, f"http://slow{n}.test", 60_000)) for n in range(64)]
        await asyncio.sleep(0)
        answer = await ask(client, f"http://bot.test:{bot.port}")
        assert all(call.cancel() for call in slow)
        await asyncio.wait(slow)
        return answer

    assert run(scenario).fault is None


def test_calls_to_one_host_share_its_lookup(run, serve, names, monkeypatch):
    bot, hosts, look_up = serve(answers), [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: hosts.append(host) or look_up(host, *rest))
    calls = run(
        lambda client: asyncio.gather(*(ask(client, f"http://bot.test:{bot.port}") for _ in range(8)))
    )
    assert ({answer.fault for answer in calls}, hosts) == ({None}, ["bot.test"])


def test_a_name_with_many_addresses_gets_only_a_few_sockets(monkeypatch):
    found = [(socket.AF_INET6, socket.SOCK_STREAM, 6, "", ("::1", 80, 0, 0))] * 500
    found.append((socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 80)))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)
    addresses = asyncio.run(HostResolver().resolve("bot.test", 80))
    assert [address[0] for *_, address in addresses] == ["::1"] * MAX_ADDRESSES + ["127.0.0.1"]


def test_having_no_thread_for_a_lookup_is_our_own_failure(run, names, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    async def scenario(client):
        with monkeypatch.context() as patch, pytest.raises(RefereeError, match="threads"):
            patch.setattr(threading.Thread, "start", refuse)
            await ask(client, "http://bot.test")

    run(scenario)


@pytest.mark.parametrize(
    "target", ["/play?token=abc", "/a%2Fb/%7e?sig=x%2By%3D&b=1&a=%2f", "//a/../b/./", "/?q=a+b|c[]", "/100%"]
)
def test_a_bot_is_called_at_exactly_its_url(run, serve, target):
    bot = serve(answers)
    run(lambda client: ask(client, bot.url + target))
    [call] = bot.calls
    assert (call.target, call.body) == (target, request())
    assert call.headers["host"] == f"127.0.0.1:{bot.port}"
    assert call.headers["content-type"] == "application/json"


def test_a_password_in_the_url_is_sent_as_basic_authentication(run, serve):
    bot = serve(answers)
    run(lambda client: ask(client, bot.url.replace("//", "//rocky:p%40ss@")))
    assert bot.calls[0].headers["authorization"] == "Basic " + base64.b64encode(b"rocky:p@ss").decode()


def test_cookies_are_not_kept(run, serve, names):
    bot = serve(lambda call: call.reply(STOP, headers=b"Set-Cookie: seen=1\r\n"))

    async def scenario(client):
        for _ in range(2):
            await ask(client, f"http://bot.test:{bot.port}")

    run(scenario)
    assert ["cookie" in call.headers for call in bot.calls] == [False, False]


def test_proxies_in_the_environment_are_ignored(run, serve, monkeypatch):
    bot, proxy = serve(answers), serve(answers)
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    run(lambda client: ask(client, bot.url))
    assert (len(bot.calls), len(proxy.connections)) == (1, 0)


def test_no_call_waits_for_a_free_connection(run, serve):
    everyone = threading.Barrier(150, timeout=20)

    def waits_for_everyone(call):
        everyone.wait()
        answers(call)

    bot = serve(waits_for_everyone)
    calls = run(lambda client: asyncio.gather(*(ask(client, bot.url) for _ in range(150))))
    assert {answer.fault for answer in calls} == {None}


@pytest.mark.parametrize("host", ["127.0.0.1", "bot.test"])
@pytest.mark.parametrize("refusal", [None, "Set ARENA_ALLOWED_NETWORKS."])
def test_the_guard_sees_the_address_of_a_literal_and_of_a_name(run, serve, names, host, refusal):
    bot, seen = serve(answers), []
    answer = run(
        lambda client: ask(client, f"http://{host}:{bot.port}"), guard=lambda ip: seen.append(ip) or refusal
    )
    assert seen == ["127.0.0.1"]
    assert (answer.fault, answer.detail) == (("unreachable", refusal) if refusal else (None, ""))
    assert len(bot.connections) == (0 if refusal else 1)


@pytest.mark.parametrize("host", ["127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "[::ffff:127.0.0.1]"])
def test_no_spelling_of_an_address_gets_past_the_guard(run, serve, names, host):
    bot = serve(answers)
    answer = run(lambda client: ask(client, f"http://{host}:{bot.port}"), guard=lambda _: "Refused.")
    assert (answer.fault, bot.connections) == ("unreachable", [])


def test_the_guard_also_sees_the_retry(run, serve):
    bot, verdicts = serve(in_turn(answers, bad_bots.hangs_up)), iter([None, "Refused."])

    async def scenario(client):
        return [(await ask(client, bot.url)).detail for _ in range(2)]

    assert run(scenario, guard=lambda _: next(verdicts)) == ["", "Refused."]


def test_a_request_is_signed_only_if_there_is_a_secret(run, serve):
    bot, secret = serve(answers), "whsec_" + base64.b64encode(b"k" * 24).decode()
    run(lambda client: ask(client, bot.url, secret=secret))
    run(lambda client: ask(client, bot.url))
    signed, plain = bot.calls
    assert Webhook(secret).verify(signed.body, signed.headers) == signed.request
    assert not any(name.startswith("webhook") for name in plain.headers)


def test_a_blocked_loop_is_not_charged_to_the_bot(run, serve):
    bot = serve(answers)

    async def scenario(client):
        asyncio.get_running_loop().call_soon(time.sleep, 0.5)
        return await ask(client, bot.url, limit_ms=400)

    assert run(scenario).fault is None


def test_a_pause_before_the_call_does_not_excuse_the_bot(run, serve):
    bot = serve(bad_bots.crashes)

    async def scenario(client):
        client.clock._overdue_at -= 5  # As after a wait for a person's move.
        return await ask(client, bot.url)

    assert run(scenario).fault == "bad_status"


def test_a_cancelled_call_is_no_timeout_and_drops_its_connection(run, serve):
    bot = serve(never_answers)

    async def scenario(client):
        call = asyncio.create_task(ask(client, bot.url))
        await until(lambda: bot.calls)
        call.cancel()
        await asyncio.wait([call])
        assert call.cancelled()
        bot.connections[0].settimeout(20)
        assert await asyncio.to_thread(bot.connections[0].recv, 1) == b""

    run(scenario)


CHILD = """
import {loops}, resource, sys
from sdk.transports.http.client import HttpClient
from sdk.referee.player import RefereeError

async def main():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    async with HttpClient() as client:
        {prepare}
        try:
            answer = await client.player(sys.argv[1]).call({request!r}, 20_000)
            print(answer.fault, answer.detail)
        except RefereeError as error:
            print("RefereeError", error)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

{loops}.run(main())
"""


def child(loops, url, prepare="", **env):
    code = CHILD.format(loops=loops, prepare=prepare, request=request())
    command = [sys.executable, "-c", code, url]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | env)


@pytest.mark.process
@posix_only
@pytest.mark.parametrize(
    ("loops", "host"), [("asyncio", "127.0.0.1"), ("uvloop", "127.0.0.1"), ("uvloop", "localhost")]
)
def test_running_out_of_file_descriptors_is_our_own_failure(serve, loops, host):
    bot = serve(answers)
    starve = "resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))"
    with child(loops, f"http://{host}:{bot.port}", starve) as client:
        assert client.stdout.read().startswith("RefereeError This process has no file descriptors")


@pytest.mark.process
@posix_only
@pytest.mark.parametrize("loops", ["asyncio", "uvloop"])
def test_a_fault_while_we_were_paused_is_our_own_failure(serve, loops):
    def gives_up_on_a_paused_client(call):
        client.send_signal(signal.SIGSTOP)
        call.wait(1.2)
        call.socket.shutdown(socket.SHUT_RDWR)
        client.send_signal(signal.SIGCONT)

    with child(loops, serve(gives_up_on_a_paused_client).url) as client:
        assert client.stdout.read().startswith("RefereeError This process was paused")


@pytest.mark.process
@posix_only
@pytest.mark.parametrize(
    ("name", "said"), [("127.0.0.1", "None"), ("other.test", "unreachable The TLS cert")]
)
def test_a_trusted_certificate_must_be_for_the_host(serve, name, said):
    authority = trustme.CA()
    bot = serve(answers, tls=tls_for(authority, name))
    with authority.cert_pem.tempfile() as trusted, child("uvloop", bot.url, SSL_CERT_FILE=trusted) as client:
        assert client.stdout.read().startswith(said)
