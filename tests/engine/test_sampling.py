import random
from collections import Counter
from dataclasses import replace

import pytest

from engine import Card, Event, Game, Kind, PlayerView, Rules

BLOCKERS = Rules(deck={"doggo": {"count": 12}, "kitteh": {"count": 12}, "shiny": {"count": 10}})
SCARCE = Rules(bonus_turn=False, deck={card: {"count": 3} for card in Card})


def positions(players, games, rules):
    """Every position of some random games, the last included."""
    rng = random.Random(players)
    for seed in range(games):
        game = Game(players, seed, rules)
        while game.result is None:
            game.apply(rng.choice(game.legal_actions))
            yield game


def all_cards(game):
    position = game._position
    piles = (position.deck, position.discard, *position.hands, *position.face_down, *position.face_up)
    return Counter(card for pile in piles for card in pile)


def piles_told_by(events, players):
    """Each seat's hand and face-down stash, from the events alone. No card may leave a pile that lacks it."""
    piles = {(seat, name): [] for seat in range(players) for name in ("hand", "face_down", "face_up")}
    for event in events:
        hand = piles.get((event.seat, "hand"))
        if event.type in ("draw", "reveal"):
            hand += event.cards or [event.card]
        elif event.type == "play":
            hand.remove(event.card)
            hand += [event.take] if event.card == "feesh" else []
        elif event.type == "stash":
            for card in event.cards:
                assert card not in ("doggo", "kitteh")
                hand.remove(card)
                piles[event.seat, "face_up" if event.face_up else "face_down"].append(card)
        elif event.type == "steal":
            piles[event.target, event.source].remove(event.card)
            hand.append(event.card)
    return [(Counter(piles[seat, "hand"]), Counter(piles[seat, "face_down"])) for seat in range(players)]


@pytest.mark.parametrize("rules", [Rules(), BLOCKERS, SCARCE], ids=["standard", "blockers", "scarce"])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_sample_is_a_whole_game_whose_history_the_seat_would_have_seen_the_same(players, rules):
    rng = random.Random(0)
    for game in positions(players, 1, rules):
        seat = rng.choice([game.seat, rng.randrange(players)])
        sample = Game.sample(game.view(seat), rng)
        assert sample.view(seat) == game.view(seat)
        assert sample.result == game.result
        assert all_cards(sample) == Counter(rules.cards)
        views = [sample.view(other, len(sample.events)) for other in range(players)]
        assert piles_told_by(sample.events, players) == [
            (Counter(v.hand), Counter(v.face_down)) for v in views
        ]
        if seat == game.seat:
            assert (sample.seat, sample.kind, sample.legal_actions) == (seat, game.kind, game.legal_actions)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_view_with_part_of_the_history_or_none_can_be_sampled(players):
    rng, kinds = random.Random(0), set()
    for game in positions(players, 3, Rules()):
        if game.result is None:
            since = rng.choice([len(game.events), rng.randrange(len(game.events))])
            view = game.view(rng.randrange(players), since)
            sample = Game.sample(view, rng)
            assert sample.view(view.seat) == view
            assert sample.kind is game.kind
            assert all_cards(sample) == Counter(Rules().cards)
            assert not {Card.DOGGO, Card.KITTEH} & set(sum(sample._position.face_down, ()))
            kinds.add(game.kind)
    assert kinds == set(Kind)


def test_a_sample_plays_on_to_the_end_and_can_be_sampled_by_any_seat():
    rng = random.Random(0)
    game = Game(3, 5)
    while game.result is None:
        game = Game.sample(game.view(game.seat), rng)
        game.apply(rng.choice(game.legal_actions))
    assert all_cards(game) == Counter(Rules().cards)


def test_the_same_rng_gives_the_same_sample_and_another_gives_other_cards_and_dice():
    def future(seed):
        game = Game.sample(Game(2, 1).view(0), random.Random(seed))
        while game.result is None:
            game.apply(game.legal_actions[0])
        return [event for event in game.events if event.type == "roll"], game.events[1].cards

    assert future(1) == future(1)
    rolls, hands = zip(future(1), future(2), strict=True)
    assert rolls[0] != rolls[1]
    assert hands[0] != hands[1]


def test_an_unseen_card_is_as_likely_in_one_place_as_in_another():
    view, rng = Game(2, 1).view(0), random.Random(0)
    unseen = Counter(Rules().cards) - Counter(view.hand)
    hands = Counter()
    for _ in range(1500):
        hands.update(Game.sample(view, rng).view(1).hand)
    for card, count in unseen.items():
        assert hands[card] / hands.total() == pytest.approx(count / unseen.total(), abs=0.02)


def test_a_card_seen_before_a_face_down_stash_is_in_the_hand_or_the_stash():
    start, rng = Game(2, 1).view(0), random.Random(0)
    events = [*start.events, Event("reveal", 1, card=Card.SHINY), Event("stash", 1, count=1, face_up=False)]
    view = replace(
        start, deck=start.deck - 1, players=[start.players[0], PlayerView(4, 1, {})], events=events
    )
    theirs = [Game.sample(view, rng).view(1) for _ in range(100)]
    places = {(Card.SHINY in seen.hand, Card.SHINY in seen.face_down) for seen in theirs}
    assert (False, False) not in places
    assert {(True, False), (False, True)} <= places


@pytest.mark.parametrize(
    "change",
    [{"deck": 3}, {"hand": {Card.KITTEH: 3}}, {"events": [Event("reveal", 1, card=Card.KITTEH)] * 3}],
)
def test_an_impossible_view_is_refused(change):
    with pytest.raises(ValueError, match="No game leads to this view"):
        Game.sample(replace(Game(2, 1).view(0), **change), random.Random(0))
