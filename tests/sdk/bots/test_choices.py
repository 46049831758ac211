"""Positions with one right answer, and the order of the ladder."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.thumb_bots import THUMB_BOTS
from engine import Game, Rules
from engine.rules import STANDARD
from sdk.bots import cautious, counting, random, search
from sdk.bots.self_play import SelfPlayGame, action_of, play_out
from tests.engine.tables import play, table

sensible = pytest.mark.parametrize("bot", [cautious, counting, search])
thinking = pytest.mark.parametrize("bot", [counting, search])

LONG_DECK = "blammo nanners " * 10
FIVE_TOKENS = "draw_two stash_two steal recycle bandit_mask"


def choice(bot, game):
    """A table that was set up has no history that leads to it."""
    decision = SelfPlayGame(game).decision(game.seat)
    return action_of(bot(replace(decision, state=replace(decision.state, events=[])))).id


def last_slot(hand, ours, theirs, deck=STANDARD.deck):
    """The game ends with one more card stashed. Both stashes are face up, and the other cards discarded."""
    discard = Counter(STANDARD.cards) - Counter(f"{hand} {ours} {theirs}".split())
    game = table(
        hand, "", holding="draw_or_stash", deck="", up=[ours, theirs], discard=" ".join(discard.elements())
    )
    game._position.rules = Rules(deck=deck)
    return game


def test_random_picks_each_action_about_as_often():
    first = SelfPlayGame(table("blammo", "", dice="steal")).decision(0)
    picks = Counter(random(replace(first, number=number)).id for number in range(900))
    assert picks.keys() == {"stop", "roll", "play:blammo"}
    assert all(250 < count < 350 for count in picks.values())


@sensible
def test_one_token_is_not_enough(bot):
    assert choice(bot, table("", "", dice="steal", deck=LONG_DECK)) == "roll"


@sensible
def test_five_tokens_are_not_risked(bot):
    game = table("feesh", "doggo", dice=FIVE_TOKENS, deck=LONG_DECK)
    play(game, "roll roll roll roll")
    assert choice(bot, game) == "stop"


@sensible
def test_a_nanners_saves_five_tokens(bot):
    game = table("nanners shiny", "doggo", dice=f"{FIVE_TOKENS} steal", deck=LONG_DECK)
    play(game, "roll roll roll roll roll")
    assert choice(bot, game) == "play:nanners"


@thinking
def test_a_feesh_fetches_the_nanners_that_saves_five_tokens(bot):
    game = table("feesh", "doggo", dice=f"{FIVE_TOKENS} steal", deck=LONG_DECK, discard="nanners")
    play(game, "roll roll roll roll roll")
    assert choice(bot, game) == "play:feesh:nanners"


@sensible
def test_a_steal_is_blocked(bot):
    game = table("", "doggo nanners", holding="steal")
    play(game, "resolve:steal:1")
    assert choice(bot, game) == "play:doggo"


@thinking
def test_the_last_slot_goes_to_the_card_that_changes_a_majority(bot):
    game = last_slot("nanners yum_yum blammo", "nanners nanners nanners yum_yum", "nanners yum_yum")
    assert choice(bot, game) == "resolve:draw_or_stash:yum_yum"


@thinking
@pytest.mark.parametrize(("card", "other"), [("yum_yum", "nanners"), ("nanners", "yum_yum")])
def test_a_card_is_worth_what_the_tournaments_rules_say(bot, card, other):
    deck = {card: {"points": [30, 0, 0]}, other: {"points": [2, 0, 0]}}
    game = last_slot("yum_yum nanners", "", "", deck)
    assert choice(bot, game) == f"resolve:draw_or_stash:{card}"


@pytest.mark.parametrize(
    ("bot", "opponent", "share"),
    [
        (cautious, random, 0.95),
        (counting, cautious, 0.65),
        *[(counting, bot, 0.55) for bot in THUMB_BOTS.values()],
        (search, THUMB_BOTS["daredevil"], 0.55),
    ],
)
def test_a_bot_beats_those_below_it(bot, opponent, share):
    """Telling `search` from `counting` takes the thousands of games of benchmarks/house_bots.py."""
    points = 0
    for number in range(16):
        game, seat = Game(2, f"tests-{number + 1}"), number % 2
        play_out(game, [opponent, bot] if seat else [bot, opponent])
        ours, theirs = game.result.scores[seat], game.result.scores[1 - seat]
        points += (ours > theirs) + (ours == theirs) / 2
    assert points >= share * 16
