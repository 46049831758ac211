import pytest

from engine import Event, Steal, Token
from tests.engine.tables import asked, hand, legal, play, table, tokens, types


def test_blammo_returns_the_token_just_taken_and_rolls_again():
    game = table("blammo", "", dice="recycle steal draw_two")
    assert types(play(game, "roll play:blammo")) == "roll play roll"
    view = game.view(0)
    assert view.tokens == view.taken == tokens("recycle draw_two")
    assert (view.hand, view.discard) == ({}, {"blammo": 1})
    play(game, "stop")
    assert "resolve:recycle:steal" in legal(game)


def test_the_token_that_blammo_returned_can_be_rolled_again():
    game = table("blammo", "", dice="steal steal")
    assert not play(game, "play:blammo")[-1].bust


def test_the_token_that_blammo_returned_is_not_taken_even_if_the_new_roll_busts():
    game = table("blammo nanners", "", dice="recycle steal recycle")
    play(game, "roll play:blammo play:nanners")
    assert game.view(0).taken == tokens("recycle")


def test_blammo_on_a_bust_returns_no_token_and_may_bust_again():
    game = table("blammo blammo", "", dice="steal steal steal recycle")
    play(game, "roll play:blammo")
    assert asked(game) == (0, "bust")
    play(game, "play:blammo")
    assert game.view(0).tokens == tokens("steal recycle")


def test_nanners_is_played_only_on_a_bust_and_stops_with_the_tokens_kept():
    game = table("nanners", "", dice="steal recycle steal")
    assert legal(game) == "stop roll"
    assert types(play(game, "roll roll play:nanners")) == "roll roll play"
    assert (asked(game), game.view(0).tokens) == ((0, "resolve"), tokens("steal recycle"))


def test_yum_yum_is_offered_to_its_holders_from_the_left():
    game = table("yum_yum", "yum_yum", "yum_yum", "", active=1, dice="recycle")
    play(game, "stop")
    assert (asked(game), legal(game), game.view(2).phase) == ((2, "yum_yum"), "pass play:yum_yum", "stopped")
    assert (play(game, "pass"), asked(game)) == ([], (0, "yum_yum"))
    assert (play(game, "pass"), asked(game)) == ([], (1, "resolve"))


def test_the_first_yum_yum_forces_a_roll_and_a_later_stop_can_be_answered_too():
    game = table("blammo", "yum_yum", "yum_yum", dice="recycle steal")
    events = play(game, "stop play:yum_yum")
    assert events[1:] == [Event("play", 1, card="yum_yum"), Event("roll", 0, token="steal", bust=False)]
    assert (asked(game), legal(game)) == ((0, "roll"), "stop roll play:blammo")
    play(game, "stop")
    assert asked(game) == (2, "yum_yum")


def test_a_stop_by_nanners_can_be_answered_and_the_forced_roll_can_bust():
    game = table("nanners", "yum_yum", dice="steal steal steal")
    events = play(game, "roll play:nanners play:yum_yum")
    assert types(events) == "roll play play roll bust draw turn roll"
    assert (events[4].seat, hand(game, 0)) == (0, "blammo")


def test_a_forced_sixth_token_earns_the_bonus_turn():
    game = table("", "yum_yum yum_yum", dice=" ".join(Token))
    play(game, "roll roll roll roll stop play:yum_yum")
    assert asked(game) == (0, "resolve") and game.view(0).bonus_earned


def test_feesh_takes_any_discarded_card_but_a_feesh():
    game = table("feesh", "", dice="steal", discard="feesh doggo doggo shiny")
    assert legal(game) == "stop roll play:feesh:shiny play:feesh:doggo"
    assert play(game, "play:feesh:doggo") == [Event("play", 0, card="feesh", take="doggo")]
    assert (hand(game, 0), game.view(1).discard) == ("doggo", {"doggo": 1, "feesh": 2, "shiny": 1})


def test_feesh_on_a_bust_fetches_a_card_that_is_played_at_once():
    game = table("feesh", "", dice="recycle recycle", discard="nanners")
    play(game, "roll play:feesh:nanners play:nanners")
    assert asked(game) == (0, "resolve")


@pytest.mark.parametrize("moment", ["", "roll", "stop", "stop skip:steal"])
def test_feesh_and_shiny_can_be_played_at_each_decision_of_ones_own_turn(moment):
    game = table("feesh shiny", "", dice="steal steal", discard="doggo", up=["", "blammo"])
    play(game, moment)
    assert game.seat == 0 and legal(game).endswith("play:feesh:doggo play:shiny:1:blammo")


def test_the_turn_is_ended_by_choice_while_a_card_can_be_played():
    game = table("feesh", "", holding="", discard="doggo")
    assert legal(game) == "end_turn play:feesh:doggo"
    assert types(play(game, "end_turn")) == "turn roll"


def test_feesh_and_shiny_cannot_be_played_in_anothers_turn():
    game = table("", "feesh shiny yum_yum", dice="steal", discard="doggo", up=["blammo"])
    play(game, "stop")
    assert legal(game) == "pass play:yum_yum"


