"""Uploaded bots on real workers, in the real sandbox."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace
from rq import Worker

from arena.core.model import ADMIN, AtUrl
from arena.store import Store, keys
from arena.store.database import today
from arena.store.jobs import SANDBOX_QUEUES
from tests.arena_process import still_running
from tests.programs import require
from tests.timings import QUICK_LADDER, SHORT_HEARTBEATS, SHORT_LEASES, shortened
from tests.uploaded_bots import RANDOM_ACTION, store_bot
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox

FIRST_ACTION = {
    "bot.toml": b"run = 'sed -u -f bot.sed'",
    "bot.sed": rb's/.*"legal_actions":\[{"id":"\([^"]*\)".*/{"action":"\1"}/',
}
"""It starts far sooner than a bot in Python."""
BROKEN = "def decide(decision):\n    print('my last words')\n    raise ValueError('broken')\n"
REMEMBERS_ITS_PROCESS = rb"""
#include <stdio.h>
#include <string.h>
#include <time.h>
int main(void) {
    static char line[1 << 16];
    char memory[64], action[64];
    struct timespec born;
    clock_gettime(CLOCK_MONOTONIC, &born);
    sprintf(memory, "\"memory\":[%ld,%ld]", born.tv_sec, born.tv_nsec);
    while (fgets(line, sizeof line, stdin)) {
        if (strstr(line, "\"memory\":[") && !strstr(line, memory)) return 1;
        sscanf(strstr(strstr(line, "\"legal_actions\""), "\"id\":"), "\"id\":\"%63[^\"]", action);
        printf("{\"action\":\"%s\",%s}\n", action, memory);
        fflush(stdout);
    }
}
"""
"""It crashes if a game's earlier decision was another process's."""


def thinking(seconds, how="time.sleep(0.001)", clock="time.monotonic", decisions=1000):
    return f"""
import time
def decide(decision):
    end = {clock}() + {seconds}
    while decision.number <= {decisions} and {clock}() < end:
        {how}
    return decision.legal_actions[0]
"""


@pytest.fixture
def store(system):
    real_sandbox()
    return Store(system.redis.url)


@pytest.fixture
def upload(system, store):
    def upload(files=FIRST_ACTION, owner=None, name=None, **fields):
        account = owner.account if owner else ADMIN
        return store_bot(store, name or system.name(), files, account, **fields).name

    return upload


@pytest.fixture
def student(system, store):
    def sign_up():
        user = system.admin.sign_up(name := system.name())
        user.account = store.accounts.named(name)
        return user

    return sign_up


def start_worker(system, hasty=None, **settings):
    """`hasty` has the waits to shorten. It doesn't list the compilers, which takes a start of each."""
    constants = {"_VERSION_COMMANDS": ()} | (hasty or {})
    return system.patched_worker(shortened(**constants), ARENA_UPLOADS="1", **settings)


def keep_processes(system):
    """Start a game that lingers. It keeps the heat going, and so the processes of its uploaded bots."""
    bots = system.bots(2)
    system.crowd.hold(bots[0])
    system.start(bots, rounds=1, timeout_ms=30_000, reserve_ms=60_000)


def sandboxes_of(worker):
    found = []
    for child in worker.process.children():
        with suppress(psutil.Error):
            found += [child] if child.name() == "bwrap" else []
    return still_running(found)


def faults_in(system, id):
    return {bot: row["faults"] for bot, row in system.admin.standings(id).items() if row["faults"]}


