import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import astuple
from itertools import pairwise

import pytest

from engine import Game, Rules, Token
from engine.chance import Chance
from tests.engine.tables import cards, hand, play, random_play, table

# What chi-squared passes one time in a thousand, by degrees of freedom.
CHI_SQUARED = {3: 16.3, 5: 20.5, 35: 66.6, 52: 89.3}

# Stored games are played again from their seeds, so these may change only with a new RULES_VERSION.
GOLDEN = {
    (2, 1): "013c97b2ff4972e0",
    (3, "trash"): "940a3394120557c7",
    (4, "🦝"): "e6b1f49abdb92c3d",
}


def is_even(outcomes, kinds):
    counts = Counter(outcomes)
    expected = counts.total() / kinds
    misfit = sum((count - expected) ** 2 / expected for count in counts.values())
    return len(counts) == kinds and misfit < CHI_SQUARED[kinds - 1]


def fingerprint(players, seed):
    """Of twenty games on one deal: the legal actions, in their order, and the events."""
    story = []
    for number in range(20):
        game = Game(players, seed)
        story += [[action.id for action in game.legal_actions] for _ in random_play(game, number)]
        story += map(astuple, game.events)
    return hashlib.sha256(json.dumps(story).encode()).hexdigest()[:16]


@pytest.mark.parametrize(("players", "seed"), GOLDEN)
def test_golden_games_never_change(players, seed):
    assert fingerprint(players, seed) == GOLDEN[players, seed]


def test_a_roll_depends_only_on_the_seed_the_turn_and_its_number():
    seen = defaultdict(list)
    for number in range(60):
        game = Game(2 + number % 3, "luck", Rules(deck={"blammo": {"count": number % 40}}))
        list(random_play(game, number))
        for event in game.events:
            if event.type == "turn":
                turn, rolls = event.turn, 0
            elif event.type == "roll":
                seen[turn, rolls].append(event.token)
                rolls += 1
    assert sum(len(tokens) > 1 for tokens in seen.values()) > 100
    assert all(len(set(tokens)) == 1 for tokens in seen.values())


def test_a_very_long_turn_keeps_to_its_stream():
    only_blammo = Rules(deck={card: {"count": 40 if card == "blammo" else 0} for card in Rules().deck})
    game = Game(2, "long", only_blammo)
    game._position.hands[0] = cards("blammo " * 40)
    play(game, "play:blammo " * 40)
    rolled = [list(Token).index(event.token) for event in game.events if event.type == "roll"]
    assert bytes(rolled) == Chance("long").rolls(1, 5000)[:41]


def test_the_die_is_fair():
    assert is_even(Chance("fair").rolls(1, 600_000), 6)
    assert is_even((Chance(str(seed)).rolls(1, 1)[0] for seed in range(6000)), 6)


def test_a_roll_says_nothing_of_the_next_or_of_the_next_turn():
    chance = Chance("fair")
    turns = [chance.rolls(turn, 2) for turn in range(1, 10_000)]
    assert is_even((faces[:2] for faces in turns), 36)
    assert is_even(((one[0], following[0]) for one, following in pairwise(turns)), 36)


def test_the_shuffle_puts_a_card_anywhere():
    deck = cards("shiny " + "blammo " * 52)
    assert is_even((Chance(str(seed)).shuffled(deck).index("shiny") for seed in range(3000)), 53)


def test_a_steal_takes_any_card():
    def stolen(seed):
        game = table("", "blammo feesh nanners shiny", holding="steal", seed=seed)
        play(game, "resolve:steal:1")
        return hand(game, 0)

    assert is_even(map(stolen, range(600)), 4)


def test_two_steals_in_a_turn_have_their_own_luck():
    def stolen(seed):
        game = table("mmm_pie", "blammo nanners", "blammo nanners", holding="steal", seed=seed)
        events = play(game, "play:mmm_pie:steal resolve:steal:1 resolve:steal:2")
        return tuple(event.card for event in events if event.type == "steal")

    assert is_even(map(stolen, range(400)), 4)


def test_a_seed_is_its_text():
    assert Game(2, 7).events == Game(2, "7").events != Game(2, "07").events
