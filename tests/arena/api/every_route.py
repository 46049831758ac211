"""One class's use of an arena, in which every route of the API succeeds at least once."""

from arena.service import uploads
from arena.store.sandboxes import SandboxReport
from sdk.api_replies.uploads import Runtimes
from tests.arena.api.client import open_arena
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until

ROSTER = b"id,name,email\ns1,Sample One,one@example.org\ns2,Sample Two,\ns3,Sample Three,\ns4,Sample Four,\n"
FINAL = "/contest/stages/final"


def use_every_route(redis_url, worker, steady_url, cheating_url, after_request):
    """The `worker` must take no uploads, and is stopped on the way. Gives a visitor, and ids that exist."""
    by_address, by_upload = (open_arena(redis_url, uploads=uploads) for uploads in (0, 1))
    for visitor in (by_address, by_upload):
        visitor.app.after_request(after_request)
    ann = _accounts(by_address)
    tournament = _bots_and_games(ann, steady_url, cheating_url)
    spare = ann.play(bots=["rocky", "cheat"], rounds=1)["id"]
    ann.sign_up("leaver")
    teams = _people(by_address.admin())
    _stage(by_address.admin(), teams, [cheating_url, steady_url, steady_url])
    worker.stop()
    ann.post(f"/tournaments/{ann.start(bots=['rocky', 'cheat'])['id']}/cancel")
    upload = _uploads(by_upload.with_key(ann.key), by_upload.with_key(teams[0].key))
    _moderation(by_upload.with_key(ann.key), spare)
    ids = {"accounts": "ann", "bots": "cheat", "contest": "final", "tournaments": tournament}
    return by_address, ids | {"games": f"{tournament}-1", "uploads": upload, "practice-games": _practice(ann)}


def _accounts(visitor):
    admin, _ = visitor.admin(), visitor.sign_up("ann")
    admin.patch("/accounts/ann", disabled=False)
    ann = visitor.with_key(admin.post("/accounts/ann/key")["key"])
    admin.get("/accounts")
    admin.post("/freeze")
    admin.post("/freeze", at="2090-05-01T17:00:00Z")
    admin.delete("/freeze")
    visitor.get("/freeze")
    return visitor.with_key(ann.post("/me/key")["key"])


def _bots_and_games(ann, steady_url, cheating_url):
    ann.register("rocky", steady_url)
    ann.register("cheat", cheating_url, secret="hush")
    ann.post("/bots", name="Zoë", hosting="connected", code_digest="abc")
    ann.post("/bots/rocky/check")
    ann.play(rounds=1)
    ann.post("/bots/rocky/versions", label="Bolder.")
    id = ann.play(rounds=1)["id"]
    ann.patch("/bots/Zoë", description="Seldom here.")
    ann.with_key(None).get("/bots")
    ann.delete("/bots/Zoë")
    wait_until(lambda: ann.post(f"/games/{id}-1/analysis")["status"] == "done")
    wait_until(lambda: ann.post("/bots/rocky/review")["status"] == "done")
    wait_until(lambda: ann.get("/bots/rocky/versions")["items"][0]["ratings"])
    _read(ann, "", "/me", "/leaderboard", "/tournaments", f"/games/{id}-1", f"/games/{id}-1/replay")
    _read(ann, "/bots/cheat", "", "/faults", "/games")
    _read(ann, f"/tournaments/{id}", "/standings", "/games", "/replays")
    return id


def _people(admin):
    """Gives the teams."""
    people = admin.send("POST", "/contest/roster", data=ROSTER).json["people"]
    people[0] = admin.post("/contest/people/key", id=people[0]["id"], reason="Lost.")
    teams = [admin.with_key(person["key"]) for person in people]
    teams[0].post("/contest/alias", alias="Bin There")
    admin.post("/contest/staff", name="assistant")
    admin.post("/contest/sign-up", open=True)
    _read(admin, "/contest", "/people", "/aliases", "/staff", "/sign-up", "/log")
    admin.delete("/contest/staff/assistant")
    return teams


