"""A contest that the last release ran opens whole, from its store and from its backup."""

import io
import time
from contextlib import closing

from arena.contest.service import checks
from arena.contest.service.context import store_of
from arena.core.model import rfc3339
from arena.store import keys
from arena.store.backup import restore
from tests.arena.api.client import open_arena, variables
from tests.arena.people.rosters import groups
from tests.arena_process import WITH_ONE_PROCESS, User
from tests.crowd import Crowd
from tests.redis_process import RedisProcess
from tests.released import SECOND_RELEASE, code_of
from tests.system.test_backup import cut_to
from tests.uploads import FIRST, unzipped, zip_of
from tests.waiting import wait_until
from tests.workers.sandbox.inside import real_sandbox

WEEK1, FINAL = "/contest/stages/week1", "/contest/stages/final"
CLASS = {"a": "x", "b": "x", "c": "", "d": "", "e": "", "leaver": ""}
CLUMSY = "def decide(d): return 'nonsense' if d.number == 2 else d.legal_actions[-1]"


def upload(user, source, **fields):
    query = "&".join(f"{field}={value}" for field, value in fields.items())
    receipt = user.call("POST", f"/contest/hand-ins?{query}", data=zip_of({"bot.py": source}))
    team = {"team": fields["team"]} if fields else {}
    wait_until(lambda: user.get(f"/contest/hand-ins/{receipt['id']}", **team)["status"] != "pending")
    return receipt


def run_a_term(admin, give_address):
    """Play, correct and publish `week1`, with a knockout. Give people's keys."""

    def finish():
        wait_until(lambda: admin.get(f"{WEEK1}/table")["finished"])

    people = admin.call("POST", "/contest/roster?team_column=group", data=groups(**CLASS))["people"]
    users = {person["id"]: User(admin.url, person["key"]) for person in people}
    staying = groups(**{id: group for id, group in CLASS.items() if id != "leaver"})
    admin.call("POST", "/contest/roster?team_column=group&remove_leavers=true", data=staying)
    admin.post("/contest/sign-up", open=True)
    users["a"].post("/contest/alias", alias="Bin There")
    for name, in_s in (("week1", 600), ("final", 1200)):
        admin.post("/contest/stages", name=name, deadline=rfc3339(time.time() + in_s))
    admin.post(f"{FINAL}/extensions", team="c", until=rfc3339(time.time() + 1800), reason="Ill.")
    upload(users["a"], CLUMSY)
    for id in "cd":
        give_address(users[id], id)
    admin.post(f"{WEEK1}/play", games=4, force=True)
    finish()
    for team, hand_in, bot in (("e", upload, FIRST), ("c", give_address, "mended")):
        mended = hand_in(admin, bot, team=team, appeal_in="week1")
        admin.post(f"{WEEK1}/appeals", team=team, action="replace", hand_in=mended["id"], reason="Ours.")
        finish()
    admin.post(f"{WEEK1}/appeals", team="d", action="exclude", reason="Copied.")
    admin.post(f"{WEEK1}/publish")
    admin.post(f"{WEEK1}/knockout", top=2, games=2)
    wait_until(lambda: admin.get(f"{WEEK1}/knockout")["progress"]["finished"])
    return {person["id"]: person["key"] for person in people}


def read_contest(admin, student):
    pages = ("people", "teams", "log", "sign-up", "aliases")
    read = {path: admin.get(f"/contest/{path}") for path in pages}
    read |= {
        path: admin.get(f"{WEEK1}/{path}") for path in ("grades", "knockout", "knockout/matches/1/replay")
    }
    read |= {number: admin.get(f"{WEEK1}/table", number=number) for number in (1, 2, 3, 4)}
    read |= {("receipts", id): admin.get("/contest/hand-ins", team=id) for id in "acde"}
    own = ("/me", "/contest/status", f"{WEEK1}/table", f"{WEEK1}/games", f"{WEEK1}/faults")
    read |= {path: student.get(path) for path in own}
    game = read[f"{WEEK1}/games"]["items"][0]["id"]
    read |= {"replay": student.get(f"{WEEK1}/games/{game}/replay"), "bots": admin.get("/bots")}
    for move in read["replay"]["actions"] + read["knockout/matches/1/replay"]["actions"]:
        del move["asked"]  # That release took a decision that it had timed below zero for one never asked.
    return read


def test_a_contest_of_the_last_release_keeps_its_tables_receipts_log_and_grades(
    commands, redis_url, tmp_path_factory
):
    """Its entries are uploads and addresses. An API takes only one of those, so there are two."""

    def give_address(user, name, **fields):
        without_sandbox = User(other_api.admin().url, user.key)
        return without_sandbox.post("/contest/address-hand-ins", url=crowd.url(name), **fields)

    real_sandbox()
    with closing(RedisProcess()) as server, Crowd() as crowd:
        settings = variables(server.url, uploads=1)
        released = settings | {"PYTHONPATH": str(code_of(SECOND_RELEASE, tmp_path_factory))}
        old = commands.run(*WITH_ONE_PROCESS, "api", "--port", 0, **released).admin()
        other_api = commands.run(*WITH_ONE_PROCESS, "api", "--port", 0, **released | {"ARENA_UPLOADS": "0"})
        worker = commands.run("python", "-m", "workers", **released)
        key_of = run_a_term(old, give_address)
        student = User(old.url, key_of["b"])
        upload(student, "import no_such_package")
        worker.stop()
        pending = student.call("POST", "/contest/hand-ins", data=zip_of({"bot.py": FIRST}))
        # A crash between a start's two writes left a tournament that no stage had.
        stored = open_arena(server.url).arena.store.database.redis
        unplayed = stored.hget(keys.STAGES, "final")
        old.post(f"{FINAL}/play", games=1000, force=True)
        stored.hset(keys.STAGES, "final", unplayed)
        old.post(f"{FINAL}/play", games=2, force=True)
        old.get(f"{WEEK1}/faults", team="a")
        before = read_contest(old, student)
        backup = commands.run("python", "-m", "arena", "backup", commands.folder / "backup", **released)
        assert backup.process.wait(60) == 0

        live, restored = (open_arena(url, uploads=1).admin() for url in (server.url, redis_url))
        live.arena.store.open()
        restore(restored.arena.store.database, io.BytesIO((commands.folder / "backup").read_bytes()), True)
        for new in (live, restored):
            student = new.with_key(key_of["b"])
            after = read_contest(new, student)
            for path in before:
                assert cut_to(before[path], after[path]) == before[path], path
            new.with_key(key_of["leaver"]).get("/me", 401)
            assert student.get("/uploads")["items"] == [] and not new.arena.store.bots.directory().bots
            assert sum(active.left for active in new.arena.store.queue.read().tournaments) == 3
            first = before["receipts", "a"]["items"][-1]["id"]
            assert unzipped(student.send("GET", f"/contest/hand-ins/{first}/files").data) == {
                "bot.py": CLUMSY
            }
            [waiting] = store_of(new.arena).hand_ins.awaiting_check()
            assert checks.begin(new.arena, waiting.team, pending["id"])

        # The stage that was under way goes on, and the played one can still be appealed.
        commands.run("arena-worker", **settings)
        live.post(f"{WEEK1}/appeals", team="d", action="replace", reason="Cleared.")
        for stage, teams in ((FINAL, 3), (WEEK1, 4)):
            wait_until(lambda: live.get(f"{stage}/table")["finished"])  # noqa: B023
            assert [row["forfeits"] for row in live.get(f"{stage}/table")["rows"]] == [0] * teams
