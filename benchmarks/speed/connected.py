"""Connected bots: their decisions a second against the same bots at URLs, and what idle connections cost."""

import resource
import time
from collections.abc import Sequence
from functools import partial
from statistics import quantiles

from benchmarks.markdown import Table
from benchmarks.speed.rig import by_turns, open_system, rate_of
from benchmarks.speed.throughput import GAME_OF_50_MS_S
from tests.connected_crowd import ConnectedCrowd
from tests.crowd import Crowd
from tests.system.fixtures import System
from tests.waiting import wait_until

BOTS = 200
IDLE_CONNECTIONS = 1000


def connected_bots(turns: int = 3) -> Table:
    faults = []

    def rate(crowd: Crowd | ConnectedCrowd, names: Sequence[str]) -> float:
        id = system.admin.start(bots=names, rounds=1)
        decisions = rate_of(lambda: crowd.calls, GAME_OF_50_MS_S, 2 * GAME_OF_50_MS_S)
        system.admin.post(f"/tournaments/{id}/cancel")
        system.admin.finish(id)
        faults.extend(row["faults"] for row in system.admin.standings(id).values())
        return decisions

    with open_system() as system, ConnectedCrowd() as laptops:
        system.worker()
        at_urls = system.bots(BOTS, delay_s=0.05, max_games=1)
        for _ in range(BOTS):
            laptops.register(system.admin, system.name(), max_games=1).delay_s = 0.05
        connected = [member.name for member in laptops.members]
        ours, theirs = by_turns(
            turns, partial(rate, laptops, connected), partial(rate, system.crowd, at_urls)
        )
    what = f"{BOTS} connected bots that take 50 ms, one seat each, against the same at URLs"
    yield [what, f"{ours:,.0f} : {theirs:,.0f}", f"{ours / theirs:.0%}"]
    yield ["... false faults", f"{laptops.calls:,} calls", str(sum(faults))]


def idle_connections(turns: int = 3) -> Table:
    def with_connections() -> float:
        with ConnectedCrowd() as laptops:
            for name in idle:
                laptops.connect(system.admin, name)
            assert _active(system) == len(rated) + len(idle)
            return _leaderboard_p95_ms(system)

    def without() -> float:
        wait_until(lambda: _active(system) == len(rated), every=1)
        return _leaderboard_p95_ms(system)

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * IDLE_CONNECTIONS), most_files))
    with open_system() as system:
        system.worker()
        rated, idle = system.bots(16), [system.name() for _ in range(IDLE_CONNECTIONS)]
        system.admin.finish(system.start(rated, rounds=1))
        for name in idle:
            system.admin.post("/bots", name=name, hosting="connected")
        loaded, bare = by_turns(turns, with_connections, without)
    what = f"The leaderboard's p95 with {IDLE_CONNECTIONS:,} idle connections, against none"
    yield [what, f"{loaded:.2f} : {bare:.2f} ms", f"{loaded / bare:.2f}x"]


def _active(system: System) -> int:
    return len(system.admin.everything("/bots", status="active"))


def _leaderboard_p95_ms(system: System) -> float:
    """Measure for long enough that every connection is pinged meanwhile."""
    times, end = [], time.perf_counter() + 12
    while (started := time.perf_counter()) < end:
        system.admin.get("/leaderboard")
        times.append(1000 * (time.perf_counter() - started))
    return quantiles(times, n=20)[-1]