def _stage(admin, teams, urls):
    """The last team hands nothing in."""
    admin.post("/contest/stages", name="final", deadline="2090-05-01T17:00:00Z")
    admin.post("/contest/stages", name="slip", deadline="2090-05-01T17:00:00Z")
    admin.delete("/contest/stages/slip")
    admin.post(f"{FINAL}/extensions", team="s1", until="2090-05-02T17:00:00Z")
    for team, url in zip(teams, urls, strict=False):
        receipt = team.post("/contest/address-hand-ins", url=url)
        _read(team, "/contest", "/status", "/hand-ins", f"/hand-ins/{receipt['id']}")
    admin.post(f"{FINAL}/members", id="s4", team="s1", reason="They worked together.")
    admin.post(f"{FINAL}/play", games=10_000, force=True)
    admin.post(f"{FINAL}/cancel")
    admin.post(f"{FINAL}/play", games=2, force=True)
    wait_until(lambda: admin.get(f"{FINAL}/table")["finished"])
    admin.post(f"{FINAL}/publish")
    game = teams[0].get(f"{FINAL}/games")["items"][0]["id"]
    _read(teams[0], FINAL, "/table", "/faults", f"/games/{game}/replay")
    admin.post(f"{FINAL}/appeals", team="s3", action="exclude", reason="Copied.")
    admin.send("POST", f"{FINAL}/gradebook?column=Bots", data=b"id,name,Bots\ns1,Sample One,\n")
    admin.post(f"{FINAL}/similarity")
    admin.post(f"{FINAL}/knockout", games=2)
    wait_until(lambda: admin.get(f"{FINAL}/knockout")["progress"]["finished"])
    admin.post(f"{FINAL}/knockout/show", shown=1)
    _read(admin, FINAL, "/grades", "/similarity", "/knockout/matches/1/replay", "/knockout/matches/1/viewer")
    admin.post("/contest/erasure", id="s4", reason="They asked.", dry_run=True)
    _read(admin, "/contest", "", "/teams", "/archive", "/stages/final/replays", "/erasure")


def _uploads(ann, team):
    """No code is run: this stands in for a worker that has a sandbox."""
    arena, files = ann.arena, zip_of({"bot.py": FIRST})
    arena.store.database.run("heartbeat", "test", 600, 0, "")
    arena.store.sandboxes.announce("test", SandboxReport(Runtimes("3.12", {"numpy": "2"}, {})))
    id = ann.send("POST", "/bots/zipped/uploads", data=files).json["id"]
    uploads.accept(arena, uploads.begin_check(arena, id), built=None)
    _read(ann, "", "/sandbox", "/uploads", f"/uploads/{id}")
    _read(ann, "/bots/zipped", "/uploads", "/versions/1/files")
    receipt = team.send("POST", "/contest/hand-ins", data=files).json
    _read(team, "/contest/hand-ins", f"/{receipt['id']}/files")
    return id


def _moderation(ann, tournament):
    admin = ann.admin()
    admin.patch(f"/tournaments/{tournament}", rated=False)
    admin.delete(f"/tournaments/{tournament}")
    admin.delete("/accounts/leaver")
    id = ann.send("POST", "/bots/spare/uploads", data=zip_of({"bot.py": FIRST})).json["id"]
    uploads.accept(ann.arena, uploads.begin_check(ann.arena, id), built=None)
    ann.delete("/bots/spare")
    ann.get("/accounts/ann/storage")
    ann.delete("/bots/spare/versions/1/files")
    ann.delete("/bots/spare/files")
    admin.get("/contest/unused-files")
    admin.delete("/contest/unused-files")


def _practice(visitor):
    game = visitor.post("/practice-games", opponents=["random"])
    path = f"/practice-games/{game['id']}"
    _read(visitor, path, "", "/hint")
    visitor.post(f"{path}/moves", number=1, action=game["legal_actions"][0])
    return game["id"]


def _read(user, prefix, *paths):
    for path in paths:
        user.send("GET", prefix + path).close()
