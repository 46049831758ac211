"""A house bot's delay or absence is the arena's own trouble."""

from arena.core.model import ADMIN, AtUrl
from arena.core.settings import Settings
from arena.service.context import Arena
from tests.waiting import wait_until


def test_a_slow_or_absent_house_bot_has_no_fault_and_its_games_wait(stage):
    house, (other,) = stage.name(), stage.bots(1)
    store = Arena(Settings(redis_url=stage.redis.url)).store
    store.bots.create(ADMIN, house, {"hosting": AtUrl(stage.crowd.url(house), house=True)}, quota=None)
    stage.crowd[house].delay_s, stage.crowd[house].is_dead = 0.11, True
    id = stage.start([house, other], rounds=1, timeout_ms=100, reserve_ms=0)
    stage.worker()
    wait_until(lambda: stage.admin.get(f"/bots/{house}")["status"] == "down")
    assert stage.admin.played(id) == 0
    stage.crowd[house].is_dead = False
    assert stage.admin.finish(id)["games_played"] == 2
    assert stage.admin.get(f"/bots/{house}/faults")["items"] == []
    assert stage.admin.standings(id)[house]["forfeits"] == 0
