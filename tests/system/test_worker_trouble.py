"""Whatever happens to a worker, no game is lost or counted twice, and no bot is blamed."""

import psutil
import pytest

from tests.timings import SHORT_HEARTBEATS, SHORT_LEASES, shortened
from tests.waiting import wait_until

PLAY_GOES_ON_WITHIN_S = 30
STOPS_WITHIN_S = 10


class Disturbed:
    """A tournament that has some games recorded, and others stuck in play until `go_on`."""

    def __init__(self, system):
        self._stage = system
        self._bots = system.bots(4)
        system.crowd.hold(self._bots[0])
        self.id = self._start()
        system.wait_for_games(self.id, 2)
        wait_until(lambda: system.crowd[self._bots[0]].held)

    def go_on(self):
        self._stage.crowd.let_go(self._bots[0])

    def is_as_if_undisturbed(self):
        self._stage.admin.finish(self.id, PLAY_GOES_ON_WITHIN_S)
        assert self._stage.results(self.id) == self._stage.results(self._start())
        assert not any(row["faults"] for row in self._stage.admin.standings(self.id).values())

    def _start(self):
        return self._stage.start(self._bots, rounds=1, seed=7, timeout_ms=30_000)


def test_the_same_seed_gives_the_same_games_on_one_worker_or_three_within_max_games(system):
    pairs = {most: system.bots(2, max_games=most) for most in (2, 3)}
    bots = [*pairs[2], *pairs[3]]
    system.worker(ARENA_WORKER_GAMES="2")
    alone = system.results(system.start(bots, table_size=3, rounds=1, seed="x"))
    system.worker(ARENA_WORKER_GAMES="2")
    system.worker(ARENA_WORKER_GAMES="2")

    for first, _ in pairs.values():
        system.crowd.hold(first)
    beside = [system.start(pair, rounds=2, timeout_ms=30_000) for pair in pairs.values()]
    wait_until(lambda: all(len(system.crowd[first].held) >= most for most, (first, _) in pairs.items()))
    again, other = (system.start(bots, table_size=3, rounds=1, seed=seed) for seed in "xy")
    for first, _ in pairs.values():
        system.crowd.let_go(first)
    assert system.results(again) == alone != system.results(other)
    for id in beside:
        system.admin.finish(id)
    for most, pair in pairs.items():
        assert max(system.crowd[bot].most_games_at_once() for bot in pair) == most


def test_the_games_of_killed_workers_are_played_by_the_next(system):
    workers = [system.hasty_worker(**SHORT_LEASES, **SHORT_HEARTBEATS) for _ in range(2)]
    tournament = Disturbed(system)
    for worker in workers:
        worker.process.kill()
    tournament.go_on()
    successor = system.start_worker()
    tournament.is_as_if_undisturbed()
    assert "games will be played again" in successor.output


def test_a_worker_frozen_past_its_lease_records_nothing_when_it_wakes(system):
    frozen = system.hasty_worker(**SHORT_LEASES, **SHORT_HEARTBEATS)
    tournament = Disturbed(system)
    frozen.process.suspend()
    tournament.go_on()
    other = system.start_worker()
    system.admin.finish(tournament.id, PLAY_GOES_ON_WITHIN_S)
    frozen.process.resume()
    frozen.wait_for("lease lapsed")
    other.stop()
    tournament.is_as_if_undisturbed()


def test_a_paused_worker_blames_no_bot_for_the_time(system):
    worker, [slow, other] = system.hasty_worker(HEARTBEAT_S=3, BEAT_S=0.25), system.bots(2, max_games=1)
    system.crowd.hold(slow)
    id = system.start([slow, other], rounds=1, timeout_ms=2000, reserve_ms=0)
    wait_until(lambda: system.crowd[slow].held)
    worker.process.suspend()
    wait_until(lambda: not system.metrics()["arena_workers"])
    system.crowd.let_go(slow)
    worker.process.resume()
    system.admin.finish(id)
    assert system.admin.standings(id)[slow]["faults"] == 0


def test_sigterm_stops_a_worker_and_hands_its_games_back(system):
    worker = system.worker()
    tournament = Disturbed(system)
    worker.process.terminate()
    assert worker.process.wait(STOPS_WITHIN_S) == 0
    metrics = system.metrics()
    assert (metrics["arena_games_playing"], metrics["arena_workers"]) == (0, 0)
    assert metrics["arena_games_waiting"] + system.admin.played(tournament.id) == 12
    tournament.go_on()
    system.worker()
    tournament.is_as_if_undisturbed()


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can change a running process's limits.")
def test_a_worker_short_of_file_descriptors_plays_fewer_games_and_blames_no_bot(system):
    worker, bots = system.worker(), system.bots(4, max_games=64, delay_s=0.002)
    undisturbed = system.results(system.start(bots, rounds=3, seed=1))
    worker.process.rlimit(psutil.RLIMIT_NOFILE, (40, 40))
    assert system.results(system.start(bots, rounds=3, seed=1)) == undisturbed
    assert "no file descriptors left" in worker.output


ONE_HICCUP = """
import workers.play.game

hiccups = [workers.play.game.RefereeError("A hiccup.")]

async def play_game(setup, players, play=workers.play.game.play_game):
    if setup.timeout_ms == 999 and hiccups:
        raise hiccups.pop()
    return await play(setup, players)

workers.play.game.play_game = play_game
"""


def test_a_worker_that_has_had_trouble_does_not_wait_for_its_slow_games_to_end(system):
    worker, slow = system.patched_worker(ONE_HICCUP + shortened(RETRY_S=0.5)), system.bots(2)
    system.crowd.hold(slow[0])
    system.start(slow, timeout_ms=30_000, reserve_ms=60_000)
    wait_until(lambda: len(system.crowd[slow[0]].held) == 4)
    quick = system.start(system.bots(2, max_games=1), rounds=2, timeout_ms=999)
    system.admin.finish(quick, PLAY_GOES_ON_WITHIN_S)
    assert "A hiccup." in worker.output


BUGGY_HEAT = """
import workers.play.claims

def choose(*arguments, choose=workers.play.claims.choose):
    workers.play.claims.choose = choose
    raise ZeroDivisionError

workers.play.claims.choose = choose
"""


def test_a_heat_that_crashes_is_logged_and_another_takes_its_place(system):
    worker = system.patched_worker(BUGGY_HEAT)
    assert system.admin.finish(system.start(system.bots(2), rounds=1))["games_played"] == 2
    assert "ZeroDivisionError" in worker.output


BUGGY_GAME = """
import workers.play.game

async def play_game(setup, players, play=workers.play.game.play_game):
    if setup.id.endswith("-3"):
        raise ZeroDivisionError
    return await play(setup, players)

workers.play.game.play_game = play_game
"""


def test_a_game_that_crashes_our_code_three_times_is_void(system):
    worker = system.patched_worker(BUGGY_GAME)
    id = system.start(system.bots(2), rounds=3)
    tournament = system.admin.finish(id)
    assert (tournament["status"], tournament["games_played"], tournament["games_void"]) == ("finished", 6, 1)
    assert [game["id"] for game in system.games(id) if game["void"]] == [f"{id}-3"]
    assert [(row["games"], row["faults"]) for row in system.admin.standings(id).values()] == [(5, 0), (5, 0)]
    assert "void" in system.admin.get(f"/games/{id}-3/replay", 409)["detail"]
    assert system.admin.http.get(f"{system.admin.url}/api/v1/tournaments/{id}/replays").text.count("\n") == 5
    assert worker.output.count("ZeroDivisionError") == 3
    assert f"Game {id}-3 is void" in worker.output
