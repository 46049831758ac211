"""What holds in every game, over many seeded random ones."""

import random
from collections import Counter
from dataclasses import replace
from itertools import chain, islice

import pytest

from engine import Card, Game, Kind, Rules, score
from engine.actions import ACTIONS
from engine.cards import RANKED, STASHABLE
from engine.chance import Chance
from engine.game import play_back
from sdk.referee.seat import GameSetup, Seat
from tests.engine.tables import random_play

MOST_DECISIONS = 5000


def custom_rules(seed):
    rng = random.Random(seed)
    deck = {card: {"count": rng.choice([0, 1, 2, 5, 9, 40 if seed % 10 == 0 else 3])} for card in Card}
    deck[rng.choice(list(Card))]["count"] = 19
    for card in RANKED:
        deck[card]["points"] = [rng.randrange(100) for _ in range(3)]
    return Rules(rng.random() < 0.5, deck)


def games(count):
    """At every table size, and one in four under custom rules."""
    for seed in range(count):
        yield seed, Game(2 + seed % 3, seed, custom_rules(seed) if seed % 4 == 0 else Rules())


def test_every_game_ends_conserves_its_cards_always_offers_a_choice_and_plays_back():
    played = set()
    for seed, game in games(300):
        everything, position, actions = list(game.rules.cards), game._position, []
        for action in islice(random_play(game, seed), MOST_DECISIONS):
            actions.append(action)
            piles = (position.deck, position.discard, *position.hands, *position.face_down, *position.face_up)
            assert sorted(chain(*piles)) == everything
            assert len(set(game.legal_actions)) == len(game.legal_actions) > 1
            assert game.legal_actions[0].type not in ("play", "match") and not game.legal_actions[0].stash
        assert game.result and not position.deck
        assert STASHABLE.issuperset(chain(*position.face_down, *position.face_up))
        assert play_back(game.players, seed, actions, game.rules).events == game.events
        played.update(actions)
    assert played == set(ACTIONS.values())


@pytest.mark.parametrize("place", [0, -1, 1])
def test_a_game_ends_even_if_everyone_always_picks_the_same_place(place):
    for _, game in games(100):
        for _ in range(MOST_DECISIONS):
            if game.result:
                break
            game.apply(game.legal_actions[place])
        assert game.result


def test_the_events_alone_account_for_every_card_and_the_score():
    for seed, game in games(60):
        list(random_play(game, seed))
        piles = {
            source: [Counter() for _ in range(game.players)] for source in ("hand", "face_down", "face_up")
        }
        hands, discard = piles["hand"], Counter()

        def move(card, source, destination):
            assert source[card] > 0
            source[card] -= 1
            destination[card] += 1

        deck = Counter(game.rules.cards)
        for event in game.events:
            if event.type in ("draw", "reveal"):
                for card in event.cards or [event.card]:
                    move(card, deck, hands[event.seat])
            elif event.type == "stash":
                for card in event.cards:
                    move(
                        card,
                        hands[event.seat],
                        piles["face_up" if event.face_up else "face_down"][event.seat],
                    )
            elif event.type == "steal":
                move(event.card, piles[event.source][event.target], hands[event.seat])
            elif event.type == "play":
                move(event.card, hands[event.seat], discard)
                if event.card == "feesh":
                    move(event.take, discard, hands[event.seat])
        assert [+hand for hand in hands] == [game.view(seat).hand for seat in range(game.players)]
        assert (+discard, +deck) == (game.view(0).discard, {})
        stashes = [down + up for down, up in zip(piles["face_down"], piles["face_up"], strict=True)]
        assert score(stashes, game.rules) == game.result.scores


def test_each_seat_sees_a_hidden_card_only_if_it_is_involved():
    for seed, game in games(30):
        list(random_play(game, seed))
        for seat in range(game.players):
            for whole, seen in zip(game.events, game.view(seat).events, strict=True):
                hidden = {}
                if (
                    whole.type == "steal"
                    and whole.source != "face_up"
                    and seat not in (whole.seat, whole.target)
                ):
                    hidden = {"card": None}
                elif whole.type in ("draw", "stash") and not whole.face_up and seat != whole.seat:
                    hidden = {"cards": None}
                assert seen == (replace(whole, **hidden) if hidden else whole)


def request(game):
    return Seat(GameSetup("1", "unused", game.rules), game, game.seat).ask()


def with_other_secrets(game, seat, rng):
    """The deck and the others' hidden cards dealt anew, with other dice and another hidden history."""
    position = game._position.copy()
    position.chance, position.dice = Chance(str(rng.random())), b""
    hidden = [
        (piles, other) for piles in (position.hands, position.face_down) for other in range(game.players)
    ]
    hidden = [(piles, other) for piles, other in hidden if other != seat]
    pool = [*position.deck, *chain(*(piles[other] for piles, other in hidden))]
    rng.shuffle(pool)
    for piles, other in hidden:
        piles[other] = tuple(sorted(pool.pop() for _ in piles[other]))
    position.deck = tuple(pool)
    for at, event in enumerate(position.events):
        if seat not in (event.seat, event.target):
            if event.type in ("draw", "stash") and not event.face_up:
                position.events[at] = replace(event, cards=tuple(rng.choices(list(Card), k=event.count)))
            elif event.type == "steal" and event.source != "face_up":
                position.events[at] = replace(event, card=rng.choice(list(Card)))
    return Game._at(position)


def test_changing_what_a_seat_may_not_know_never_changes_its_request():
    kinds = set()
    for seed, game in games(60):
        rng = random.Random(seed)
        for _ in random_play(game, seed):
            if rng.random() < 0.05:
                assert request(with_other_secrets(game, game.seat, rng)) == request(game)
                kinds.add(game.kind)
    assert kinds == set(Kind)


def without_an_answer(game, seat, kind):
    """The same game, but that the seat's cards for this question are others, so that it won't be asked."""
    position = game._position.copy()
    unasked = {"yum_yum": ["yum_yum"], "block": ["doggo", "kitteh"], "mask": position.deck[:1]}[kind]
    other = Card.BLAMMO if Card.NANNERS in unasked else Card.NANNERS
    position.hands[seat] = tuple(sorted(other if card in unasked else card for card in position.hands[seat]))
    return Game._at(position)


def test_declining_looks_just_like_not_holding_the_card():
    compared = Counter()
    for seed, game in games(150):
        for action in random_play(game, seed):
            if game.seat != game._position.active or game.kind == "block" or action.type == "roll":
                continue
            declined = game.copy()
            declined.apply(action)
            holder, kind = declined.seat, declined.kind
            if declined.result or kind not in ("yum_yum", "block", "mask") or holder == game.seat:
                continue
            declined.apply("pass")
            unasked = without_an_answer(game, holder, kind)
            unasked.apply(action)
            # A thief sees which card it took, and the holder knows its own hand.
            is_told = kind == "block" and declined.view(game.seat).hand != unasked.view(game.seat).hand
            if holder not in (declined.seat, unasked.seat) and not declined.result and not is_told:
                assert request(unasked) == request(declined)
                compared[kind] += 1
    assert min(compared[kind] for kind in ("yum_yum", "block", "mask")) > 50
