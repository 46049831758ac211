import sys

import pytest

from tests.sdk.cli.terminal_session import FIRST, ROOT, panda, panda_json, running, write

pytestmark = pytest.mark.process


def test_a_local_bot_is_checked_over_http_and_told_which_kinds_it_gets_wrong():
    result = panda_json("check", write("bot.py", "def decide(decision):\n    return 'pass'\n"), status=1)
    assert result["ok"] is False
    assert [check["name"] for check in result["checks"] if not check["ok"]] == ["roll", "bust", "resolve"]


def test_a_local_bot_may_take_longer_to_load_than_a_decision_may(monkeypatch):
    monkeypatch.setattr("sdk.referee.check.WAKE_UP_MS", 2000)
    slow = "import multiprocessing, time\nif multiprocessing.parent_process():\n    time.sleep(2.1)\n"
    assert panda_json("check", write("bot.py", slow + FIRST), "--max-games", 1)["ok"]


def test_the_example_without_the_sdk_is_ready():
    with running(sys.executable, ROOT / "examples/stdlib_bot.py", "0") as (_, url):
        assert panda("check", url).stdout.endswith("The bot is ready.\n")


def test_the_flask_example_is_ready_at_its_path_and_a_wrong_one_is_not_repeated(monkeypatch):
    monkeypatch.setenv("PANDA_SECRET", "a secret")
    flask = [sys.executable, "-m", "flask", "--app", ROOT / "examples/flask_app.py", "run", "--port", "0"]
    with running(*flask) as (_, url):
        assert panda_json("check", f"{url}/bot")["ok"]
        told = panda("check", f"{url}/elsewhere?token=abc", status=1).output
    assert "wrong path" in told
    assert "abc" not in told


def test_a_program_that_crashes_gets_no_advice_about_web_servers():
    program = write("crash.py", "import sys; sys.stdin.readline(); sys.exit(3)")
    output = panda("check", f'cmd:"{sys.executable}" {program}', status=1).output
    assert "crash or error" in output and "404" not in output
