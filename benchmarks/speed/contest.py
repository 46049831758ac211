"""A contest: a rush of hand-ins just before a deadline, and then the stage that they play."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.core.model import rfc3339
from benchmarks.markdown import Table
from tests.arena_process import Commands, User
from tests.uploads import zip_of
from tests.waiting import wait_until

RUSH_S = 10
LAST_SENT_BEFORE_S = 0.5
PATIENCE_S = 3600
_STAGE = "/contest/stages/final"


def contest(teams: int = 100, games_each: int = 200) -> Table:
    with TemporaryDirectory() as folder, Commands(Path(folder)) as commands:
        admin = commands.run("arena", "up", "--port", 0).admin()
        commands.run("panda", "new", "starter").process.wait()
        starter = (commands.folder / "starter.py").read_text()
        roster = "id\n" + "".join(f"s{number}\n" for number in range(teams))
        people = admin.call("POST", "/contest/roster", data=roster)["people"]
        wait_until(lambda: admin.get("/sandbox")["available"])

        deadline = time.time() + RUSH_S + 1  # With a second to get ready.
        admin.post("/contest/stages", name="final", deadline=rfc3339(deadline))

        def hand_in(number: int) -> tuple[float, float]:
            """Send one team's entry at its moment in the rush. Give when it left, and the reply's wait."""
            moment = deadline - LAST_SENT_BEFORE_S - (RUSH_S - LAST_SENT_BEFORE_S) * number / teams
            # No two entries are the same files, which the arena would store only once.
            files = zip_of({"bot.py": f"{starter}\n# Team {number}\n"})
            student = User(admin.url, people[number]["key"])
            time.sleep(max(0, moment - time.time()))
            sent_at = time.time()
            student.call("POST", "/contest/hand-ins", data=files)
            return sent_at, time.time() - sent_at

        with ThreadPoolExecutor(teams) as pool:
            last_sent_at, slowest_s = map(max, zip(*pool.map(hand_in, range(teams)), strict=True))
        statuses = admin.everything("/contest/teams")
        in_time = sum("final" in team["last_hand_in"]["counts_for"] for team in statuses)
        rush = f"the last sent with {deadline - last_sent_at:.2f} s left, the slowest reply {slowest_s:.2f} s"
        yield [f"{teams} hand-ins in a deadline's last {RUSH_S} s", rush, f"{in_time} in time"]

        wait_until(lambda: not admin.post(f"{_STAGE}/play", dry_run=True)["obstacles"], PATIENCE_S, every=3)
        checked_s, started = time.time() - deadline, time.monotonic()
        plan = admin.post(f"{_STAGE}/play", games=games_each)
        yield ["... all checked", f"{checked_s:.0f} s after the deadline", f"{len(plan['entries'])} count"]

        wait_until(lambda: admin.get(f"{_STAGE}/table")["finished"], PATIENCE_S, every=1)
        played_s, rows = time.monotonic() - started, admin.get(f"{_STAGE}/table")["rows"]

    games = f"{sum(row['games'] for row in rows) // 2:,} games, estimated at {plan['estimate_s']:.0f} s"
    yield [f"A stage of {len(rows)} starter bots, at {games_each} games each", games, f"{played_s:.0f} s"]
    yield ["... false faults", "", str(sum(row["faults"] for row in rows))]