def test_a_mixed_table_plays_and_the_same_files_make_the_same_moves_locally(system, upload, commands):
    start_worker(system)
    bots = [upload(RANDOM_ACTION), upload(), *system.bots(1)]
    id = system.start(bots, table_size=3, rounds=1, rules={})
    assert system.admin.finish(id)["games_played"] == 3
    assert not faults_in(system, id)

    replay = system.admin.get(f"/games/{id}-1/replay")
    (commands.folder / "game.json").write_text(json.dumps(replay))
    (commands.folder / "bot.py").write_text(RANDOM_ACTION)
    ask_all_again = """
import sys
from sdk.cli import main
for number in range(1, int(sys.argv[2]) + 1):
    question = f"--seat {sys.argv[1]} --decision {number}"
    main(f"replay game.json --bot bot.py {question} --json".split(), standalone_mode=False)
    print("\\f")
"""
    seat = [player["bot"] for player in replay["players"]].index(bots[0])
    asking = commands.run("python", "-c", ask_all_again, seat, 6)
    assert asking.process.wait(60) == 0, asking.output
    asked = list(map(json.loads, asking.output.split("\f")[:-1]))
    assert len(asked) == 6
    assert [each["action"] for each in asked] == [each["played"] for each in asked]


def test_a_killed_worker_leaves_no_sandbox_and_changes_no_result(system, upload):
    stubborn = "import subprocess\nsubprocess.Popen(['sleep', '100'])\n" + RANDOM_ACTION
    bots = [upload(stubborn), upload(stubborn), *system.bots(1, max_games=1)]
    worker = start_worker(system, SHORT_LEASES | SHORT_HEARTBEATS)
    undisturbed = system.results(system.start(bots, rounds=1, seed=1))

    system.crowd.hold(bots[-1])
    id = system.start(bots, rounds=1, seed=1, timeout_ms=30_000)
    system.wait_for_games(id, 1)
    wait_until(lambda: system.crowd[bots[-1]].held)
    worker.process.suspend()
    family = worker.process.children(recursive=True)
    assert sum(process.name() == "sleep" for process in still_running(family)) >= 2
    worker.process.kill()
    wait_until(lambda: not still_running(family))
    system.crowd.let_go(bots[-1])
    start_worker(system)
    assert system.results(id) == undisturbed


def test_a_bot_that_takes_half_its_time_is_not_timed_out_on_a_loaded_worker(system, upload, store):
    worker = start_worker(system)
    assert store.sandboxes.best(wait_s=60).runtimes
    core = min(worker.process.cpu_affinity())
    worker.process.cpu_affinity([core])  # Its sandboxes inherit this.
    bots = [upload(thinking(0.03, "pass", "time.process_time", decisions=2)), upload()]
    keep_processes(system)
    system.admin.finish(system.start(bots, rounds=1))  # The load need not last while they start.
    hog = [sys.executable, "-c", "import time\nwhile time.process_time() < 30: pass"]
    hogs = [psutil.Popen(hog, start_new_session=True) for _ in range(3)]
    try:
        for process in hogs:
            process.cpu_affinity([core])
        id = system.start(bots, rounds=1, timeout_ms=60, reserve_ms=0)
        system.wait_for_games(id, 2)
    finally:
        for process in hogs:
            process.kill()
            process.wait()
    assert not faults_in(system, id)


def test_quick_games_do_not_wait_for_each_decision_of_a_slow_bot(system, upload, student):
    start_worker(system)
    slow, quick = student(), student()
    slow_id = system.start([upload(thinking(0.8, "time.sleep(0.1)"), slow) for _ in range(2)], slow, rounds=1)
    wait_until(lambda: slow.get(f"/tournaments/{slow_id}")["status"] == "running")
    # They take hundreds of decisions, one after another, and the slow games some dozens.
    quick_id = system.start([upload(owner=quick, max_games=1) for _ in range(2)], quick, rounds=3)
    assert quick.finish(quick_id)["games_played"] == 6
    assert not slow.played(slow_id)


