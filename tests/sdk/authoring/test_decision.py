from collections import Counter
from dataclasses import replace

from engine import Card, Event, Game, Phase, PlayerView, Token
from sdk.authoring.decision import Decision, GameInfo


def decision_with(**state):
    game = Game(2, 1)
    view = replace(game.view(0), **state)
    info = GameInfo("test", 2, 1000, game.rules)
    return Decision(info, 0, 1, game.kind, 5000, view, [], game.legal_actions, None, None)


def test_the_chance_of_a_bust_is_a_sixth_for_each_token_held():
    assert decision_with(tokens=(Token.STEAL, Token.RECYCLE, Token.DRAW_TWO)).bust_chance == 0.5


def test_there_is_no_chance_of_a_bust_while_resolving():
    assert decision_with(phase=Phase.RESOLVE).bust_chance == 0


def test_at_the_deal_only_your_own_hand_has_been_seen():
    decision = decision_with()
    assert Counter(decision.unseen) + Counter(decision.state.hand) == Counter(decision.game.rules.cards)


def test_without_history_all_that_is_out_of_sight_is_unseen():
    decision = decision_with(events=[], hand={Card.KITTEH: 1}, discard={Card.KITTEH: 1, Card.SHINY: 1})
    assert Card.KITTEH not in decision.unseen
    assert decision.unseen[Card.SHINY] == 2
    assert decision.known[1].hand == {}


def test_scores_count_your_whole_stash_and_what_is_known_of_the_others():
    decision = decision_with(
        face_down={Card.NANNERS: 1, Card.BLAMMO: 2},
        players=[PlayerView(3, 3, {Card.NANNERS: 1}), PlayerView(0, 4, {Card.NANNERS: 1, Card.SHINY: 1})],
        events=[Event("reveal", 1, card=Card.FEESH), Event("stash", 1, count=1, face_up=False)],
    )
    assert decision.known[1].stash == {Card.NANNERS: 1, Card.SHINY: 1, Card.FEESH: 1}
    assert decision.scores == (7 + 2, 3 + 5)
