"""The shortlist saves dispatch work, and changes none of its choices."""

from copy import deepcopy
from random import Random

import pytest

from arena.core.model import Uploaded
from arena.core.queue import bits_of
from tests.workers.play.simulated_arena import SimulatedArena
from workers.play import dispatch
from workers.play.shortlist import Shortlist


class Everyone(Shortlist):
    def in_order(self, held):
        return sorted(self._waiting, key=self._priority)


def random_arena(rng):
    arena = SimulatedArena(capacity=rng.choice([8, 1200]), processes=rng.choice([None, 4]))
    for _ in range(10):
        fields = rng.choice([{}] * 6 + [{"down": True}, {"hosting": Uploaded("sha", "sha", ".", 1)}])
        arena.add_bots(
            owner=rng.randint(1, 3), slowness=rng.choice([1, 5]), max_games=rng.randint(1, 5), **fields
        )
    arena.snapshot.down_bits = bits_of(id for id, bot in arena.snapshot.bots.items() if bot.down)
    for _ in range(rng.randint(1, 12)):
        bots = rng.sample(list(arena.snapshot.bots), rng.randint(2, 5))
        kind = rng.choice([{}, {"owner": 1}, {"owner": 2}, {"ladder": True}, {"goes_first": True}])
        size, format = rng.randint(2, min(4, len(bots))), rng.choice(["round_robin", "gauntlet"])
        active = arena.start(bots, table_size=size, format=format, rounds=2, **kind)
        active.withdrawn = frozenset(bots[: rng.random() < 0.1])
    return arena


def test_the_same_game_is_next_as_if_every_tournament_were_asked(monkeypatch):
    """Who is next in line at a full bot is decided among those that are asked, so that rule is left out."""
    monkeypatch.setattr(dispatch._TournamentChooser, "_is_next_in_line", lambda *_: True)
    may_reserve = Shortlist._may_reserve
    monkeypatch.setattr(Shortlist, "_may_reserve", lambda self, active, _: may_reserve(self, active, 0))
    rng, compared = Random(0), 0
    for _ in range(30):
        arena = random_arena(rng)
        monkeypatch.setattr(dispatch, "Shortlist", Everyone)
        arena.run(rng.uniform(0, 6))
        for ended in rng.sample(arena.playing, min(3, len(arena.playing))):
            arena.end(ended)
            choices = []
            for kind in (Shortlist, Everyone):
                monkeypatch.setattr(dispatch, "Shortlist", kind)
                choices.append([chosen.id for chosen in deepcopy(arena).choose(room=1)])
            assert choices[0] == choices[1]
            compared += len(choices[0])
    assert compared > 50


@pytest.mark.parametrize(
    ("shape", "seats_in_use"),
    [("the same bots", 0.95), ("a house bot each", 0.95), ("behind a slow bot", 0.9), ("a few each", 0.8)],
)
def test_among_500_tournaments_a_game_costs_a_few_searches_and_a_newcomer_is_served(
    monkeypatch, shape, seats_in_use
):
    arena, rng = SimulatedArena(), Random(0)
    bots, [slow] = arena.add_bots(16), arena.add_bots(slowness=1000, max_games=1)
    arena.start(bots, rounds=10)
    for _ in range(499):
        entrants = {
            "the same bots": bots,
            "a house bot each": [*arena.add_bots(), rng.choice(bots)],
            "behind a slow bot": [slow, rng.choice(bots)],
            "a few each": rng.sample(bots, rng.randint(2, 4)),
        }
        arena.start(entrants[shape], rounds=10)
    arena.run(2)
    asked, next_game, before = [], dispatch._TournamentChooser.next_game, len(arena.played)
    monkeypatch.setattr(
        dispatch._TournamentChooser, "next_game", lambda *args: asked.append(1) or next_game(*args)
    )
    arena.run(10)
    games = arena.played[before:]
    assert sum(bot in bots for chosen in games for bot in chosen.called) >= seats_in_use * 10 * 16 * 4
    assert len(asked) <= 20 * len(games)
    assert arena.finish(arena.start(bots[:2], owner=2, rounds=1)) < 4
