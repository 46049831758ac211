"""How long users wait on an arena that others use too."""

import time
from collections.abc import Callable

from benchmarks.markdown import Table
from benchmarks.speed.rig import endless_tournament, open_system, rate_of
from tests.waiting import wait_until


def small_beside_big() -> Table:
    with open_system() as system:
        system.worker()
        bots, seconds = system.bots(16), []
        for big, rounds, small in ((2, 2084, 2), (2, 2084, 4), (4, 69, 2)):
            made = _seconds(system.admin.start, bots=bots, table_size=big, rounds=rounds)
            [id] = [tournament["id"] for tournament in system.admin.everything("/tournaments")[:1]]
            system.wait_for_games(id, 50)
            short = system.admin.start(bots=bots[:small], table_size=small, rounds=20 // small)
            played = _seconds(system.admin.finish, short)
            system.admin.post(f"/tournaments/{id}/cancel")
            seconds.append((played, made, _seconds(system.admin.finish, id)))
    played, made, cancelled = map(max, zip(*seconds, strict=True))
    measured = "the worst of 3 pairs of table sizes"
    yield ["20 games beside 500,000 among the same quick bots", measured, f"{played:.1f} s"]
    yield ["... creating the big one", "", f"{made:.2f} s"]
    yield ["... cancelling it", "", f"{cancelled:.1f} s"]


def bad_apple() -> Table:
    with open_system() as system:
        system.worker()
        others, [odd] = system.bots(15, delay_s=0.005), system.bots(1, delay_s=0.005)

        def rate() -> float:
            with endless_tournament(system, [*others, odd], grace_s=600):
                return rate_of(lambda: sum(system.crowd[bot].calls for bot in others), 5, 10)

        usual = rate()
        system.admin.call("PATCH", f"/bots/{odd}", {"max_games": 256})
        system.crowd[odd].delay_s = 0.5
        beside_slow = rate()
        system.crowd[odd].is_dead = True
        beside_down = rate()
    what = "Calls a second to 15 bots beside one that is 100 times slower, against a usual one"
    for label, calls in ((what, beside_slow), ("... beside one that is down", beside_down)):
        yield [label, f"{calls:,.0f} : {usual:,.0f}", f"{calls / usual:.0%}"]


def newcomer() -> Table:
    with open_system() as system:
        system.worker(ARENA_LADDER="1")

        def wait_until_narrow(bots: list[str]) -> None:
            def narrow() -> set[str]:
                rows = system.admin.everything("/leaderboard")
                return {row["bot"] for row in rows if row["rating"] - row["rating_low"] <= 50}

            wait_until(lambda: narrow() >= set(bots), seconds=600, every=0.5)

        field = _seconds(wait_until_narrow, system.bots(20))
        one = max(_seconds(wait_until_narrow, system.bots(1)) for _ in range(3))
    yield ["The ladder rates a new bot among 20 to ±50", "the worst of 3", f"{one:.0f} s"]
    yield ["... all 20 from nothing", "", f"{field:.0f} s"]


def _seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.monotonic()
    work(*arguments, **options)
    return time.monotonic() - started
