import random
from collections import Counter
from dataclasses import replace

import pytest

from engine import Card, Event, Game, PlayerView, Source
from engine.knowledge import Known, knowledge_of

NANNERS, DOGGO, FEESH = Card.NANNERS, Card.DOGGO, Card.FEESH


def after(events, *sizes):
    """What seat 0 knows after these events, when its opponents have these hand and face-down sizes."""
    view = Game(len(sizes) + 1).view(0)
    players = [PlayerView(0, 0, {}), *(PlayerView(hand, face_down, {}) for hand, face_down in sizes)]
    return knowledge_of(replace(view, hand={}, players=players, events=events))


def shown(card, seat=1):
    return Event("reveal", seat, card=card)


def stashed(count):
    return Event("stash", 1, count=count, face_up=False)


@pytest.mark.parametrize(
    "event",
    [
        shown(NANNERS),
        Event("play", 1, card=FEESH, take=NANNERS),
        Event("steal", 1, target=0, source=Source.HAND, card=NANNERS),
        Event("steal", 1, target=0, source=Source.FACE_UP, card=NANNERS),
    ],
)
def test_a_card_seen_to_enter_a_hand_is_known_and_no_longer_unseen(event):
    knowledge = after([event], (3, 0))
    assert knowledge.seats[1] == Known({NANNERS: 1}, {}, {})
    assert knowledge.unseen[NANNERS] == 10


def test_a_known_card_that_is_played_is_forgotten():
    assert after([shown(NANNERS), Event("play", 1, card=NANNERS)], (3, 0)).seats[1] == Known({}, {}, {})


def test_a_face_down_stash_puts_a_known_card_in_doubt():
    assert after([shown(NANNERS), stashed(1)], (3, 1)).seats[1] == Known({}, {}, {NANNERS: 1})


def test_a_doggo_is_never_taken_to_be_stashed():
    knowledge = after([shown(DOGGO), shown(NANNERS), stashed(1)], (1, 1))
    assert knowledge.seats[1] == Known({DOGGO: 1}, {NANNERS: 1}, {})


def test_a_card_in_doubt_is_in_the_stash_once_the_hand_is_empty():
    events = [shown(NANNERS), stashed(1), Event("play", 1, card=Card.BLAMMO)]
    assert after(events, (0, 1)).seats[1] == Known({}, {NANNERS: 1}, {})


def test_a_steal_between_others_loses_a_cards_owner_but_it_stays_seen():
    knowledge = after([shown(NANNERS), Event("steal", 2, target=1, source=Source.HAND)], (2, 0), (2, 0))
    assert knowledge.seats[1:] == (Known({}, {}, {}),) * 2
    assert knowledge.unseen[NANNERS] == 10


@pytest.mark.parametrize("players", [2, 3, 4])
def test_what_is_known_is_true_from_any_part_of_the_history(players):
    rng, facts = random.Random(players), 0
    for seed in range(8):
        game = Game(players, seed)
        while game.result is None:
            game.apply(rng.choice(game.legal_actions))
            since = rng.choice([0, 0, rng.randrange(len(game.events) + 1)])
            knowledge = knowledge_of(game.view(rng.randrange(players), since))
            assert Counter(game._position.deck) <= Counter(knowledge.unseen)
            for seat, known in enumerate(knowledge.seats):
                truth = game.view(seat, len(game.events))
                hand = Counter(truth.hand)
                stash = Counter(truth.face_down) + Counter(truth.players[seat].face_up)
                assert Counter(known.hand) <= hand
                assert Counter(known.stash) <= stash
                assert (
                    Counter(known.hand) + Counter(known.stash) + Counter(known.hand_or_stash) <= hand + stash
                )
                facts += len(known.hand_or_stash)
    assert facts > 100
