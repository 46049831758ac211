import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine import Game
from engine.cards import CARDS
from sdk.bots import search, value
from sdk.bots.forecast import Forecast
from sdk.bots.self_play import SelfPlayGame, play_out
from tests.engine.tables import random_play

SCRIPT = str(Path(__file__).parents[3] / "scripts" / "fit-search")


@pytest.fixture
def script():
    yield runpy.run_path(SCRIPT)
    value.use_weights(value.WEIGHTS_FILE)


def test_search_reads_a_position_as_the_fit_does(script, tmp_path):
    game = Game(3, 1)
    model = script["Model"](script["inputs_of"](game, 0)[0].shape[-1], np.random.default_rng(1))
    model.save(tmp_path / "weights.json")
    value.use_weights(tmp_path / "weights.json")
    for _ in random_play(game, 1):
        decision = SelfPlayGame(game).decision(0)
        inputs, playing = script["inputs_of"](game, 0)
        _, points, side_effects = model.predict(inputs[None], playing)
        table = value.table_inputs(decision, Forecast(decision).rivals)
        hand = [decision.state.hand.get(card, 0) for card in CARDS]
        parts = value.Value(decision, table, decision.state.deck)
        total = sum(parts.of(part, held) for part, held in enumerate([*hand, sum(hand)]))
        assert total == pytest.approx(points.sum() + side_effects.sum(), abs=0.01)


def test_the_shipped_weights_have_the_shape_that_the_fit_writes(script, tmp_path):
    def shapes(file):
        return [{name: np.shape(rows) for name, rows in net.items()} for net in json.loads(file.read_text())]

    inputs, _ = script["inputs_of"](Game(), 0)
    script["Model"](inputs.shape[-1], np.random.default_rng(1)).save(tmp_path / "weights.json")
    assert shapes(value.WEIGHTS_FILE) == shapes(tmp_path / "weights.json")


def test_fitting_lowers_the_error(script):
    samples = script["samples_of"](script["games_of_round"](0, 8, None))
    model = script["Model"](samples.inputs.shape[-1], np.random.default_rng(1))

    def error():
        return np.square(model.predict(samples.inputs, samples.playing)[1] - samples.leads).mean()

    before = error()
    model.fit(samples, 300, 0.01)
    assert error() < before / 2


@pytest.mark.process
def test_a_fit_elsewhere_gives_weights_that_play_and_leaves_the_shipped_ones(script, tmp_path):
    shipped, out, kept = value.WEIGHTS_FILE.read_bytes(), tmp_path / "weights.json", tmp_path / "games"
    subprocess.run([sys.executable, SCRIPT, "2", "1", "--out", out, "--keep", kept], check=True)
    assert value.WEIGHTS_FILE.read_bytes() == shipped
    assert sorted(file.name for file in kept.iterdir()) == ["round-0-2.json", "round-1-1.json"]
    before = play_out(Game(), [search, search])
    value.use_weights(out)
    assert play_out(Game(), [search, search]) != before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["10", "0"], "at least one game"), (["--out", "no/such/weights.json"], "no folder no/such")],
)
def test_a_bad_argument_is_refused_before_any_game(script, monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(sys, "argv", [SCRIPT, *arguments])
    with pytest.raises(SystemExit):
        script["main"]()
    assert message in capsys.readouterr().err
