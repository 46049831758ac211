"""What stored games cost, and whether reading slows as they and the bots pile up."""

import asyncio
import json
import random
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import quantiles
from unittest.mock import patch

from arena.core.queue import PlayedGame
from arena.store import Store
from benchmarks.markdown import Table
from benchmarks.speed.rig import by_turns, endless_tournament, open_system
from sdk.referee.game import Outcome, play_game
from sdk.referee.player import Answer
from sdk.referee.seat import GameSetup
from tests.system.fixtures import System
from tests.waiting import wait_until
from workers.play.dispatch import choose

_READS = {
    "The leaderboard": "/leaderboard",
    "Standings": "/tournaments/{}/standings",
    "A page of games": "/tournaments/{}/games",
}


def many_games() -> Table:
    outcomes = _outcomes()
    with open_system() as small, open_system() as large:
        ids = {small: _fill(small, outcomes, 10_000)}
        before = large.redis.client.info("memory")["used_memory"]
        ids[large] = _fill(large, outcomes, 100_000)
        size = (large.redis.client.info("memory")["used_memory"] - before) / 100_000
        yield ["Redis memory for a game, with its indexes", "of 100,000", f"{size / 1000:.2f} KB"]
        for what, path in _READS.items():
            many, few = by_turns(
                300,
                *(partial(_ms, system, f"/api/v1{path.format(ids[system])}") for system in (large, small)),
            )
            measured = f"{many:.2f} : {few:.2f} ms"
            yield [f"{what} with 100,000 games stored, against 10,000", measured, f"{many / few:.2f}x"]


def many_bots() -> Table:
    with open_system() as system:
        system.worker()
        with endless_tournament(system, system.bots(500), format="sampled"):
            wait_until(lambda: len(system.admin.everything("/leaderboard")) == 500, seconds=120, every=1)
            paths = ("/healthz", "/api/v1/leaderboard", "/api/v1/leaderboard?limit=500")
            times = zip(*([_ms(system, path) for path in paths] for _ in range(3000)), strict=True)
            health, page, whole = (quantiles(ms, n=20)[-1] for ms in times)
    what = "The leaderboard of 500 bots during play, p95, against `/healthz`"
    for label, ms in ((what, page), ("... with all 500 in one page", whole)):
        yield [label, f"{ms:.1f} : {health:.1f} ms", f"{ms / health:.1f}x"]


def deletion() -> Table:
    with open_system() as system:
        outcomes = _outcomes()
        doomed = _fill(system, outcomes, 200_000)
        system.admin.post(f"/tournaments/{doomed}/cancel")
        kept = _fill(system, outcomes, 1000)
        system.admin.post(f"/tournaments/{kept}/cancel")
        system.redis.client.config_set("appendfsync", "always")
        system.worker()
        system.admin.finish(doomed)
        bot = system.admin.get(f"/tournaments/{kept}")["bots"][0]
        paths = cycle(
            ("/leaderboard", f"/tournaments/{kept}/standings", f"/bots/{bot}/games", "/tournaments")
        )

        def megabytes() -> tuple[float, float]:
            files = [path.stat().st_size for path in Path(system.redis.folder).rglob("*.[ar][od][fb]")]
            return system.metrics()["arena_redis_memory_bytes"] / 1e6, sum(files) / 1e6

        def look() -> list[float]:
            times = []
            for _ in range(100):
                times.append(_ms(system, f"/api/v1{next(paths)}"))
                time.sleep(0.01)
            return times

        before, at_rest, meanwhile = megabytes(), [ms for _ in range(10) for ms in look()], []
        started = time.monotonic()
        system.admin.call("DELETE", f"/tournaments/{doomed}")
        yield ["The request that deletes 200,000 games", "", f"{1000 * (time.monotonic() - started):.0f} ms"]
        while system.metrics()["arena_recounting"]:
            meanwhile += look()
        wait_until(lambda: sum(row["games"] for row in system.admin.everything("/leaderboard")) == 2000)
        yield ["... until the ratings have followed", "", f"{time.monotonic() - started:.0f} s"]
        busy, calm = (quantiles(ms, n=20)[-1] for ms in (meanwhile, at_rest))
        measured = f"{busy:.1f} : {calm:.1f} ms, and {max(meanwhile):.0f} ms at worst"
        yield ["... the API's p95 meanwhile, against at rest", measured, f"{busy / calm:.1f}x"]
        time.sleep(5)
        for what, after, was in zip(("memory", "files"), megabytes(), before, strict=True):
            yield [
                f"... Redis's {what} after, against before",
                f"{after:.0f} : {was:.0f} MB",
                f"{after / was:.0%}",
            ]


def _outcomes() -> dict[str, Outcome]:
    """By their seeds."""
    seeds = {f"{number:032x}": _Sketch(number) for number in range(1000)}
    return {seed: asyncio.run(play_game(GameSetup("game-1", seed), [bot] * 2)) for seed, bot in seeds.items()}


class _Sketch:
    """Plays at random, and claims times around 40 ms that vary as a network's do, and so compress badly."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        action = self._random.choice(json.loads(request)["legal_actions"])
        return Answer(json.dumps({"action": action}).encode(), 40 * self._random.lognormvariate(0, 0.5))


def _fill(system: System, outcomes: dict[str, Outcome], games: int) -> str:
    """Claims and records as a worker does, but with outcomes that are used over and over, to save hours."""
    id, store = system.admin.start(bots=system.bots(16, max_games=256), rounds=1000), Store(system.redis.url)
    system.redis.client.config_set("appendfsync", "no")
    seeds = cycle(outcomes)
    for _ in range(games // 100):
        store.queue.open_lease("fill")
        snapshot = store.queue.read()
        chosen_games = choose(snapshot, 100, store.queue.unbegun, "fill", 100)
        for chosen in store.queue.claim("fill", snapshot, chosen_games, snapshot.tournaments):
            seed = next(seeds)
            with patch.object(
                chosen.active.schedule, "seed", lambda _, seed=seed: seed
            ):  # So that it can be retold.
                store.recorder.record(
                    "fill", PlayedGame(chosen, time.time(), time.time() + 6, outcomes[seed])
                )
    store.ratings.refit(2)
    assert system.admin.played(id) == games
    return str(id)


def _ms(system: System, path: str) -> float:
    started = time.perf_counter()
    system.admin.http.get(system.admin.url + path).raise_for_status()
    return 1000 * (time.perf_counter() - started)
