"""Decisions a second through the whole arena, counted where they arrive: at the bots."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing import get_context

from benchmarks.markdown import Table
from benchmarks.speed import clients, rivals
from benchmarks.speed.rig import by_turns, endless_tournament, open_system, rate_of
from tests.system.fixtures import System
from tests.waiting import wait_until

GAME_OF_50_MS_S = 8
"""About how long a game takes between bots that take 50 ms."""


def quick_bots() -> Table:
    rivals.make_importable()
    with open_system() as system:
        system.worker()
        bots = system.bots(16)
        ours, bare, session, kaggle, agents = by_turns(
            5,
            partial(_arena_rate, system, bots, 1, 3),
            partial(_client_rate, system, bots, partial(clients.with_aiohttp, connections=32), 3),
            partial(_client_rate, system, bots, clients.with_requests, 2),
            partial(_client_rate, system, bots, clients.with_kaggles_runner, 2),
            partial(_client_rate, system, bots, clients.with_kaggles_agents, 2),
        )
        what = "Decisions a second, bots that answer at once, against"
        yield [f"{what} a bare aiohttp loop", _pair(ours, bare), f"{ours / bare:.0%}"]
        yield ["... a `requests.Session` loop", _pair(ours, session), f"{ours / session:.1f}x"]
        for how, theirs in (("in its runner", kaggle), ("called bare, with no game", agents)):
            yield [f"... Kaggle's URL agents {how}", _pair(ours, theirs), f"{ours / theirs:.1f}x"]
        yield _redis_cost(system, bots, "bots that answer at once", 2, 10)


def slow_bots() -> Table:
    with open_system() as system:
        system.worker()
        bots = system.bots(16, delay_s=0.05, max_games=16)
        ours = _arena_rate(system, bots, 2 * GAME_OF_50_MS_S, 3 * GAME_OF_50_MS_S)
        bare = _client_rate(system, bots, partial(clients.with_aiohttp, connections=128), 10)
        what = "16 bots that take 50 ms, against the bare loop on 128 connections"
        yield [what, _pair(ours, bare), f"{ours / bare:.1%}"]
        yield _redis_cost(system, bots, "bots that take 50 ms", 2 * GAME_OF_50_MS_S, 2 * GAME_OF_50_MS_S)


def thousand_games() -> Table:
    with open_system() as system:
        worker = system.worker(ARENA_WORKER_GAMES="1000")
        bots = system.bots(16, delay_s=0.5, max_games=256)
        with endless_tournament(system, bots, timeout_ms=600, reserve_ms=0) as id:
            wait_until(lambda: system.metrics()["arena_games_playing"] == 1000)
            memory = 0
            while system.admin.played(id) < 1000:
                memory = max(memory, worker.process.memory_info().rss)
                time.sleep(1)
            calls = system.crowd.calls
        faults = sum(row["faults"] for row in system.admin.standings(id).values())
        what = "1,000 games at once, bots that take 500 ms of 600: false timeouts"
        yield [what, f"{calls:,} calls", str(faults)]
        yield ["... the worker's memory", "its peak", f"{memory / 1e6:.0f} MB"]


def more_workers() -> Table:
    with open_system() as system:
        bots, rates = system.bots(16, delay_s=0.05, max_games=32), {}
        for workers in (1, 2, 3, 4):
            system.worker(ARENA_WORKER_GAMES="32")
            if workers != 3:
                rates[workers] = _arena_rate(system, bots, GAME_OF_50_MS_S, 2 * GAME_OF_50_MS_S)
    for workers in (2, 4):
        what = f"{workers} workers of 32 games each, bots that take 50 ms, against one"
        yield [what, _pair(rates[workers], rates[1]), f"{rates[workers] / rates[1]:.2f}x"]


def _arena_rate(system: System, bots: Sequence[str], warm_up_s: float, seconds: float) -> float:
    with endless_tournament(system, bots):
        return rate_of(lambda: system.crowd.calls, warm_up_s, seconds)


def _client_rate(
    system: System, bots: Sequence[str], client: Callable[[list[str]], None], seconds: float
) -> float:
    process = get_context("spawn").Process(target=client, args=([system.crowd.url(bot) for bot in bots],))
    before = system.crowd.calls
    process.start()
    try:
        wait_until(lambda: system.crowd.calls > before)
        rate = rate_of(lambda: system.crowd.calls, 0.5, seconds)
        assert process.is_alive()
        return rate
    finally:
        process.terminate()
        process.join()


def _redis_cost(
    system: System, bots: Sequence[str], what: str, warm_up_s: float, seconds: float
) -> list[str]:
    def totals() -> tuple[float, ...]:
        info = system.redis.client.info("everything")
        cpu_ms = 1000 * (info["used_cpu_user"] + info["used_cpu_sys"])
        return (
            system.admin.played(id),
            info["cmdstat_evalsha"]["calls"],
            info["total_commands_processed"],
            cpu_ms,
        )

    with endless_tournament(system, bots) as id:
        time.sleep(warm_up_s)
        before = totals()
        time.sleep(seconds)
        games, scripts, commands, cpu_ms = (now - then for now, then in zip(totals(), before, strict=True))
    measured = f"{commands / games:.0f} commands in {scripts / games:.1f} scripts"
    return [f"Redis CPU for a game, {what}", measured, f"{cpu_ms / games:.2f} ms"]


def _pair(ours: float, theirs: float) -> str:
    return f"{ours:,.0f} : {theirs:,.0f}"
