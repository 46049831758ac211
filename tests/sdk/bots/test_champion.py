"""`champion`, its judgements, and its name."""

import random
import subprocess
import sys

import numpy as np
import pytest

from engine import Action, Game, Kind
from engine.actions import ACTIONS
from sdk.bots import champion, counting
from sdk.bots.judge import judge, judge_view
from sdk.bots.judging.afterstates import afterstates, move_number
from sdk.bots.judging.situation import situation_of
from sdk.bots.reasons import in_words
from sdk.bots.self_play import SelfPlayGame, play_out
from sdk.local.entrants import parse_entrant
from tests.engine.tables import random_play


def test_it_outscores_counting():
    """Telling it from `search` takes the thousands of games of benchmarks/house_bots.py."""
    lead = 0
    for number in range(16):
        game, seat = Game(2, number // 2), number % 2
        play_out(game, [counting, champion] if seat else [champion, counting])
        lead += game.result.scores[seat] - game.result.scores[1 - seat]
    assert lead > 16


def test_a_judgement_values_every_legal_action_and_gives_a_reason_in_plain_words():
    game, kinds = Game(4, 1), set()
    for _ in random_play(game, 1):
        decision = SelfPlayGame(game).decision(game.seat)
        judgement = judge(decision)
        kinds.add(decision.kind)
        assert {value.action for value in judgement.values} == set(game.legal_actions)
        assert all(0 <= value.win_chance <= 1 for value in judgement.values)
        assert judgement.points_lost(champion(decision).action) == 0
        reason = judgement.reason(["Ann", "Bo", "Cy", "Di"])
        assert reason.lower().startswith(in_words(judgement.best.action, ["Ann", "Bo", "Cy", "Di"]).lower())
        assert "_" not in reason and "None" not in reason and "seat" not in reason
    assert kinds == set(Kind)


def test_cards_that_the_seat_has_not_seen_change_nothing():
    game, rng = Game(3, 2), random.Random(2)
    for _ in range(60):
        game.apply(rng.choice(game.legal_actions))
    view = game.view(game.seat)
    other = Game.sample(view, rng)
    assert other.events != game.events
    assert judge_view(other.view(game.seat), other.legal_actions) == judge_view(view, game.legal_actions)


def test_an_action_that_leaves_nothing_to_chance_has_the_afterstate_that_the_engine_gives():
    game, checked = Game(3, 4), set()
    for _ in random_play(game, 4):
        for action in game.legal_actions:
            after, seat = game.copy(), game.seat
            after.apply(action)
            news = [event.type for event in after.events[len(game.events) :]]
            is_all = news == [action.type] + ["stash"] * bool(action.stash)
            if is_all and after.seat == seat and game.kind is Kind.RESOLVE and game.view(seat).deck:
                moves = np.array([move_number(action, seat, 3)])
                expected = afterstates(situation_of(game.view(seat)), moves, 3)[:, 0]
                assert np.abs(situation_of(after.view(seat)) - expected).max() < 1e-5, action
                checked.add(action.card or action.token)
    assert checked >= {"feesh", "mmm_pie", "recycle", "stash_two", "draw_or_stash", "steal"}


def test_no_two_actions_have_the_same_words_unless_they_do_the_same():
    words = [
        in_words(action) for action in ACTIONS.values() if not action.id.startswith("resolve:draw_or_stash:")
    ]
    assert len(set(words)) == len(words)
    assert in_words(Action.from_id("resolve:stash_two:feesh+feesh")) == "stash two Feesh"


@pytest.mark.process
def test_numpy_is_loaded_as_champion_is_imported_and_no_sooner():
    code = "import sys; from sdk.bots import search; print('numpy' in sys.modules);"
    code += "from sdk.bots import champion; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "True"]


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("champion.py", "file"),
        ("champion/bot.py", "folder"),
        ("champion/__init__.py", "module"),
        ("installed/champion.py", "module"),
        ("champion/notes.txt", "house"),
    ],
)
def test_a_users_own_champion_wins_over_the_house_bot(tmp_path, monkeypatch, file, kind):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "installed")
    assert parse_entrant("champion").kind == kind
