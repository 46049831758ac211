import pytest

from engine import Event, Game
from tests.engine.tables import asked, hand, legal, play, table, tokens, types

SIX = "draw_two stash_two draw_or_stash steal bandit_mask recycle"


def finish_turn(game):
    turn = game.view(0).turn
    while game.view(0).turn == turn and not game.result:
        game.apply(game.legal_actions[0])
    return game.view(0)


@pytest.mark.parametrize(("players", "deck"), [(2, 46), (3, 41), (4, 35)])
def test_the_deal_grows_by_seat_and_the_first_roll_is_made(players, deck):
    game = Game(players, seed=1)
    view = game.view(0)
    assert ([player.hand for player in view.players], view.deck) == ([3, 4, 5, 6][:players], deck)
    assert types(game.events) == "draw " * players + "turn roll"
    assert (asked(game), view.turn, view.tokens) == ((0, "roll"), 1, (view.last_roll,))


def test_play_passes_to_the_left_and_round():
    game = table("", "", "", dice="steal")
    assert [finish_turn(game).active for _ in range(4)] == [1, 2, 0, 1]


def test_a_roll_takes_its_token():
    game = table("", "", dice="steal recycle")
    assert play(game, "roll") == [Event("roll", 0, token="recycle", bust=False)]
    assert (game.view(0).tokens, legal(game)) == (tokens("steal recycle"), "stop roll")


def test_a_bust_resolves_nothing_draws_one_and_ends_the_turn():
    game = table("", "", dice="draw_two draw_two", deck="feesh shiny")
    assert types(play(game, "roll")) == "roll bust draw turn roll"
    assert (hand(game, 0), asked(game)) == ("feesh", (1, "roll"))


def test_a_bust_leaves_the_tokens_as_they_were_until_it_is_accepted():
    game = table("nanners blammo", "", dice="steal recycle steal")
    play(game, "roll roll")
    view = game.view(0)
    assert (view.phase, view.last_roll, view.tokens) == ("bust", "steal", tokens("steal recycle"))
    assert legal(game) == "bust play:nanners play:blammo"


def test_a_single_choice_is_played_without_asking_and_leaves_its_events():
    assert types(play(table("", "", dice="draw_two"), "stop")) == "stop resolve draw turn roll"


def test_the_sixth_token_ends_the_rolling_with_no_blammo_and_no_yum_yum():
    game = table("blammo", "yum_yum", dice=SIX)
    assert types(play(game, "roll " * 5)) == "roll roll roll roll roll"
    assert asked(game) == (0, "resolve") and "play:blammo" not in legal(game)


def test_six_tokens_earn_one_bonus_turn_that_its_third_token_ends():
    game = table("blammo", "yum_yum", dice=SIX)
    play(game, "roll " * 5)
    assert game.view(0).bonus_earned
    view = finish_turn(game)
    assert (view.turn, view.active, view.bonus, view.bonus_earned) == (2, 0, True, False)
    play(game, "roll roll")
    assert asked(game) == (0, "resolve") and not game.view(0).bonus_earned
    view = finish_turn(game)
    assert (view.active, view.bonus) == (1, False)


def test_the_bonus_turn_can_be_left_out():
    game = table("", "", dice=SIX, bonus_turn=False)
    play(game, "roll " * 5)
    assert asked(game) == (0, "resolve") and not game.view(0).bonus_earned
    assert finish_turn(game).active == 1


def test_an_empty_deck_ends_the_game_with_no_bonus_turn():
    game = table("", "", dice=SIX, deck="blammo")
    play(game, "roll " * 5 + "resolve:draw_two")
    assert (game.view(0).deck, game.view(0).bonus_earned, game.result) == (0, True, None)
    assert finish_turn(game).turn == 1 and game.result


def test_the_last_turn_is_played_out_and_only_stashed_cards_score():
    game = table(
        "", "feesh", holding="draw_two stash_two", deck="nanners", up=["blammo"], down=["", "blammo"]
    )
    last = play(game, "resolve:draw_two resolve:stash_two:nanners")[-1]
    assert last == Event("end", scores=(8, 1), ranks=(1, 2))
    assert (game.result.scores, game.legal_actions, game.view(0).kind) == ((8, 1), (), None)


def test_face_up_and_face_down_cards_count_together():
    game = table("", "", holding="draw_two", deck="blammo", up=["feesh"], down=["feesh", "feesh"])
    assert game.result.scores == (5, 3)


def test_a_bust_that_draws_the_last_card_ends_the_game():
    assert types(play(table("", "", dice="steal steal", deck="feesh"), "roll")) == "roll bust draw end"
