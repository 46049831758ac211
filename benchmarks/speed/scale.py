"""Work that must not grow with the arena: a large ladder, hundreds of tournaments, and a rush to register."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

from arena.store import Store
from benchmarks.markdown import Table
from benchmarks.speed.rig import open_system, rate_of
from benchmarks.speed.throughput import GAME_OF_50_MS_S
from tests.connected_crowd import ConnectedCrowd
from tests.system.fixtures import System
from tests.uploaded_bots import store_bot
from tests.waiting import wait_until

NEW_BOTS = 300
TOURNAMENTS = 500
REGISTRATIONS = 190


def large_ladder() -> Table:
    with open_system() as system:
        bots = system.bots(NEW_BOTS, delay_s=0.05)
        what = f"The ladder's decisions a second with {NEW_BOTS} new bots of 50 ms, against a tournament's"
        yield [what, *_ladder_against_tournament(system, bots, lambda: system.crowd.calls)]
        wait_s = _seconds_to_begin(system, bots[:2])
        yield ["... a person's first game among those bots begins after", "", f"{wait_s:.1f} s"]
    with open_system() as system, ConnectedCrowd() as laptops:
        for _ in range(NEW_BOTS):
            laptops.register(system.admin, system.name(), max_games=4).delay_s = 0.05
        bots = [member.name for member in laptops.members]
        yield ["... with connected bots", *_ladder_against_tournament(system, bots, lambda: laptops.calls)]


def ladder_of_uploads() -> Table:
    with open_system() as system:
        store = Store(system.redis.url)
        bots = [store_bot(store, system.name()).name for _ in range(NEW_BOTS)]

        def decisions() -> float:
            return system.metrics()["arena_bot_latency_seconds_count"]

        what = f"The ladder's decisions a second with {NEW_BOTS} new, quick uploads, against a tournament's"
        yield [what, *_ladder_against_tournament(system, bots, decisions, ARENA_UPLOADS="1")]


def many_tournaments() -> Table:
    rng, waits_s = Random(1), []

    def rate(entrants: Callable[[list[str], str], Sequence[Sequence[str]]]) -> float:
        """Measure on a new arena, which is quicker than ending the tournaments of the last."""
        with open_system() as system:
            bots, [slow] = system.bots(16), system.bots(1, delay_s=0.9, max_games=1)
            for names in entrants(bots, slow):
                system.admin.start(bots=names, rounds=1000)
            newcomer = system.admin.sign_up("newcomer")
            system.worker()
            wait_until(lambda: system.crowd.calls)
            decisions, started = rate_of(lambda: system.crowd.calls, 2, 5), time.monotonic()
            newcomer.finish(newcomer.start(bots=rng.sample(bots, 2), rounds=1))
            waits_s.append(time.monotonic() - started)
            return decisions

    before = rate(lambda bots, _: [bots])
    many = [
        rate(lambda bots, _: [bots] * TOURNAMENTS),
        rate(lambda bots, _: [rng.sample(bots, rng.randint(2, 4)) for _ in range(TOURNAMENTS)]),
        rate(lambda bots, slow: [bots, *([slow, rng.choice(bots)] for _ in range(TOURNAMENTS - 1))]),
    ]
    one = (before + rate(lambda bots, _: [bots])) / 2
    labels = (
        f"Decisions a second with {TOURNAMENTS} unfinished tournaments of 16 quick bots, against one",
        "... when each has 2 to 4 of those bots",
        "... when all but one wait for a slow bot",
    )
    for label, decisions in zip(labels, many, strict=True):
        yield [label, *_ratio(decisions, one)]
    yield ["... a newcomer's two games, played out", f"the worst of {len(waits_s)}", f"{max(waits_s):.1f} s"]


def registrations() -> Table:
    with open_system() as system, ThreadPoolExecutor(REGISTRATIONS) as threads:
        users = [system.admin.sign_up(system.name()) for _ in range(REGISTRATIONS)]
        names, together = [system.name() for _ in users], Barrier(REGISTRATIONS)

        def transactions() -> int:
            return system.redis.client.info("commandstats").get("cmdstat_exec", {"calls": 0})["calls"]

        def cost(request: Callable[[int], object]) -> list[str]:
            before = transactions()
            list(threads.map(lambda place: (together.wait(), request(place)), range(REGISTRATIONS)))
            spent = transactions() - before
            return [f"{spent:,} in all", f"{spent / REGISTRATIONS:.2f} each"]

        what = f"Redis transactions for {REGISTRATIONS} registrations at once"
        yield [what, *cost(lambda place: users[place].register(names[place], system.crowd.url(names[place])))]
        started = cost(lambda place: users[place].start(bots=[names[place], names[place - 1]]))
        yield ["... for as many new tournaments, with the jobs that call the workers", *started]


def _ladder_against_tournament(
    system: System, bots: Sequence[str], count: Callable[[], float], **settings: str
) -> list[str]:
    """Measure both, and leave the ladder running. The tournament is unrated, so the bots stay new."""
    worker = system.worker(**settings)
    id = system.admin.start(bots=bots, rounds=1, seed=1)
    wait_until(count, seconds=180, every=0.2)
    tournament = rate_of(count, GAME_OF_50_MS_S / 2, GAME_OF_50_MS_S)
    system.admin.post(f"/tournaments/{id}/cancel")
    worker.stop()
    so_far = count()
    system.worker(ARENA_LADDER="1", **settings)
    wait_until(lambda: count() > so_far, seconds=180, every=0.2)
    return _ratio(rate_of(count, GAME_OF_50_MS_S, GAME_OF_50_MS_S), tournament)


def _seconds_to_begin(system: System, bots: Sequence[str]) -> float:
    user, started = system.admin.sign_up("person"), time.monotonic()
    id = user.start(bots=bots, rounds=1)
    wait_until(lambda: user.get(f"/tournaments/{id}")["status"] != "queued", seconds=120, every=0.1)
    return time.monotonic() - started


def _ratio(measured: float, baseline: float) -> list[str]:
    return [f"{measured:,.0f} : {baseline:,.0f}", f"{measured / baseline:.0%}"]