def test_shiny_names_an_opponents_face_up_card_or_their_face_down_stash():
    game = table("shiny", "", "", dice="steal", up=["feesh", "nanners nanners"], down=["feesh", "", "blammo"])
    assert legal(game) == "stop roll play:shiny:1:nanners play:shiny:2:face_down"
    other = game.copy()
    play(game, "play:shiny:1:nanners")
    assert (hand(game, 0), game.view(0).players[1].face_up) == ("nanners", {"nanners": 1})
    play(other, "play:shiny:2:face_down")
    assert (hand(other, 0), other.view(2).face_down, asked(other)) == ("blammo", {}, (0, "roll"))


@pytest.mark.parametrize("token", Token)
def test_mmm_pie_doubles_each_token_once_a_turn(token):
    game = table("mmm_pie mmm_pie", "blammo blammo", holding=token)
    assert legal(game).endswith(f"play:mmm_pie:{token}")
    play(game, f"play:mmm_pie:{token}")
    assert "play:mmm_pie" not in legal(game)
    while game.view(0).turn == 1:
        assert game.view(0).doubled == (token,)
        game.apply(game.legal_actions[0])
    assert [event.token for event in game.events if event.type in ("resolve", "skip")] == [token, token]
    assert game.view(0).doubled == ()


def test_a_doubled_token_goes_to_the_end_and_its_first_copy_leaves_first():
    game = table("mmm_pie", "", holding="draw_two steal")
    play(game, "play:mmm_pie:draw_two")
    assert (game.view(0).tokens, legal(game)) == (
        tokens("draw_two steal draw_two"),
        "resolve:draw_two skip:steal",
    )
    play(game, "resolve:draw_two")
    assert game.view(0).tokens == tokens("steal draw_two")


def test_mmm_pie_needs_a_token_that_is_still_held():
    game = table("", "", holding="draw_two bandit_mask", deck="mmm_pie doggo blammo")
    play(game, "resolve:draw_two")
    assert legal(game) == "resolve:bandit_mask play:mmm_pie:bandit_mask"


def test_a_doubled_recycle_swaps_for_two_different_tokens_which_can_be_doubled():
    game = table("mmm_pie mmm_pie", "", holding="recycle")
    play(game, "play:mmm_pie:recycle resolve:recycle:draw_two")
    assert "resolve:recycle:draw_two" not in legal(game) and "play:mmm_pie:draw_two" in legal(game)
    play(game, "resolve:recycle:steal")
    assert game.view(0).tokens == tokens("draw_two steal")


def test_a_block_can_be_declined_and_the_blocker_stolen():
    game = table("", "doggo", holding="steal recycle")
    play(game, "resolve:steal:1")
    assert (asked(game), legal(game)) == ((1, "block"), "pass play:doggo")
    assert game.view(1).pending == Steal(0, 1, "hand")
    assert types(play(game, "pass")) == "steal"
    assert (hand(game, 0), asked(game), game.view(0).pending) == ("doggo", (0, "resolve"), None)


@pytest.mark.parametrize(
    ("deck", "drawn"), [("feesh nanners blammo", "feesh nanners"), ("feesh", "feesh"), ("", "")]
)
def test_doggo_blocks_and_draws_what_is_left_of_two(deck, drawn):
    game = table("", "doggo", holding="steal recycle", deck=deck)
    play(game, "resolve:steal:1 play:doggo")
    assert (hand(game, 0), hand(game, 1), asked(game)) == ("", drawn, (0, "resolve"))


def test_a_turn_whose_deck_a_doggo_empties_goes_on_rolling_and_is_the_last():
    game = table("shiny", "doggo", dice="steal steal", deck="feesh", up=["", "blammo"])
    play(game, "play:shiny:1:blammo play:doggo")
    assert asked(game) == (0, "roll")
    assert types(play(game, "roll")) == "roll bust end"


def test_kitteh_steals_from_the_hand_even_against_shiny():
    game = table("shiny nanners", "kitteh", dice="steal", up=["feesh", "blammo"])
    play(game, "play:shiny:1:blammo")
    assert game.view(1).pending == Steal(0, 1, "face_up", "blammo")
    assert play(game, "play:kitteh")[1] == Event("steal", 1, target=0, source="hand", card="nanners")
    assert [player.face_up for player in game.view(0).players] == [{"feesh": 1}, {"blammo": 1}]


def test_kitteh_against_an_empty_hand_only_blocks():
    game = table("", "kitteh blammo", holding="steal recycle")
    assert types(play(game, "resolve:steal:1 play:kitteh")) == "resolve play"
    assert (hand(game, 0), hand(game, 1), asked(game)) == ("", "blammo", (0, "resolve"))


def test_blocks_chain():
    game = table("kitteh nanners", "kitteh doggo", holding="steal recycle")
    play(game, "resolve:steal:1")
    assert legal(game) == "pass play:doggo play:kitteh"
    play(game, "play:kitteh")
    assert (asked(game), game.view(0).pending) == ((0, "block"), Steal(1, 0, "hand"))
    play(game, "play:kitteh play:doggo")
    assert (hand(game, 0), hand(game, 1), asked(game)) == ("nanners", "blammo blammo", (0, "resolve"))


def test_a_block_on_a_bust_leaves_the_bust_to_be_answered():
    game = table("shiny nanners", "doggo", dice="steal steal", down=["", "blammo"])
    play(game, "roll play:shiny:1:face_down")
    assert (game.view(1).phase, game.view(1).pending) == ("bust", Steal(0, 1, "face_down"))
    play(game, "play:doggo")
    assert legal(game) == "bust play:nanners"
