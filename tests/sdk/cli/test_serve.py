import json
import os
import re
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

from engine import Game
from sdk.referee.seat import GameSetup, Seat
from tests.arena_process import still_running
from tests.sdk.cli.terminal_session import PANDA, panda, running, serving, write
from tests.waiting import wait_until

REQUEST = Seat(GameSetup("game", "seed"), Game(), 0).ask()
BOT = """
import os, sdk, tactics
def decide(decision):
    return sdk.Reply("stop", note=tactics.NAME, memory=os.getpid())
"""
WALKED = """
import gc, sdk
MODEL = []
def decide(decision):
    return sdk.Reply("stop", memory=any(each is MODEL for each in gc.get_objects()))
"""


def edit(name, text):
    """In one step, or the server might see the file half written, and reload twice."""
    Path(write(".edited", text)).replace(name)


def reloads(server):
    return re.findall(r"'(.*)' has changed: reloading\.", server.output)


def ask_until(url, is_wanted):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if is_wanted(reply := requests.post(url, REQUEST, timeout=60).json()):
                return reply
    pytest.fail("The wanted reply never came.")


@pytest.mark.process
def test_reload_follows_data_and_modules_through_a_broken_edit_but_not_what_the_bot_writes():
    write("name.txt", "first")
    write("tactics.py", "NAME = open('name.txt').read()\nprint(NAME, file=open('loads.txt', 'a'))")
    with serving(write("bot.py", BOT), "--reload") as (server, url):
        ask_until(url, lambda reply: reply["note"] == "first")
        edit("name.txt", "second")
        ask_until(url, lambda reply: reply["note"] == "second")
        edit("tactics.py", "NAME = (")
        server.wait_for("SyntaxError")
        edit("tactics.py", "NAME = 'third'")
        ask_until(url, lambda reply: reply["note"] == "third")
    assert reloads(server) == ["name.txt", "tactics.py", "tactics.py"]


@pytest.mark.process
def test_processes_share_the_port_are_replaced_and_all_end():
    write("tactics.py", "NAME = ''")
    with serving(write("bot.py", BOT), "--processes", "2") as (server, url):
        seen = []
        for _ in range(2):
            seen.append(ask_until(url, lambda reply: reply["memory"] not in seen)["memory"])
            os.kill(seen[-1], signal.SIGKILL)
        ask_until(url, lambda reply: reply["memory"] not in seen)
        family = server.process.children(recursive=True)
        server.process.terminate()
        assert server.process.wait(60) == 0
        wait_until(lambda: not still_running(family))
    assert "Traceback" not in server.output


@pytest.mark.process
def test_a_bot_that_hangs_does_not_block_ctrl_c():
    write(
        "bot.py", "import time\ndef decide(decision):\n    print('hung', flush=True)\n    time.sleep(999)\n"
    )
    command = running(*PANDA, "serve", "bot.py", "--port", "0")
    with command as (process, url), socket.create_connection(url[7:].split(":")) as connection:
        connection.sendall(
            b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(REQUEST) + REQUEST
        )
        assert "hung\n" in process.stdout
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


@pytest.mark.process
def test_the_garbage_collector_spares_what_a_served_bot_has_loaded():
    with serving(write("bot.py", WALKED)) as (_, url):
        assert requests.post(url, REQUEST, timeout=60).json()["memory"] is False


@pytest.mark.process
def test_a_bot_served_on_every_address_is_announced_at_one_that_can_be_submitted(monkeypatch):
    monkeypatch.setattr("sdk.cli.serve.listen", lambda _, port: socket.create_server(("127.0.0.1", port)))
    monkeypatch.setattr("sdk.cli.serve.serve_loaded", lambda *_: None)
    told = panda("serve", "random", "--host", "0.0.0.0", "--port", 0).stdout
    assert "panda submit NAME http://127.0.0.1:" in told


@pytest.mark.process
def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in panda("serve", "random", "--port", port, status=1).stderr


def test_an_empty_secret_is_refused_rather_than_ignored():
    assert "--secret is empty" in panda("serve", "random", "--secret", "", status=2).stderr


def serving_after(code):
    return running(*PANDA[:-1], f"{code}\n{PANDA[-1]}", "serve", "random", "--port", "0")


@pytest.mark.process
def test_the_limit_of_256_open_files_that_macos_starts_with_is_raised():
    with serving_after("import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (256, 2000))") as (process, url):
        requests.get(url, timeout=60)
        assert psutil.Process(process.pid).rlimit(psutil.RLIMIT_NOFILE) == (2000, 2000)


@pytest.mark.process
def test_a_ctrl_c_that_wakes_no_loop_as_on_windows_still_ends_the_server():
    as_on_windows = """
import _thread, asyncio, signal, threading, types, sdk.serving.server
sdk.serving.server.sys = types.SimpleNamespace(platform="win32")
asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
threading.Thread(target=lambda: (signal.sigwait([signal.SIGUSR1]), _thread.interrupt_main())).start()
"""
    with serving_after(as_on_windows) as (process, url):
        requests.get(url, timeout=60)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(30) == 0


@pytest.mark.process
def test_a_program_is_served_and_built_again_when_its_files_change_but_not_when_it_writes():
    write("tiny/note.in", "first")
    write("tiny/bot.toml", 'build = "cp note.in note.sh"\nrun = "sh bot.sh"')
    reply = """echo '{"action": "stop", "note": "'$note'"}'"""
    write("tiny/bot.sh", f"note=$(cat note.sh)\nwhile read -r _; do echo x >> calls.txt; {reply}; done")
    with serving("tiny", "--reload", "--processes", "2") as (server, url):
        assert (
            requests.post(url, json.dumps(json.loads(REQUEST), indent=2), timeout=60).json()["note"]
            == "first"
        )
        os.utime(write("note.in", "second"), (0, 0))  # At a time when the bot was surely not working.
        Path("note.in").replace("tiny/note.in")
        ask_until(url, lambda reply: reply["note"] == "second")
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert reloads(server) == ["note.in"]
