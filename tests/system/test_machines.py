"""Workers on machines of their own, whose links and clocks may fail."""

import time
from datetime import datetime

import pytest

from sdk.protocol.signing import TOLERANCE_S
from tests.system.machines import arena_on_machines
from tests.timings import shortened
from tests.waiting import wait_until

HASTY_AND_A_DAY_BEHIND = f"""{shortened(LEASE_S=4.0, _RENEW_EVERY_S=0.3)}
import time, workers.cli
real_time = time.time
time.time = lambda: real_time() - 86400
workers.cli.main()
"""


@pytest.mark.process
def test_a_cut_link_and_a_wrong_clock_lose_no_game_and_fault_no_bot(tmp_path):
    with arena_on_machines(tmp_path, 2) as (system, (one, other)):
        with one.entered():
            worker = system.start_worker("python", "-c", HASTY_AND_A_DAY_BEHIND)
        bots, crowd = system.bots(3, secret="a-secret-of-the-bots"), system.crowd
        options = {"rounds": 1, "seed": 7, "timeout_ms": 1000, "reserve_ms": 0}

        # This cut outlasts a decision but not the lease, so the worker could record what it spoiled.
        crowd.hold(bots[0])
        briefly_cut = system.start(bots, **options)
        wait_until(lambda: crowd[bots[0]].held, every=0.01)
        one.cut()
        crowd.let_go(bots[0])
        time.sleep(1.3)
        one.mend()
        results = system.results(briefly_cut)
        assert [row["faults"] for row in results[0]] == [0, 0, 0]

        crowd.hold(bots[0])
        long_cut = system.start(bots, **options)
        wait_until(lambda: crowd[bots[0]].held, every=0.01)
        one.cut()
        crowd.let_go(bots[0])
        with other.entered():
            system.start_worker()
        assert system.results(long_cut) == results

        assert system.metrics()["arena_games_total"] == 12
        times = [
            datetime.fromisoformat(game["finished_at"]).timestamp() for game in system.games(briefly_cut)
        ]
        assert all(abs(at - time.time()) < TOLERANCE_S for at in (*times, *crowd.signed_at))
        assert crowd.signed_at and "clock is 86,400 s behind" in worker.output
        one.mend()
