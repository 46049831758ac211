"""What a search needs, on public names alone."""

from collections import Counter
from random import Random

import pytest

from sdk import Card, Decision, Game, Reply, Rules, Token, decision_text, rules_text
from sdk.bots import action_values, cautious, champion, counting, position_values, random, search
from sdk.bots.judge import judge
from sdk.bots.self_play import SelfPlayGame
from sdk.learning import ACTIONS
from tests.engine.tables import random_play, table


def positions(game, seed=1):
    return [game.copy() for _ in random_play(game, seed)]


@pytest.mark.parametrize("bot", [random, cautious, counting, search, champion])
def test_a_house_bot_plays_a_game_as_it_plays_its_decision(bot):
    game = Game(3, 1)
    for _ in range(20):
        assert bot(game) == bot(Decision.of(game))
        game.apply(bot(game))


def test_a_games_decisions_are_numbered_and_tell_each_event_once():
    game, told, asked = Game(3, 1), [[], [], []], Counter()
    for _ in random_play(game, 1):
        decision = Decision.of(game.copy(), memory="kept")
        asked[game.seat] += 1
        told[game.seat] += decision.events
        assert (decision.number, decision.memory) == (asked[game.seat], "kept")
        assert told[game.seat] == decision.history == game.view(game.seat).events
    with pytest.raises(ValueError, match="The game is over"):
        Decision.of(game)


def test_a_reply_is_as_legal_as_its_action():
    game = Game()
    with pytest.raises(ValueError, match="'fly' is not legal"):
        game.apply(Reply("fly"))
    game.apply(Reply("stop", note="Enough."))
    assert "stop" in [event.type for event in game.events]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_knowledge_kept_as_the_game_goes_is_that_of_the_whole_history(players):
    for seed in range(3):
        kept = SelfPlayGame(game := Game(players, seed))
        pairs = [(kept.decision(game.seat), Decision.of(game)) for _ in random_play(game, seed)]
        assert all((one, one.known, one.unseen) == (other, other.known, other.unseen) for one, other in pairs)


def test_a_fresh_copy_has_fair_dice_and_a_fair_shuffle_and_leaves_the_game_alone():
    game, rng = table("", "", dice="draw_two steal", deck="shiny feesh feesh feesh doggo doggo"), Random(1)
    rolls, tops = Counter(), Counter()
    for _ in range(1200):
        rolled, stopped = game.copy(rng), game.copy(rng).copy()
        assert rolled.view(0) == game.view(0)
        rolled.apply("roll")
        rolls[rolled.events[len(game.events)].token] += 1
        stopped.apply("stop")
        tops[next(event.cards[0] for event in stopped.events if event.type == "draw")] += 1
    assert rolls == pytest.approx(dict.fromkeys(Token, 200), abs=45)
    assert tops == pytest.approx({Card.SHINY: 200, Card.FEESH: 600, Card.DOGGO: 400}, abs=55)
    game.apply("roll")
    assert game.view(0).last_roll is Token.STEAL


def test_the_same_random_numbers_give_the_same_copy_whatever_the_decks_order():
    games = [table("", "", deck=deck).copy(Random(1)) for deck in ("shiny feesh doggo", "doggo shiny feesh")]
    for game in games:
        list(random_play(game, 1))
    assert games[0].events == games[1].events


@pytest.mark.parametrize("token", Token)
def test_the_next_roll_can_be_chosen_and_only_that_one(token):
    game = table("nanners", "", dice="draw_two steal recycle").copy(next_roll=token.value).copy()
    game.apply("roll")
    assert (game.view(0).last_roll, game.kind) == (token, "bust" if token is Token.DRAW_TWO else "roll")
    if game.kind == "roll":
        game.apply("roll")
        assert game.view(0).last_roll is Token.RECYCLE


def test_a_view_is_a_key_that_hidden_cards_do_not_change():
    games = positions(Game(3, 1))
    places = {game.view(0): place for place, game in enumerate(games)}
    assert len(set(map(hash, places))) > 0.9 * len(places) > 50
    for game in games[::10]:
        assert places[Game.sample(game.view(0), Random(1)).view(0)] == places[game.view(0)]


def test_many_positions_have_the_values_that_champion_gives_each():
    small = Rules(deck={"blammo": {"count": 1}, "shiny": {"points": [9, 0, 0]}})
    games = [*positions(Game(2, 1))[40::9], *positions(Game(2, 2))[::30], *positions(Game(4, 1, small))[::15]]
    decisions = list(map(Decision.of, games))
    assert action_values(games) == action_values(decisions)
    for decision, values in zip(decisions, action_values(games), strict=True):
        assert values.keys() == set(decision.legal_actions)
        for alone in judge(decision).values:
            assert values[alone.action] == pytest.approx((alone.win_chance, alone.margin), abs=1e-4)


@pytest.mark.parametrize("players", [2, 3])
def test_the_seats_values_add_up_and_a_finished_game_has_its_result(players):
    game = Game(players, 1)
    games = [*positions(game)[::25], game]
    by_seat = [position_values(games, seat) for seat in range(players)]
    for values in zip(*by_seat, strict=True):
        assert list(map(sum, zip(*values, strict=True))) == pytest.approx([1, 0])
    assert by_seat[0][0] == next(iter(action_values(games)[0].values()))
    winner = game.result.ranks.index(1)
    assert by_seat[winner][-1].win_chance == 1 / game.result.ranks.count(1)
    assert by_seat[winner][-1].margin > 0
    assert action_values([game]) == [{}]


def test_bad_positions_are_named():
    with pytest.raises(TypeError, match="Give a list"):
        action_values(Game())
    with pytest.raises(ValueError, match="no seat 2"):
        position_values([Game()], 2)


def test_a_decisions_text_is_short_and_says_what_is_asked():
    game = table("", "doggo", holding="steal")
    game.apply("resolve:steal:1")
    assert decision_text(Decision.of(game)).splitlines() == [
        "Decision 1: `block`, for seat 1 (You) in turn 1.",
        "  Deck: 9. Discards: none.",
        "  Seat 0. Hand: 0. Stashed face down: 0. Face up: none.",
        "  You. Hand: 1 Doggo. Stashed face down: none. Face up: none.",
        "  Tokens: none.",
        "  Seat 0 is stealing from your hand. Block it?",
        "Legal:  pass, play:doggo",
    ]


def test_the_rules_text_follows_the_options_and_explains_every_action():
    changed = rules_text(Rules(bonus_turn=False, deck={"shiny": {"count": 5, "points": [4, 1, 0]}}))
    assert "shiny (5 in the game; 4/1/0 points" in changed
    assert "bonus" in rules_text()
    assert "bonus" not in changed
    for action in ACTIONS:
        assert "`" + ":".join(action.id.split(":")[:2]) in changed
