"""A lecture hall watches a tournament of 500 entrants, or the front page, while it is played."""

import random
import time
from itertools import permutations
from multiprocessing import get_context
from statistics import median, quantiles
from typing import NamedTuple

import psutil
import requests

from arena.store import Store, keys
from benchmarks.markdown import Table
from benchmarks.speed.rig import open_system
from benchmarks.speed.viewers import Visit, watch
from tests.system.fixtures import System
from tests.waiting import wait_until

ENTRANTS = 500
WATCHED_S, UNWATCHED_S = 12, 5


class _Spell(NamedTuple):
    """What was measured over some seconds."""

    calls_a_second: float
    health_ms: float
    api_cpu_s: float
    api_bytes: int


def audience() -> Table:
    with open_system() as system:
        id = system.admin.start(bots=system.bots(ENTRANTS), rounds=2)
        _let_all_have_met(system, id)
        idle = _measure(system, 2)
        system.worker()
        wait_until(lambda: system.admin.get("/leaderboard")["items"])
        before = _measure(system, UNWATCHED_S)
        for page, path, every_s in (
            ("a tournament of 500", f"/tournaments/{id}", 1),
            ("the front page", "/", 5),
        ):
            for viewers in (300, 1000):
                firsts, watched, visits = _measure_watched(system, path, viewers, every_s)
                after = _measure(system, UNWATCHED_S)
                usual = (before.calls_a_second + after.calls_a_second) / 2
                yield from _rows(f"{viewers:,} viewers of {page}", visits, watched, idle, usual)
                failed, worst_s = sum(not visit.is_ok for visit in firsts), max(firsts).seconds
                yield ["... the longest wait as they arrive", f"{failed} failed", f"{1000 * worst_s:,.0f} ms"]
                before = after


def _rows(who: str, visits: list[Visit], watched: _Spell, idle: _Spell, usual_calls: float) -> Table:
    p95 = quantiles((visit.seconds for visit in visits), n=20)[-1]
    failed = sum(not visit.is_ok for visit in visits)
    yield [f"{who}: the page's p95", f"{len(visits):,} requests, {failed} failed", f"{1000 * p95:,.0f} ms"]
    health = f"{watched.health_ms:.1f} : {idle.health_ms:.1f} ms"
    yield [
        "... `/healthz`, median, against an idle arena",
        health,
        f"{watched.health_ms / idle.health_ms:.1f}x",
    ]
    calls = f"{watched.calls_a_second:,.0f} : {usual_calls:,.0f}"
    yield ["... decisions a second, against no viewers", calls, f"{watched.calls_a_second / usual_calls:.0%}"]
    cores = f"{watched.api_cpu_s / WATCHED_S:.0%} of a core"
    yield [
        "... all the API's CPU, for each request",
        cores,
        f"{1000 * watched.api_cpu_s / len(visits):.2f} ms",
    ]
    yield ["... an API process's memory", "the largest's peak", f"{watched.api_bytes / 1e6:.0f} MB"]


def _let_all_have_met(system: System, id: str) -> None:
    """Give the tournament the tally of a whole round, which is slow to show and takes an hour to play."""
    rng, tally = random.Random(1), {}
    bots = list(Store(system.redis.url).bots.directory().bots)
    wins = dict.fromkeys(bots, 0)
    for one, other in permutations(bots, 2):
        winner, loser = (one, other) if rng.random() < 0.5 + (one - other) / (3 * ENTRANTS) else (other, one)
        tally[f"{winner}|beat|{loser}"] = tally.get(f"{winner}|beat|{loser}", 0) + 1
        wins[winner] += 1
    for bot, won in wins.items():
        games = 2 * (ENTRANTS - 1)
        tally |= {f"{bot}|seat|0|win": won, f"{bot}|seat|1|loss": games - won, f"{bot}|version|1": games}
    system.redis.client.hset(keys.tournament_tally(id), mapping=tally)


def _measure_watched(
    system: System, path: str, viewers: int, every_s: float
) -> tuple[list[Visit], _Spell, list[Visit]]:
    """Give the viewers' first visits, what was measured once all had come, and their visits meanwhile."""
    context = get_context("spawn")
    results, theirs = context.Pipe(duplex=False)
    process = context.Process(
        target=watch, args=(system.admin.url + path, viewers, every_s, WATCHED_S, theirs)
    )
    process.start()
    theirs.close()
    try:
        return results.recv(), _measure(system, WATCHED_S), results.recv()
    finally:
        process.terminate()
        process.join()


def _measure(system: System, seconds: float) -> _Spell:
    processes: list[psutil.Process] = system.api.process.children()

    def cpu_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    started, calls, cpu_before, health_ms, memory = time.monotonic(), system.crowd.calls, cpu_s(), [], 0
    with requests.Session() as http:
        http.trust_env = False
        while time.monotonic() < started + seconds:
            reply = http.get(f"{system.admin.url}/healthz", timeout=60)
            reply.raise_for_status()
            health_ms.append(1000 * reply.elapsed.total_seconds())
            memory = max(memory, *(process.memory_info().rss for process in processes))
            time.sleep(0.1)
    rate = (system.crowd.calls - calls) / (time.monotonic() - started)
    return _Spell(rate, median(health_ms), cpu_s() - cpu_before, memory)
