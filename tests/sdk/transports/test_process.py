"""The process transport, with real processes, on each kind of loop and pipe that it runs on."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import uvloop

from engine import Game
from sdk.authoring.loading import LoadError, PythonSource
from sdk.protocol.wire import Fault
from sdk.referee.seat import GameSetup, Seat
from sdk.transports.clock import BotClock
from sdk.transports.process import child, pipes
from sdk.transports.process import launch as launches
from sdk.transports.process.bot_process import BotProcess, build_bot
from sdk.transports.process.child import TAIL_BYTES
from sdk.transports.process.launch import Launch, manifest_launch, python_launch, split_command
from tests.sdk.cli.terminal_session import is_running

PATIENT_MS = 60_000
REPLY = '{"action": "stop"}'
OBEDIENT = """
import asyncio, os, random, signal, subprocess, sys, time
from sdk import Reply
calls = 0
def decide(decision):
    global calls
    calls += 1
    exec(decision.memory or "")
    return Reply("stop", memory={"calls": calls, "random": random.random()})
"""
STUBBORN = "while True:\n try: time.sleep(9)\n except BaseException: pass"


def request(memory=None, game="game"):
    return json.dumps(json.loads(Seat(GameSetup(game, ""), Game(), 0).ask()) | {"memory": memory}).encode()


def python_bot(source=OBEDIENT):
    """This one runs the code that a request brings as its memory."""
    Path("bot.py").write_text(source)
    return python_launch(PythonSource("file", str(Path("bot.py").resolve())))


def program(script):
    return Launch(("sh", "-c", script), "lines")


def on_each_line(script):
    return program(f"while read -r line; do {script}; done")


@asynccontextmanager
async def started(launch):
    async with BotProcess(launch, BotClock()) as process:
        yield process


async def memory_after(process, code=None, **options):
    answer = await process.ask(request(code), PATIENT_MS, **options)
    assert answer.fault is None, answer.detail
    return json.loads(answer.body)["memory"]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["uvloop", "threads, as on Windows"])
def run(request, monkeypatch):
    monkeypatch.setattr(pipes, "USES_THREADS", request.param != "uvloop")
    return uvloop.run if request.param == "uvloop" else asyncio.run


@pytest.mark.process
def test_a_late_python_bot_keeps_its_state_unless_it_must_be_killed(run):
    async def scenario():
        async with started(python_bot()) as process:
            late = await process.ask(request("time.sleep(99)"), 300)
            assert (late.fault, "in decide" in late.detail) == (Fault.TIMEOUT, True)
            assert (await memory_after(process, "#" * 200_000))["calls"] == 2  # More than a pipe holds.
            pid = process.pid
            stuck, other_game = await asyncio.gather(
                process.ask(request(STUBBORN), 300), memory_after(process)
            )
            assert (stuck.fault, "could not be interrupted" in stuck.detail) == (Fault.TIMEOUT, True)
            assert other_game["calls"] == 1
            assert not is_running(pid)

    run(scenario())


@pytest.mark.process
def test_neither_loading_nor_waiting_behind_another_game_is_charged():
    async def scenario():
        async with started(python_bot("import time; time.sleep(1)" + OBEDIENT)) as process:
            process.kill("To make it load again.")
            await process.ask(request(), PATIENT_MS)
            slow = process.ask(request("time.sleep(1)"), PATIENT_MS)
            answers = await asyncio.gather(process.ask(request(), 800), slow, process.ask(request(), 800))
            assert [answer.fault for answer in answers] == [None] * 3
        async with started(program(f"sleep 1; read -r line; echo '{REPLY}'")) as process:
            assert (await process.ask(request(), 800)).fault is None

    uvloop.run(scenario())


@pytest.mark.process
def test_the_seed_for_random_is_optional():
    async def scenario():
        async with started(python_bot()) as process:
            return [(await memory_after(process, seed=seed))["random"] for seed in (0, 0, None, 2**64)]

    first, again, *others = uvloop.run(scenario())
    assert first == again not in others


@pytest.mark.process
def test_a_crash_or_a_kill_is_one_fault_that_names_its_cause_with_a_bounded_tail(run):
    async def scenario():
        async with started(python_bot()) as process:
            code = "print('x' * 500_000, 'last \\x1b[2Jwords'); os.kill(os.getpid(), signal.SIGSEGV)"
            crash = await process.ask(request(code), PATIENT_MS)
            assert (crash.fault, "SIGSEGV" in crash.detail) == (Fault.BAD_STATUS, True)
            assert crash.detail.endswith("last ?[2Jwords")
            assert len(crash.detail) < TAIL_BYTES + 200
            await memory_after(process)
            process.kill("It used over 512 MiB.")
            assert (await process.ask(request(), PATIENT_MS)).detail == "It used over 512 MiB."
            assert (await memory_after(process))["calls"] == 1

    run(scenario())


@pytest.mark.process
def test_without_a_keyboard_a_bot_cannot_suspend_its_deadline_or_answer_twice():
    forge = "runner = signal.getsignal(signal.SIGUSR2).__self__\n"

    async def scenario():
        async with started(python_bot()) as process:
            debugging = forge + "runner._report(runner._number, 3); time.sleep(99)"
            assert (await process.ask(request(debugging), PATIENT_MS)).fault is Fault.BAD_STATUS
            await process.restart()
            early = forge + "runner._report(runner._number + 1, 0, b'{}'); time.sleep(99)"
            assert (await process.ask(request(early), PATIENT_MS)).fault is Fault.BAD_REPLY

    uvloop.run(scenario())


@pytest.mark.process
@pytest.mark.parametrize("is_python", [True, False])
def test_a_late_or_abandoned_reply_answers_nothing(is_python):
    echo = (
        """case $line in *sleep*) sleep 2; echo '{"action": "late"}';; *) echo '{"action": "stop"}';; esac"""
    )

    async def scenario():
        async with started(python_bot() if is_python else on_each_line(echo)) as process:
            assert (await process.ask(request("time.sleep(2)"), 100)).fault is Fault.TIMEOUT
            assert b"stop" in (await process.ask(request(), PATIENT_MS)).body
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(process.ask(request("time.sleep(99)"), PATIENT_MS), 0.1)
            assert b"stop" in (await process.ask(request(), PATIENT_MS)).body

    uvloop.run(scenario())


@pytest.mark.process
def test_closing_runs_exit_hooks_ends_all_that_the_bot_started_and_leaks_nothing(run):
    code = """
