"""Refits as ordinary RQ jobs, the job worker that runs them, and what RQ is told."""

import re
import subprocess
from contextlib import closing

import psutil
from rq import Queue, Worker
from rq.command import send_shutdown_command
from rq.serializers import JSONSerializer

from tests.arena_process import SCRIPTS, still_running
from tests.system.relay import Relay
from tests.timings import SHORT_HEARTBEATS, shortened
from tests.waiting import wait_until

GOES_ON_WITHIN_S = 30
STOPS_WITHIN_S = 10

SLOW_FIT = """
import os, time, arena.store.ratings

def standings(*arguments, fit=arena.store.ratings.standings):
    print("Fitting.", flush=True)
    while not os.path.exists("fitted"):
        time.sleep(0.05)
    return fit(*arguments)

arena.store.ratings.standings = standings
"""


def queue(system, name):
    return Queue(name, connection=system.redis.client, serializer=JSONSerializer)


def rq_workers(system, *pids):
    """Those that RQ lists, of these processes, by their queue."""
    listed = Worker.all(system.redis.client, serializer=JSONSerializer)
    return {worker.queue_names()[0]: worker for worker in listed if worker.pid in pids}


def family(worker):
    return [worker.process, *worker.process.children(recursive=True)]


def both_rq_workers(system, worker):
    def both():
        listed = rq_workers(system, *(process.pid for process in family(worker)))
        return listed.keys() == {"heats", "refits"} and listed

    return wait_until(both)


def start_rated(system):
    return system.start(system.bots(2), rounds=1, rules={})


def games_on_leaderboard(system):
    return [row["games"] for row in system.admin.everything("/leaderboard")]


def test_only_a_rated_tournament_waits_for_a_long_fit_and_rq_info_shows_it(system, tmp_path):
    worker, bots = system.patched_worker(SLOW_FIT), system.bots(2)
    rated = system.start(bots, rounds=1, rules={})
    worker.wait_for("Fitting.")
    system.wait_for_games(rated, 2)
    system.crowd[bots[0]].is_dead = True
    unrated = system.start(bots, grace_s=0, timeout_ms=200, reserve_ms=0)
    assert system.admin.finish(unrated, GOES_ON_WITHIN_S)["games_played"] == 20
    assert system.admin.get(f"/tournaments/{rated}")["status"] == "running"

    listed = both_rq_workers(system, worker)
    info = subprocess.check_output([SCRIPTS / "rq", "info", "--raw", "--url", system.redis.url], text=True)
    assert re.search(r"^queue refits 0, 1 executing", info, re.MULTILINE), info
    assert re.search(rf"^worker {listed['refits'].name} .* busy refits", info, re.MULTILINE), info
    assert re.search(rf"^worker {listed['heats'].name} .* heats", info, re.MULTILINE), info
    job = listed["refits"].get_current_job()
    assert (job.func_name, list(job.args), job.timeout, job.retries_left) == (
        "workers.jobs.refit",
        [2],
        3600,
        2,
    )

    (tmp_path / "fitted").touch()
    system.admin.finish(rated)
    assert games_on_leaderboard(system) == [2, 2]


def test_a_job_worker_killed_in_a_fit_is_replaced_and_nothing_outlives_a_killed_worker(system):
    worker = system.patched_worker(
        SLOW_FIT + shortened(_LOST_AFTER_S=3, JOB_HEARTBEAT_S=1, REFIT_EVERY_S=0.5)
    )
    rated = start_rated(system)
    worker.wait_for("Fitting.")
    job_worker = psutil.Process(both_rq_workers(system, worker)["refits"].pid)
    [job] = job_worker.children()
    job_worker.kill()
    system.admin.finish(rated, GOES_ON_WITHIN_S)  # The new job worker is not patched.
    assert games_on_leaderboard(system) == [2, 2]
    assert not still_running([job])
    assert "The job worker ended with status -9" in worker.output

    both_rq_workers(system, worker)
    processes = family(worker)
    worker.process.kill()
    wait_until(lambda: not still_running(processes), STOPS_WITHIN_S)
    assert not rq_workers(system, *(process.pid for process in processes))


