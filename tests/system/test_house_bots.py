"""A house bot's delay or absence is the arena's own trouble."""

from arena.core.model import ADMIN, AtUrl
from arena.core.settings import Settings
from arena.service.context import Arena
from tests.waiting import wait_until


def test_a_slow_or_absent_house_bot_has_no_fault_and_its_games_wait(system):
    house, (other,) = system.name(), system.bots(1)
    store = Arena(Settings(redis_url=system.redis.url)).store
    store.bots.create(ADMIN, house, {"hosting": AtUrl(system.crowd.url(house), house=True)}, quota=None)
    system.crowd[house].delay_s, system.crowd[house].is_dead = 0.11, True
    id = system.start([house, other], rounds=1, timeout_ms=100, reserve_ms=0)
    system.worker()
    wait_until(lambda: system.admin.get(f"/bots/{house}")["status"] == "down")
    assert system.admin.played(id) == 0
    system.crowd[house].is_dead = False
    assert system.admin.finish(id)["games_played"] == 2
    assert system.admin.get(f"/bots/{house}/faults")["items"] == []
    assert system.admin.standings(id)[house]["forfeits"] == 0
