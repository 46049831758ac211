import pytest

from engine import Event, Mask
from tests.engine.tables import asked, hand, legal, play, table, tokens, types


def test_tokens_are_offered_in_the_order_held_and_resolved_in_any():
    game = table("", "", holding="steal draw_two bandit_mask")
    assert legal(game) == "skip:steal resolve:draw_two resolve:bandit_mask"
    play(game, "resolve:draw_two")
    view = game.view(0)
    assert (view.tokens, view.taken) == (tokens("steal bandit_mask"), tokens("steal draw_two bandit_mask"))


@pytest.mark.parametrize(
    ("deck", "drawn"), [("nanners blammo doggo", "blammo nanners"), ("nanners", "nanners"), ("", "")]
)
def test_draw_two_takes_what_is_left(deck, drawn):
    game = table("", "", holding="draw_two recycle", deck=deck)
    assert types(play(game, "resolve:draw_two")) == ("resolve draw" if drawn else "resolve")
    assert hand(game, 0) == drawn


def test_stash_two_offers_each_way_once_and_no_doggo_or_kitteh():
    assert legal(table("nanners nanners blammo doggo kitteh", "", holding="stash_two")).split() == [
        "skip:stash_two",
        "resolve:stash_two:blammo",
        "resolve:stash_two:nanners",
        "resolve:stash_two:blammo+nanners",
        "resolve:stash_two:nanners+nanners",
    ]


def test_stash_two_stashes_face_down():
    game = table("nanners nanners blammo", "", holding="stash_two")
    play(game, "resolve:stash_two:blammo+nanners")
    assert (hand(game, 0), game.view(0).face_down) == ("nanners", {"blammo": 1, "nanners": 1})


def test_with_an_empty_hand_there_is_nothing_to_stash():
    assert legal(table("", "", holding="stash_two draw_or_stash")) == "skip:stash_two resolve:draw_or_stash"
    assert types(table("", "", holding="stash_two").events) == "skip turn roll"


@pytest.mark.parametrize(
    ("ending", "held", "stashed"), [("", "blammo kitteh nanners", {}), (":nanners", "kitteh", {"nanners": 1})]
)
def test_draw_or_stash_does_one_or_the_other(ending, held, stashed):
    game = table("nanners kitteh", "", holding="draw_or_stash")
    assert legal(game) == "resolve:draw_or_stash resolve:draw_or_stash:nanners"
    play(game, f"resolve:draw_or_stash{ending}")
    assert (hand(game, 0), game.view(0).face_down) == (held, stashed)


def test_steal_takes_from_an_opponent_who_has_a_card():
    game = table("blammo", "", "nanners", holding="steal")
    assert legal(game) == "skip:steal resolve:steal:2"
    assert play(game, "resolve:steal:2")[1] == Event("steal", 0, target=2, source="hand", card="nanners")
    assert (hand(game, 0), hand(game, 2)) == ("blammo nanners", "")


def test_recycle_swaps_for_a_token_not_taken_this_turn_even_if_resolved():
    game = table("", "", holding="draw_two steal bandit_mask recycle")
    play(game, "resolve:draw_two skip:steal resolve:bandit_mask")
    assert legal(game) == "skip:recycle resolve:recycle:stash_two resolve:recycle:draw_or_stash"
    play(game, "resolve:recycle:stash_two")
    assert (game.view(0).tokens, game.view(0).taken[-1]) == (("stash_two",), "stash_two")


def test_recycle_with_nothing_left_to_take_can_only_be_skipped():
    game = table("", "", holding="recycle draw_two stash_two draw_or_stash steal bandit_mask")
    assert [id for id in legal(game).split() if "recycle" in id] == ["skip:recycle"]


def test_recycling_into_the_sixth_token_earns_no_bonus_turn():
    game = table("", "", dice="recycle draw_two stash_two draw_or_stash steal")
    play(game, "roll roll roll roll stop resolve:recycle:bandit_mask")
    assert len(game.view(0).taken) == 6 and not game.view(0).bonus_earned


def test_a_mask_asks_the_holders_from_the_left_and_draws_for_each_match():
    hands = "nanners", "nanners nanners", "", "nanners"
    game = table(*hands, active=2, holding="bandit_mask recycle", deck="nanners blammo doggo kitteh")
    assert play(game, "resolve:bandit_mask")[1:] == [Event("reveal", 2, card="nanners")]
    assert (asked(game), legal(game), game.view(3).pending) == ((3, "mask"), "pass match", Mask("nanners", 0))
    assert play(game, "match") == [Event("stash", 3, count=1, face_up=True, cards=("nanners",))]
    assert (asked(game), game.view(0).pending) == ((0, "mask"), Mask("nanners", 1))
    assert types(play(game, "pass match")) == "stash draw"
    assert (hand(game, 1), hand(game, 2)) == ("nanners", "blammo doggo nanners")
    assert (asked(game), game.view(2).pending) == ((2, "resolve"), None)
    assert [player.face_up for player in game.view(2).players] == [{}, {"nanners": 1}, {}, {"nanners": 1}]


@pytest.mark.parametrize("card", ["doggo", "kitteh"])
def test_a_mask_that_shows_a_blocker_cannot_be_matched(card):
    game = table("", card, holding="bandit_mask recycle", deck=f"{card} blammo")
    play(game, "resolve:bandit_mask")
    assert (asked(game), hand(game, 0)) == ((0, "resolve"), card)


@pytest.mark.parametrize(("deck", "drawn"), [("nanners", "nanners"), ("nanners blammo", "blammo nanners")])
def test_the_deck_can_run_out_in_the_middle_of_a_mask(deck, drawn):
    game = table("", "nanners", "nanners", holding="bandit_mask", deck=deck)
    play(game, "match match")
    assert (hand(game, 0), game.result.scores) == (drawn, (0, 6, 6))


def test_a_mask_on_an_empty_deck_shows_nothing():
    game = table("", "blammo", holding="bandit_mask recycle", deck="")
    assert types(play(game, "resolve:bandit_mask")) == "resolve"