import atexit, threading
atexit.register(lambda: open("saved", "w").close())
threading.Thread(target=time.sleep, args=(99,)).start()
sys.log = open("pids", "w")
for options in ({}, {"start_new_session": True}, {"start_new_session": True, "env": {}}):
    print(subprocess.Popen(["/bin/sleep", "99"], **options).pid, file=sys.log)
orphan = "sleep 99 >/dev/null & echo $!"
sys.log.write(subprocess.check_output(orphan, shell=True, start_new_session=True, text=True))
"""

    async def scenario():
        async with started(program("cat")):  # The loop opens some files of its own at first use.
            pass
        us = psutil.Process()
        files, children = us.num_fds(), us.children()
        async with started(python_bot()) as process:
            await memory_after(process, code)
        pids = list(map(int, Path("pids").read_text().split()))
        assert (len(pids), Path("saved").exists()) == (4, True)
        async with asyncio.timeout(30):
            while any(map(is_running, pids)) or us.num_fds() > files or set(us.children()) - set(children):
                await asyncio.sleep(0.01)

    run(scenario())


@pytest.mark.process
@pytest.mark.parametrize(
    "script",
    [
        f"printf '{REPLY}\\r\\n'",
        f"printf '\\357\\273\\277{REPLY}\\n'",
        f"""echo thinking; echo; echo '{{ a: 1 }}'; printf '%s\\n' "$line"; echo '{REPLY}'""",
    ],
    ids=["CRLF", "byte order mark", "debugging prints"],
)
def test_a_programs_harmless_slips_just_work(run, script):
    async def scenario():
        async with started(on_each_line(script)) as process:
            for memory in (None, {"action": "in the request"}):
                answer = await process.ask(request(memory), PATIENT_MS)
                assert json.loads(answer.body) == {"action": "stop"}

    run(scenario())


@pytest.mark.process
@pytest.mark.parametrize(
    ("launch", "fault", "cause"),
    [
        (on_each_line("true"), Fault.TIMEOUT, "must flush"),
        (on_each_line(f"printf '{REPLY}'"), Fault.TIMEOUT, "newline"),
        (on_each_line("echo stop"), Fault.BAD_REPLY, "is no reply"),
        (on_each_line("echo oops >&2; exit 3"), Fault.BAD_STATUS, "status 3.\nIts output ended with:\noops"),
        (on_each_line("sleep 99 & exit"), Fault.BAD_STATUS, "go on reading"),
        (on_each_line("cat /dev/zero"), Fault.BAD_REPLY, "line of over 64 KiB"),
        (on_each_line("yes"), Fault.BAD_REPLY, "over 1 MiB"),
        (replace(program("sleep 99"), load_timeout_s=0.1), Fault.UNREACHABLE, "did not read"),
    ],
    ids=range(8),
)
def test_a_programs_other_slips_are_named(launch, fault, cause):
    async def scenario():
        async with started(launch) as process:
            return await process.ask(
                request(), 500 if cause in ("must flush", "newline", "is no reply") else PATIENT_MS
            )

    answer = uvloop.run(scenario())
    assert (answer.fault, cause in answer.detail) == (fault, True), answer.detail


@pytest.mark.process
def test_a_program_may_remember_a_request_and_hear_the_end():
    reply = '{"action": "stop", "memory": {"legal_actions": []}}'
    launch = on_each_line(f"case $line in *game_over*) echo '{{}}';; *) echo '{reply}';; esac")

    async def scenario():
        async with started(launch) as process:
            return [
                (await process.ask(each, PATIENT_MS)).body for each in (b'{"type": "game_over"}', request())
            ]

    assert uvloop.run(scenario()) == [b"{}", reply.encode()]


@pytest.mark.process
def test_what_cannot_be_started_or_built_says_why(run):
    Path("plain").write_text("echo")
    Path("crlf").write_bytes(b"#!/bin/sh\r\n")
    Path("crlf").chmod(0o755)
    causes = {
        "./gone": "does not exist",
        "./plain": "chmod",
        "crlf": "write ./crlf",
        "./crlf": "Windows line ends",
    }

    async def scenario():
        for name, cause in causes.items():
            with pytest.raises(LoadError, match=cause):
                await BotProcess(Launch((name,), "lines"), BotClock()).start()
        with pytest.raises(LoadError, match="still loading"):
            await BotProcess(replace(python_bot("while True: pass"), load_timeout_s=0.1), BotClock()).start()
        with pytest.raises(LoadError, match=r"status 2\.\n.*\nbroken"):
            await build_bot(replace(program(""), build=split_command("echo broken && exit 2")))
        with pytest.raises(LoadError, match="took over"):
            await build_bot(replace(program(""), build=("sleep", "99")), timeout_s=0.1)

    run(scenario())


@pytest.mark.process
def test_a_wrapped_command_gets_only_the_environment_that_it_is_given(monkeypatch):
    monkeypatch.setenv("CANARY", "1")
    launch = python_bot()
    wrapped = replace(
        launch, argv=("/bin/sh", "-c", '"$@"; exit', "wrapper", *launch.argv), is_sandboxed=True
    )

    async def scenario():
        async with started(wrapped) as process:
            await memory_after(process, "assert 'CANARY' not in os.environ")
            assert "in decide" in (await process.ask(request("time.sleep(99)"), 300)).detail

    uvloop.run(scenario())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_is_read_however_it_was_saved(encoding):
    Path("bot.toml").write_bytes("run = \"./bot 'é b'\"\r\nbuild = 'make && true'\r\n".encode(encoding))
    launch = manifest_launch(Path())
    assert (launch.argv, launch.build) == (("./bot", "é b"), ("/bin/sh", "-c", "make && true"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "`run`"),
        ("run = 1", "str"),
        ("run = ./a", "line 1"),
        ("run='a'\nbiuld=''", "biuld"),
        ("run=''", "no command"),
    ],
)
def test_a_bad_manifest_says_what_is_wrong(text, cause):
    Path("bot.toml").write_text(text)
    with pytest.raises(LoadError, match=cause):
        manifest_launch(Path())


def test_on_windows_a_backslash_is_part_of_a_path(monkeypatch):
    monkeypatch.setattr(launches, "sys", SimpleNamespace(platform="win32"))
    assert split_command(r'C:\PROGRA~1\bot.exe "my bots\a"') == (r"C:\PROGRA~1\bot.exe", r"my bots\a")
    assert split_command("cl a.c && a") == ("cmd", "/c", "cl a.c && a")


def test_on_windows_a_program_is_never_taken_from_our_own_folder(tmp_path, monkeypatch):
    for path in (
        tmp_path / "bot.exe",
        tmp_path / "old/bot.exe",
        tmp_path / "node.exe",
        tmp_path / "bin/node.exe",
    ):
        path.parent.mkdir(exist_ok=True)
        path.touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PATHEXT", ".COM;.EXE")
    with monkeypatch.context() as on_windows:
        on_windows.setattr(sys, "platform", "win32")
        found = [
            child._find_program(name, tmp_path / "old") for name in ("./bot", "./bot.exe", "bot", "node")
        ]
    assert found == [str(tmp_path / "old/bot.exe")] * 3 + [str(tmp_path / "bin/node.exe")]


@pytest.mark.process
@pytest.mark.parametrize("uses_threads", [False, True])
def test_waiting_with_the_loop_blocked_leaves_output_and_deadlines_working(monkeypatch, uses_threads):
    monkeypatch.setattr(pipes, "USES_THREADS", uses_threads)

    async def play():
        clock = BotClock()
        async with BotProcess(python_bot(), clock, may_block_s=clock.until_tick_s) as process:
            assert [(await memory_after(process))["calls"] for _ in range(50)] == list(range(1, 51))
            await memory_after(process, "print('x' * 300_000, 'the end')")
            async with asyncio.timeout(30):
                while uses_threads and not process.printed().endswith("the end"):
                    await asyncio.sleep(0.01)  # A thread may still be reading it.
            assert process.printed().endswith("the end")
            assert (await process.ask(request("time.sleep(60)"), 50)).fault is Fault.TIMEOUT

    asyncio.run(play())
