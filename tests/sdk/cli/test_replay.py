import asyncio
import gzip
import json
import re
import threading
from contextlib import chdir
from pathlib import Path

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from sdk.referee.game import play_game
from sdk.referee.replay import Replay, ReplayPlayer, make_replay
from sdk.referee.seat import GameSetup
from sdk.review.analysis import analyse
from sdk.viewer import standalone_html
from tests.sdk.cli.terminal_session import SHORT, panda, panda_json, write

pytestmark = pytest.mark.process

BOT = """
import random
from sdk import Bot, Reply
class Rocky(Bot):
    calls = 0
    def decide(self, decision):
        self.calls += 1
        note = f"{self.calls} {decision.memory} {len(decision.history)}"
        return Reply(random.choice(decision.legal_actions), note=note, memory=(decision.memory or 0) + 2)
"""


@pytest.fixture(scope="module")
def one_game(tmp_path_factory):
    """What `panda play` told of it, and its replay."""
    with chdir(tmp_path_factory.mktemp("game")):
        result = panda("play", write("bot.py", BOT), "cautious", *SHORT, "--seed", 1, "--replay", "game.json")
        return result.stdout, Path("game.json").read_bytes()


@pytest.fixture
def told(one_game):
    """It leaves bot.py and game.json in the test's folder."""
    text, replay = one_game
    write("bot.py", BOT)
    write("game.json", replay)
    return text


@pytest.fixture
def replay(told):
    return json.loads(Path("game.json").read_bytes())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_replay_is_retold_as_it_was_played_however_it_was_saved(told, replay, encoding, indent):
    write("saved.json", f"\n{json.dumps(replay, indent=indent)}\n".replace("\n", "\r\n").encode(encoding))
    assert panda("replay", "saved.json").stdout == told.rpartition("\n1 game")[0]


def test_a_seats_retelling_hides_what_it_did_not_see(told):
    seen = panda("replay", "game.json", "--seat", 1).stdout
    assert "bot draws 3 cards." in seen
    assert " bot: " in told
    assert " bot: " not in seen


def test_a_game_is_picked_from_many(replay):
    write("many.jsonl", "".join(json.dumps(replay | {"id": name}) + "\n" for name in "abc"))
    assert panda_json("replay", "many.jsonl", "--game", 2)["id"] == "b"
    assert "game 1 of 3. Choose another with --game" in panda("replay", "many.jsonl").stderr
    assert panda("replay", "game.json").stderr == ""
    assert "no game 4 in it: it has 3" in panda("replay", "many.jsonl", "--game", 4, status=1).stderr


def test_a_bot_asked_again_is_just_as_it_was_by_either_numbering(told):
    number, action, note = re.findall(r'#(\d+)  bot: (\S+)  "(.*)"', told)[9]
    for numbering in (["--decision", number], ["--seat", 0, "--decision", 10]):
        again = panda_json("replay", "game.json", "--bot", "bot.py", *numbering)
        assert (again["action"], again["played"], again["note"]) == (action, action, note)
        assert again["request"]["decision"]["number"] == 10


def test_a_breakpoint_stops_at_that_decision_alone(told, monkeypatch):
    monkeypatch.setenv("PYTHONBREAKPOINT", "print")
    write("debug.py", "def decide(d):\n    breakpoint(d.number)\n    print('asked')\n    return 1 / 0\n")
    result = panda("replay", "game.json", "--bot", "debug.py", "--seat", 0, "--decision", 5, status=1)
    assert result.stdout == "5\nasked\n"
    assert "ZeroDivisionError" in result.stderr


def test_a_replay_is_fetched_from_a_games_page_or_the_api(replay):
    @Request.application
    def arena(request):
        if request.path != "/api/v1/games/g-1/replay":
            return Response(json.dumps({"detail": "No such game.\x1b[2J"}), 404)
        return Response(gzip.compress(json.dumps(replay).encode()), headers={"Content-Encoding": "gzip"})

    server = make_server("127.0.0.1", 0, arena)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    try:
        for url in (f"http://{host}/api/v1/games/g-1/replay", f"{host}/games/g-1#12"):
            assert panda_json("replay", url) == replay
        assert "No such game.\ufffd" in panda("replay", f"http://{host}/games/g-2", status=1).stderr
    finally:
        server.shutdown()


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["gone.json"], 1, "gone.json: No such file"),
        (["~$game.json"], 1, "No such file"),
        (["http://arena.invalid/bots/rocky"], 1, "address of a bot, not of a game"),
        (["arena.invalid/api/v1/bots/rocky/games"], 1, "address of a bot, not of a game"),
        (["bot.py"], 1, "can't be read"),
        (["game.json", "--bot", "bot.py"], 2, "needs a --decision"),
        (["game.json", "--bot", "bot.py", "--decision", 9999], 1, "has decisions 1 to"),
        (["game.json", "--seat", 2], 2, "seats 0 to 1"),
    ],
)
def test_what_cannot_be_replayed_says_why(told, args, status, message):
    assert message in panda("replay", *args, status=status).stderr


def test_a_page_opens_on_the_seat_given_and_is_not_taken_for_a_replay(told):
    panda("replay", "game.json", "--seat", 1, "--html", "game.html")
    replay = Replay.from_json(Path("game.json").read_bytes())
    page, analysis = Path("game.html").read_text(encoding="utf-8"), analyse(replay)
    assert page == standalone_html(replay, 1, analysis) != standalone_html(replay, None, analysis)
    assert "a web page, not a replay" in panda("replay", "game.html", status=1).stderr


def test_a_withdrawn_bots_game_is_told_as_not_played():
    setup = GameSetup("game", "seed")
    outcome = asyncio.run(play_game(setup, [None, object()]))
    players = [ReplayPlayer("gone"), ReplayPlayer("here")]
    write("game.json", make_replay(setup, players, outcome.moves, outcome.result).to_json())
    told = panda("replay", "game.json").stdout
    assert told == "gone had been withdrawn, and forfeited.\nThe game was not played.\nhere wins.\n"