def test_10_bots_finish_with_room_for_4_and_none_restarts_in_a_game(system, upload, tmp_path):
    command = [require("cc"), "-x", "c", "-o", tmp_path / "bot", "-"]
    subprocess.run(command, input=REMEMBERS_ITS_PROCESS, check=True)
    files = {"bot": (tmp_path / "bot").read_bytes(), "bot.toml": b"run = './bot'"}
    bots = [upload(files) for _ in range(10)]
    worker = start_worker(system, ARENA_WORKER_PROCESSES="4")
    keep_processes(system)  # To be counted at the end.
    id, running = system.start(bots, format="sampled", rounds=1), []

    def has_finished():
        running.append(len(sandboxes_of(worker)))
        return system.admin.get(f"/tournaments/{id}")["finished_at"]

    wait_until(has_finished, every=0.1)
    assert system.admin.played(id) == 10
    assert not faults_in(system, id)
    assert max(running) <= len(sandboxes_of(worker)) == 4


def test_a_tournament_keeps_the_version_it_began_with_and_a_broken_bot_never_goes_down(system, upload, store):
    kept, moved, broken = upload(), upload(), upload(BROKEN)
    id = system.start([kept, moved, broken], rounds=2)
    upload(BROKEN, name=kept)
    moved_id = store.bots.directory().named(moved).id
    store.bots.update(moved_id, {"hosting": AtUrl(system.crowd.url(moved))}, new_version=True)
    system.crowd[moved].is_dead = True
    store.health.mark(moved_id, is_up=False)
    start_worker(system)
    assert system.admin.finish(id)["withdrawn"] == []
    assert faults_in(system, id).keys() == {broken}
    assert {player["version"] for game in system.games(id) for player in game["players"]} == {1}
    assert system.admin.get(f"/bots/{broken}")["status"] == "active"
    assert "my last words" in system.admin.get(f"/bots/{broken}/faults")["items"][0]["detail"]


def test_a_worker_with_no_sandbox_plays_the_other_games_and_the_rest_wait(system, upload, store, tmp_path):
    def takes_uploads():
        return any(set(SANDBOX_QUEUES) & set(each.queue_names()) for each in Worker.all(store.database.redis))

    wait_until(lambda: not takes_uploads())
    start_worker(system, ARENA_UPLOAD_PYTHON=str(tmp_path / "missing"))
    id = system.start([upload(), *system.bots(2)], rounds=1)
    system.wait_for_games(id, 2)
    wait_until(lambda: "Set ARENA_UPLOAD_PYTHON" in str(system.admin.get(f"/tournaments/{id}")["waiting"]))
    assert system.admin.played(id) == 2
    assert not takes_uploads()
    start_worker(system)
    assert system.admin.finish(id)["games_played"] == 6
    wait_until(takes_uploads)


def test_whoever_starts_a_tournament_pays_and_a_spent_quota_only_pauses_it(system, upload, student, store):
    author, rival = student(), student()
    bots, redis = (
        [upload(thinking(0.005, decisions=2), author, max_games=1) for _ in range(2)],
        store.database.redis,
    )
    spent = keys.account_cpu(rival.account.id, today())
    redis.set(spent, 3600_000 - 1)
    start_worker(system, {"_READ_QUOTAS_EVERY_S": 0})
    id = system.start(bots, rival, rounds=2)
    wait_until(lambda: "quota of 3,600 s" in str(rival.get(f"/tournaments/{id}")["waiting"]))
    wait_until(lambda: not store.queue.playing(id))
    assert rival.played(id) < 4
    assert redis.ttl(spent) > 0
    assert not redis.exists(keys.account_cpu(author.account.id, today()))
    assert "midnight UTC" in rival.post("/tournaments", expect=429, bots=bots)["detail"]
    author.finish(system.start(bots, author, rounds=1))

    redis.delete(spent)
    assert rival.finish(id)["games_played"] == 4
    assert not faults_in(system, id)


