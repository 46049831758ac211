import json
from collections import Counter

import pytest

from engine import CardRule, Game, Rules, RulesError


def test_the_standard_deck_has_53_cards():
    counts = {"shiny": 3, "yum_yum": 5, "feesh": 7, "mmm_pie": 9, "nanners": 11, "blammo": 13}
    assert Counter(Rules().cards) == counts | {"doggo": 3, "kitteh": 2}


def test_options_change_only_what_they_name_and_survive_json():
    rules = Rules(deck={"shiny": {"count": 40}, "feesh": {"points": [99, 0, 0]}, "doggo": {"count": 0}})
    changed = {"shiny": CardRule(40, (3, 0, 0)), "feesh": CardRule(7, (99, 0, 0)), "doggo": CardRule(0)}
    assert rules.deck == Rules().deck | changed
    assert Rules.from_dict(json.loads(json.dumps(rules.to_dict()))) == Rules(deck=rules.deck) == rules


def test_rules_that_spell_out_the_standard_are_the_standard():
    spelled_out = Rules.from_dict({"bonus_turn": True, "deck": {"shiny": {"count": 3}}})
    assert len({spelled_out, Rules.from_dict({}), Rules()}) == 1
    assert Rules(bonus_turn=False) != Rules()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ([], "rules must be an object"),
        ({"bonus": True}, "'bonus'"),
        ({"bonus_turn": 1}, "bonus_turn"),
        ({"deck": None}, "deck must be an object"),
        ({"deck": {"joker": {}}}, "'joker'"),
        ({"deck": {"shiny": 3}}, "deck.shiny must"),
        ({"deck": {"blammo": {"points": [1, 1, 1]}}}, "'points'"),
        *[
            ({"deck": {"shiny": {"count": count}}}, "deck.shiny.count")
            for count in (-1, 41, 2.5, "3", True, None)
        ],
        *[
            ({"deck": {"shiny": {"points": points}}}, "deck.shiny.points")
            for points in ([], [3, 0], [3, 0, 0, 0], [100, 0, 0], [3, -1, 0], [3, 0, False], "300", 3)
        ],
    ],
)
def test_a_bad_option_is_refused_by_name(options, named):
    with pytest.raises(RulesError, match=named):
        Rules.from_dict(options)


@pytest.mark.parametrize("players", [1, 5, "2", 2.0, None])
def test_a_table_seats_two_to_four(players):
    with pytest.raises(RulesError, match="2 to 4"):
        Game(players)


@pytest.mark.parametrize(("players", "dealt"), [(2, 7), (3, 12), (4, 18)])
def test_a_card_must_be_left_after_the_deal(players, dealt):
    def only(blammos):
        return Rules(deck={card: {"count": blammos if card == "blammo" else 0} for card in Rules().deck})

    assert Game(players, rules=only(dealt + 1)).view(0).deck == 1
    with pytest.raises(RulesError, match="one must be left"):
        Game(players, rules=only(dealt))