def test_games_are_played_though_the_last_release_left_a_heat_waiting_under_its_old_name(system):
    old = queue(system, "heats").enqueue("workers.heat.run")
    rated = start_rated(system)
    assert queue(system, "heats").job_ids == [old.id]
    system.worker()
    system.admin.finish(rated, GOES_ON_WITHIN_S)
    assert games_on_leaderboard(system) == [2, 2]
    old.delete()


FIT_FAILS_ONCE = """
import os, arena.store.ratings

def standings(*arguments, fit=arena.store.ratings.standings):
    if not os.path.exists("failed"):
        open("failed", "w").close()
        raise ZeroDivisionError
    return fit(*arguments)

arena.store.ratings.standings = standings
"""


def test_a_failed_fit_is_logged_and_retried_and_rqs_shutdown_command_stops_a_worker_in_one(system):
    worker = system.patched_worker(SLOW_FIT + FIT_FAILS_ONCE)
    start_rated(system)
    worker.wait_for("(?s)ZeroDivisionError.*Fitting.")
    listed, processes = both_rq_workers(system, worker), family(worker)
    job = listed["refits"].get_current_job()
    assert job.retries_left == 1
    send_shutdown_command(system.redis.client, listed["heats"].name)
    assert worker.process.wait(STOPS_WITHIN_S) == 0
    wait_until(lambda: not still_running(processes), STOPS_WITHIN_S)
    job.delete()


def test_rq_keeps_hearing_of_a_long_heat_and_of_workers_that_it_had_forgotten(system):
    worker, bots, redis = system.worker(), system.bots(2), system.redis.client
    system.crowd.hold(bots[0])
    system.start(bots, rounds=1, timeout_ms=30_000)
    wait_until(lambda: system.crowd[bots[0]].held)
    listed, started = both_rq_workers(system, worker), queue(system, "heats").started_job_registry
    [execution] = listed["heats"].get_current_executions()
    abandoned_at = redis.zscore(started.key, execution.composite_key)
    wait_until(lambda: redis.zscore(started.key, execution.composite_key) > abandoned_at)
    started.cleanup(abandoned_at)
    assert execution.job.get_status() == "started"

    redis.delete(*(each.key for each in listed.values()))  # As when they expire in a long outage.
    Worker.all(redis)
    assert both_rq_workers(system, worker)["heats"].get_state() == "busy"
    system.crowd.let_go(bots[0])


def test_both_rq_workers_get_over_a_connection_that_goes_silent(system):
    with closing(Relay(system.redis)) as relay:
        worker = system.worker(ARENA_REDIS_URL=relay.url)
        wait_until(lambda: relay.silence_rq() >= 2)
        system.admin.finish(start_rated(system), 2 * GOES_ON_WITHIN_S)
        assert games_on_leaderboard(system) == [2, 2]
        assert "TimeoutError" in worker.output
        assert "Traceback" not in worker.output
        worker.stop()


LIKE_MACOS = """
import os, platform

platform.system = lambda: "Darwin"
os.fork = None
"""


def test_on_macos_jobs_run_with_no_fork_and_end_with_their_worker(system, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LIKE_MACOS)
    worker = system.worker(PYTHONPATH=str(tmp_path))
    system.admin.finish(start_rated(system), GOES_ON_WITHIN_S)
    assert games_on_leaderboard(system) == [2, 2]
    assert "Traceback" not in worker.output
    processes = family(worker)
    worker.process.kill()
    wait_until(lambda: not still_running(processes), STOPS_WITHIN_S)


STUCK_HEAT = """
import time, workers.play.claims

workers.play.claims.choose = lambda *_: time.sleep(600)
"""


def test_a_worker_that_is_stuck_fails_the_health_checks(system):
    worker = system.patched_worker(STUCK_HEAT + shortened(STUCK_AFTER_S=2, **SHORT_HEARTBEATS))
    system.start(system.bots(2))
    wait_until(lambda: system.admin.http.get(f"{system.admin.url}/readyz").status_code == 503)
    check = system.start_worker("python", "-m", "workers.health")
    assert check.process.wait(60) == 1
    assert "No worker on this host" in check.output
    assert worker.process.status() != psutil.STATUS_ZOMBIE
    worker.process.kill()