def test_only_the_admin_gives_an_uploaded_bot_more_time(system, upload, student):
    user, uploaded, others = student(), upload(), system.bots(2)
    for more in ({"timeout_ms": 1001}, {"reserve_ms": 5001}):
        refusal = user.post("/tournaments", expect=422, bots=[uploaded, *others], **more)
        assert refusal["errors"].keys() == more.keys()
    everyone = user.post("/tournaments", timeout_ms=2000, rounds=1)
    assert (everyone["bots"], [skip["bot"] for skip in everyone["skipped"]]) == (others, [uploaded])
    assert system.start([uploaded, *others], timeout_ms=2000, rounds=1)

    upload(name=others[0])
    start_worker(system)
    assert user.finish(everyone["id"])["withdrawn"] == [others[0]]


def test_an_uploaded_bot_wins_against_one_that_is_withdrawn_even_with_no_sandbox(system, upload):
    uploaded, [leaver] = upload(), system.bots(1)
    id = system.start([uploaded, leaver], rounds=1)
    system.admin.call("DELETE", f"/bots/{leaver}")
    system.worker()
    system.admin.finish(id)
    assert system.admin.standings(id)[uploaded]["wins"] == 2


def test_a_contest_can_hide_the_house_bots_and_uses_no_quota(system, upload, student, store):
    user = student()
    bots = [upload("from sdk.bots import cautious as decide", user), upload(owner=user)]
    practice = system.start(bots, user, rounds=1)
    contest = replace(
        store.tournaments.get(practice),
        id="contest",
        hides_house_bots=True,
        is_private=True,
        goes_first=True,
        owner_id=ADMIN.id,
    )
    store.tournaments.create(contest)
    store.database.redis.set(spent := keys.account_cpu(user.account.id, today()), 3600_000)
    start_worker(system)
    wait_until(lambda: store.tournaments.progress(contest.id).finished_at)
    copier, honest = (store.games.faults(store.bots.directory().named(bot).id, contest.id) for bot in bots)
    assert "sdk.bots is not available" in copier[0].report.detail and not honest
    assert (user.played(practice), int(store.database.redis.get(spent))) == (0, 3600_000)
    store.database.redis.delete(spent)
    user.finish(practice)
    assert not faults_in(system, practice)


def test_the_ladder_rates_uploaded_bots_but_only_while_there_is_a_sandbox(system, upload, store):
    uploaded, others = upload(), system.bots(2)
    ladder = {"ARENA_LADDER": "1", "ARENA_LADDER_GAMES": "4"}

    def scheduled():
        tournaments = system.admin.everything("/tournaments", ladder="true")
        return {bot for tournament in tournaments for bot in tournament["bots"]}

    without = system.patched_worker(shortened(**QUICK_LADDER), **ladder)
    wait_until(lambda: scheduled() >= set(others))
    assert uploaded not in scheduled()
    without.stop()
    start_worker(system, QUICK_LADDER, **ladder)
    wait_until(lambda: store.sandboxes.best().runtimes)
    system.bots(1)  # The others have had their games for today.
    wait_until(lambda: uploaded in {row["bot"] for row in system.admin.everything("/leaderboard")})


def test_a_sandbox_that_breaks_is_no_bots_fault(system, upload, store, tmp_path):
    wrapper, working = tmp_path / "bin/bwrap", f'#!/bin/sh\nexec {real_sandbox().bwrap} "$@"'
    wrapper.parent.mkdir()
    refuse = """[ "$1" != --version ] && echo 'bwrap: No permissions to create a namespace' >&2 && exit 1"""
    wrapper.write_text(working)
    wrapper.chmod(0o755)
    start_worker(system, PATH=f"{wrapper.parent}:{os.environ['PATH']}")
    assert store.sandboxes.best(wait_s=60).runtimes
    wrapper.write_text(working.replace("exec", f"{refuse}\nexec", 1))
    id = system.start([upload(), upload()], rounds=1)
    wait_until(lambda: "No permissions" in str(system.admin.get(f"/tournaments/{id}")["waiting"]))
    (mended := wrapper.with_name("mended")).write_text(working)
    mended.chmod(0o755)
    mended.replace(wrapper)  # All at once, since the worker keeps trying it.
    assert system.admin.finish(id)["games_void"] == 0
    assert not faults_in(system, id)
