"""What the sandbox costs: games a second, the wait for a first game, and a slow neighbour."""

import subprocess
import time
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import Table
from benchmarks.speed.rig import by_turns, rate_of
from tests.arena_process import SCRIPTS, Commands, User
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until

_THINKING = "from sdk.bots import search as decide\n"
_SLOW = "import time\ndef decide(decision):\n    time.sleep(0.95)\n    return decision.legal_actions[0]\n"

_serials = count(1)


def uploaded_bots() -> Table:
    with TemporaryDirectory() as folder, Commands(Path(folder)) as commands:
        admin = commands.up().admin()

        def pair(source: str, owner: User = admin) -> list[str]:
            return [_upload(owner, source) for _ in range(2)]

        what = "Games a second of two trivial uploads on one worker, against `panda play --jobs 1`"
        for label, source, games in (
            (what, FIRST, 300),
            ("... of two that think as `search` does", _THINKING, 30),
        ):
            measures = partial(_arena_rate, admin, pair(source)), partial(_local_rate, source, games)
            yield [label, *_ratio(*by_turns(3, *measures))]

        quick = pair(FIRST)
        wait_s = max(_seconds_to_first_game(admin, quick[0]) for _ in range(3))
        yield [
            "From sending a Python upload to the end of its first game",
            "the worst of 3",
            f"{wait_s:.1f} s",
        ]

        alone = _arena_rate(admin, quick)
        admin.start(bots=pair(_SLOW, admin.sign_up("slow")), rounds=10)
        beside = _arena_rate(admin, quick, seconds=20)
        what = "Quick uploads' games a second beside an account whose bots use all their time, against alone"
        yield [what, *_ratio(beside, alone)]


def _ratio(measured: float, baseline: float) -> list[str]:
    return [f"{measured:,.1f} : {baseline:,.1f}", f"{measured / baseline:.0%}"]


def _upload(owner: User, source: str) -> str:
    name, headers = f"upload{next(_serials)}", {"Content-Type": "application/zip"}
    upload = owner.call("POST", f"/bots/{name}/uploads", data=zip_of({"bot.py": source}), headers=headers)
    wait_until(lambda: owner.get(f"/uploads/{upload['id']}")["status"] == "passed")
    return name


def _arena_rate(admin: User, bots: list[str], seconds: float = 5) -> float:
    id = admin.start(bots=bots, rounds=10_000)
    wait_until(partial(admin.played, id))
    rate = rate_of(partial(admin.played, id), 0, seconds)
    admin.post(f"/tournaments/{id}/cancel")
    admin.finish(id)
    return rate


def _local_rate(source: str, games: int) -> float:
    """Leave out the time to start, as for the arena, by taking off that of a run of two games."""
    with TemporaryDirectory() as folder:
        Path(folder, "bot.py").write_text(source)

        def seconds(games: int) -> float:
            command = [SCRIPTS / "panda", "play", "bot.py", "bot.py", "--jobs", "1", "--games", str(games)]
            started = time.monotonic()
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            return time.monotonic() - started

        return games / (seconds(games + 2) - seconds(2))


def _seconds_to_first_game(admin: User, opponent: str) -> float:
    started = time.monotonic()
    id = admin.start(bots=[_upload(admin, FIRST), opponent], rounds=1)
    wait_until(partial(admin.played, id))
    seconds = time.monotonic() - started
    admin.finish(id)
    return seconds
