"""Connected bots in the arena's own outages, and on a ladder that waits for no one."""

import signal
import time

import pytest

from arena.store import Store
from tests.system.manual import free_port
from tests.system.test_connected import DRAIN, bye, faults, start_api, status, waiting_game
from tests.waiting import wait_until


@pytest.mark.parametrize("how", ["stopped", "killed", "frozen"])
def test_an_outage_of_the_api_is_no_fault(system, laptops, commands, how):
    worker, port = system.worker(), free_port()
    api = start_api(system, commands, port)
    bot = laptops.register(api.admin(), system.name(), max_games=2)
    bot.delay_s = 0.01
    id = system.start([bot.name, *system.bots(1)], rounds=4, grace_s=0, timeout_ms=1000, reserve_ms=0)
    wait_until(lambda: bot.calls > 5, every=0.005)
    processes = [api.process, *api.process.children()]
    for process in [api.process] if how == "stopped" else processes:
        process.send_signal({"stopped": signal.SIGTERM, "killed": signal.SIGKILL}.get(how, signal.SIGSTOP))
    wait_until(lambda: status(system, bot) == "down")
    time.sleep(1.5)  # Longer than the seat's time.
    if how == "frozen":
        for process in processes:
            process.resume()
    else:
        api.process.wait(10)
        start_api(system, commands, port)
    finished = system.admin.finish(id)
    assert (finished["games_played"], finished["withdrawn"], faults(system, bot)) == (8, [], [])
    assert "played again" not in worker.output
    assert "Traceback" not in api.output + worker.output


def test_a_bot_that_stays_away_after_an_outage_still_forfeits(system, laptops, commands):
    worker = system.hasty_worker(RECONNECT_WITHIN_S=1)
    api = start_api(system, commands, 0)
    bot = laptops.register(api.admin(), system.name(), max_games=1)
    waiting_game(system, bot, timeout_ms=1000, reserve_ms=0)
    api.stop()
    wait_until(lambda: len(faults(system, bot)) == 3)
    assert "played again" not in worker.output


def test_a_restart_of_redis_is_no_fault(system, laptops):
    system.worker()
    bot = laptops.register(system.admin, system.name(), max_games=2)
    bot.delay_s = 0.01
    id = system.start([bot.name, *system.bots(1)], rounds=4, grace_s=0, timeout_ms=1000, reserve_ms=0)
    wait_until(lambda: bot.calls > 5, every=0.005)
    system.redis.kill()
    time.sleep(1.5)  # Longer than the seat's time.
    system.redis.start()
    finished = system.admin.finish(id)
    assert (finished["games_played"], finished["withdrawn"], faults(system, bot)) == (8, [], [])
    assert len(bot.said("hello")) == 1


def test_the_ladder_drops_the_games_of_a_bot_that_leaves(system, laptops):
    bot = laptops.register(system.admin, system.name(), max_games=1)
    bot.is_silent = True
    system.bots(1)
    system.worker(ARENA_LADDER="1")
    wait_until(lambda: bot.held)
    bot.send(DRAIN)
    wait_until(lambda: status(system, bot) == "down")
    bot.let_go()
    assert bye(bot) == "drained"
    for tournament in system.admin.everything("/tournaments", ladder="true", bot=bot.name):
        assert system.admin.finish(tournament["id"], seconds=20)["status"] == "cancelled"
    [game] = system.admin.everything(f"/bots/{bot.name}/games")
    assert game["result"]["forfeits"] == []
    store = Store(system.redis.url)
    assert store.tournaments.ladder_games_today()[store.bots.directory().named(bot.name).id] == 1
