import time

from sdk.bots import HOUSE_BOTS
from sdk.local.entrants import parse_entrant
from sdk.local.runner import GameRunner, ScheduledGame
from sdk.referee.seat import GameSetup
from sdk.transports.process.child import BotStreams


def test_a_house_bot_that_is_held_up_has_no_fault(monkeypatch):
    def held_up(decision):
        time.sleep(0.002)
        return decision.legal_actions[0]

    monkeypatch.setitem(HOUSE_BOTS, "random", held_up)
    setup = GameSetup("game", "seed", timeout_ms=1, reserve_ms=0)
    with GameRunner(
        {"house": parse_entrant("random"), "own": lambda each: held_up(each)}, BotStreams()
    ) as runner:
        played = runner.play(ScheduledGame(setup, (0, 1)))
    assert {fault.seat for fault in played.faults} == {1}
