"""What holds for every house bot."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import product

import pytest

from engine import Card, Game, Kind, Rules
from engine.cards import RANKED
from sdk import Reply
from sdk.authoring.reader import SeatReader
from sdk.bots import HOUSE_BOTS
from sdk.bots.self_play import SelfPlayGame, action_of, play_out
from sdk.referee.seat import GameSetup, Seat
from tests.engine.tables import random_play

every_bot = pytest.mark.parametrize("bot", HOUSE_BOTS.values(), ids=HOUSE_BOTS)


def deck_of(**counts):
    return Rules(deck={card: {"count": counts.get(card, 0)} for card in Card})


OTHER_RULES = {
    "no bonus turn": Rules(bonus_turn=False),
    "no points": Rules(deck={card: {"points": [0, 0, 0]} for card in RANKED}),
    "last place pays": Rules(deck={card: {"points": [0, 1, 99]} for card in RANKED}),
    "one card left for four": deck_of(feesh=5, shiny=5, mmm_pie=5, kitteh=4),
    "nothing to stash": deck_of(doggo=15, kitteh=15),
    "only thieves": deck_of(shiny=15, feesh=10, kitteh=5),
    **{f"only {card}": deck_of(**{card: 30}) for card in (*RANKED, Card.BLAMMO)},
}

ANSWER_IN_ANOTHER_PROCESS = """
import json, pickle, sys
from sdk.authoring.reader import SeatReader
from sdk.bots import HOUSE_BOTS

readers = [SeatReader() for _ in range(4)]
backwards = [readers[seat].read(request) for seat, request in pickle.load(sys.stdin.buffer)][::-1]
print(json.dumps({name: [repr(bot(each)) for each in backwards][::-1] for name, bot in HOUSE_BOTS.items()}))
"""


@cache
def questions():
    """The decisions of a game of house bots, and for each, its seat and the request that the arena sends."""
    game, bots = Game(4, "questions"), list(HOUSE_BOTS.values())
    self_play, seats = SelfPlayGame(game), [Seat(GameSetup("a-game", ""), game, seat) for seat in range(4)]
    decisions, requests = [], []
    while game.result is None:
        decisions.append(self_play.decision(game.seat))
        requests.append((game.seat, seats[game.seat].ask()))
        seats[game.seat].answered(1, None)
        self_play.apply(action_of(bots[game.seat](decisions[-1])))
    assert {decision.kind for decision in decisions} == set(Kind)
    return decisions, requests


@cache
def answers_and_decisions(bot):
    """Its answers to copies of those decisions, and the copies as it left them."""
    decisions = deepcopy(questions()[0])
    return [bot(decision) for decision in decisions], decisions


def answers(bot):
    return answers_and_decisions(bot)[0]


@every_bot
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_bot_plays_whole_games_legally(bot, players):
    game = Game(players)
    play_out(game, [bot] * players)
    assert sum(game.result.scores) > 0


@pytest.mark.parametrize("rules", OTHER_RULES.values(), ids=OTHER_RULES)
def test_each_bot_has_a_legal_answer_wherever_random_play_leads_under_other_rules(rules):
    for players in 2, 4:
        game = Game(players, players, rules)
        self_play = SelfPlayGame(game)
        decisions = [self_play.decision(game.seat) for _ in random_play(game, players)]
        # The oddest positions are the last, when the deck has run out.
        for decision, bot in product(decisions[:-10:5] + decisions[-10:], HOUSE_BOTS.values()):
            assert action_of(bot(decision)) in decision.legal_actions


@every_bot
def test_a_bot_that_missed_the_games_history_still_answers_legally(bot):
    for _, request in questions()[1]:
        decision = SeatReader().read(request)
        assert action_of(bot(decision)) in decision.legal_actions
    assert decision.history == []


@pytest.mark.process
def test_the_requests_alone_give_the_same_answers_in_another_process_and_order():
    output = subprocess.check_output(
        [sys.executable, "-c", ANSWER_IN_ANOTHER_PROCESS],
        input=pickle.dumps(questions()[1]),
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )
    assert json.loads(output) == {name: list(map(repr, answers(bot))) for name, bot in HOUSE_BOTS.items()}


@every_bot
def test_neither_the_clock_nor_other_threads_change_an_answer(bot):
    hurried = [
        replace(decision, reserve_ms=0, game=replace(decision.game, id="another", timeout_ms=50))
        for decision in questions()[0]
    ]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(bot, hurried)) == answers(bot)


@every_bot
def test_a_bot_leaves_its_decision_as_it_was(bot):
    assert answers_and_decisions(bot)[1] == questions()[0]


@pytest.mark.parametrize("name", ["counting", "search", "champion"])
def test_a_thinking_bot_gives_reasons_that_fit_in_a_note(name):
    notes = [answer.note for answer in answers(HOUSE_BOTS[name]) if isinstance(answer, Reply)]
    assert len(notes) > 10
    assert all(0 < len(note) <= 200 for note in notes)


def test_self_play_gives_what_the_protocol_gives():
    readers = [SeatReader() for _ in range(4)]
    for decision, (seat, request) in zip(*questions(), strict=True):
        sent = readers[seat].read(request)
        assert decision == replace(sent, game=replace(sent.game, id="self-play"), last=None)
