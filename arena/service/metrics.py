"""Makes the Prometheus metrics. They are read from Redis, so any process gives those of the whole arena."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from arena.service.context import Arena
from arena.service.uploads import UploadSizes
from arena.store.recording import LATENCY_BOUNDS_MS
from sdk.protocol.wire import Fault


def metrics_text(arena: Arena) -> bytes:
    return generate_latest(_ArenaCollector(arena))


class _ArenaCollector(Collector):
    def __init__(self, arena: Arena) -> None:
        self._store, self._settings = arena.store, arena.settings

    def collect(self) -> Iterator[Metric]:
        sums = self._store.games.metrics()
        yield CounterMetricFamily("arena_games", "Games recorded.", sums.get("games", 0))
        yield CounterMetricFamily("arena_void_games", "Games in which our code failed.", sums.get("void", 0))
        yield CounterMetricFamily("arena_decisions", "Decisions asked of bots.", sums.get("decisions", 0))

        faults = CounterMetricFamily("arena_faults", "Bots' faults.", labels=["kind"])
        for fault in Fault:
            faults.add_metric([fault], sums.get(f"fault:{fault}", 0))
        yield faults

        bounds = [*(str(ms / 1000) for ms in LATENCY_BOUNDS_MS), "+Inf"]
        calls = accumulate(sums.get(f"latency:{place}", 0) for place in range(len(bounds)))
        yield HistogramMetricFamily(
            "arena_bot_latency_seconds",
            "How long bots took to answer.",
            buckets=list(zip(bounds, calls, strict=True)),
            sum_value=sums.get("latency_ms", 0) / 1000,
        )

        tournaments, workers = self._store.queue.read().tournaments, self._store.workers.alive()
        lag_s = max((worker.lag_s for worker in workers), default=0)
        waiting, playing = sum(each.left for each in tournaments), sum(each.playing for each in tournaments)
        yield GaugeMetricFamily("arena_games_waiting", "Games not yet begun.", waiting)
        yield GaugeMetricFamily("arena_games_playing", "Games in play.", playing)
        yield GaugeMetricFamily("arena_workers", "Workers that are there.", len(workers))
        yield GaugeMetricFamily("arena_loop_lag_seconds", "How late the busiest worker's loop runs.", lag_s)

        used, most = self._store.files.used_bytes(), UploadSizes.of(self._settings).arena
        yield GaugeMetricFamily("arena_files_bytes", "Room that uploads and hand-ins take.", used)
        yield GaugeMetricFamily(
            "arena_files_max_bytes", "The limit for uploads. Hand-ins have twice that.", most
        )
        yield GaugeMetricFamily(
            "arena_recounting",
            "1 until the ratings follow the last moderation.",
            self._store.recount.is_due(),
        )

        memory = self._store.database.memory()
        yield GaugeMetricFamily("arena_redis_memory_bytes", "Memory that Redis uses.", memory.used_bytes)
        yield GaugeMetricFamily("arena_redis_max_memory_bytes", "Its limit, or 0.", memory.max_bytes)
        disk = self._store.database.disk_space()
        free_bytes = disk.free_bytes if disk else None  # With None, it has no sample.
        yield GaugeMetricFamily("arena_disk_free_bytes", "Room on Redis's disk.", free_bytes)
