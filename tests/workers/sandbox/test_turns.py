"""Sharing a worker's time, on a simulated clock."""

import asyncio
import selectors
from collections import Counter
from types import SimpleNamespace

import pytest

from workers.sandbox import turns as turns_module
from workers.sandbox.turns import Turns


class SkippingSelector(selectors.DefaultSelector):
    """Moves a clock on, where a real one would wait."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


@pytest.fixture
def decisions_in(monkeypatch):
    """Plays games for so many seconds. A game is its bot's place, its time to decide, and its opponent's."""

    def play(seconds, *games):
        selector, decisions, deciding = SkippingSelector(), Counter(), []
        loop = asyncio.SelectorEventLoop(selector)
        loop.time = lambda: selector.now
        monkeypatch.setattr(turns_module, "time", SimpleNamespace(monotonic=loop.time))
        turns = Turns()

        async def game(place, own_s, opponents_s):
            share, token = turns.share_of(*place), object()
            while loop.time() < seconds:
                turns.stop_expecting(token)
                await turns.take(share)
                deciding.append(token)
                await asyncio.sleep(own_s)
                assert deciding == [token]
                deciding.clear()
                turns.give_back(token, [share])
                decisions[place] += 1
                await asyncio.sleep(opponents_s)

        async def all_games():
            await asyncio.gather(*(game(*each) for each in games))

        try:
            loop.run_until_complete(all_games())
        finally:
            loop.close()
        return decisions

    return play


QUICK, SLOW, ALSO_SLOW, SLOW_TEAMMATE, IN_CONTEST = (
    (False, 1, 1), (False, 2, 2), (False, 2, 3), (False, 1, 4), (True, 3, 5),
)  # fmt: skip


@pytest.mark.parametrize("opponents_s", [0.001, 0.05])
@pytest.mark.parametrize("rivals", [[SLOW], [SLOW, SLOW, ALSO_SLOW], [SLOW_TEAMMATE]])
def test_slow_bots_take_only_their_accounts_half_from_a_quick_bots_game(decisions_in, rivals, opponents_s):
    game = QUICK, 0.004, opponents_s
    alone = decisions_in(30, game)
    beside = decisions_in(30, game, *((rival, 1, 0) for rival in rivals))
    assert beside[QUICK] >= 0.45 * alone[QUICK]
    assert sum(beside[rival] for rival in set(rivals)) >= 0.45 * 30


def test_a_slow_bot_has_the_whole_worker_when_no_one_else_wants_it(decisions_in):
    assert decisions_in(30, (SLOW, 1, 0), (QUICK, 0.001, 100))[SLOW] >= 29


def test_time_is_not_saved_up_by_being_away():
    turns = Turns()
    regular, newcomer = turns.share_of(*SLOW), turns.share_of(*QUICK)
    for _ in range(100):
        regular.charge(1)
    assert newcomer.priority() < regular.priority()
    newcomer.charge(2)
    assert newcomer.priority() > regular.priority()


def test_a_contest_goes_first_and_leaves_practice_a_tenth(decisions_in):
    decisions = decisions_in(30, *[(IN_CONTEST, 0.1, 0)] * 2, *[(SLOW, 0.1, 0)] * 2)
    assert decisions[IN_CONTEST] / decisions[SLOW] == pytest.approx(9, rel=0.15)
