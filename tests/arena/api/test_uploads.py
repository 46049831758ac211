"""Uploads through the API. Their jobs are run here, by RQ and in the real sandbox, when a test says so."""

import io
import random
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from arena.core import check_attempts
from arena.service import accounts, uploads
from arena.store import keys
from arena.store.jobs import JOB_QUEUES, UPLOADS
from arena.store.sandboxes import SandboxReport
from arena.store.uploads import MAX_PENDING_PER_ACCOUNT
from sdk.api_replies.uploads import Runtimes
from tests.arena.api.client import variables, with_settings
from tests.uploads import FIRST, SHELL_BOT, unzipped, zip_of
from tests.workers.sandbox.inside import real_sandbox
from workers.jobs import upload_job

WORKS = SandboxReport(Runtimes("3.12", {"numpy": "2"}, {}))


@pytest.fixture
def settings():
    return {"uploads": 1}


@pytest.fixture(autouse=True)
def announce(visitor):
    def announce(report):
        visitor.arena.store.database.run("heartbeat", "test", 600, 0, "")
        visitor.arena.store.sandboxes.announce("test", report)

    announce(WORKS)
    return announce


@pytest.fixture
def run_jobs(visitor, redis_url, settings, monkeypatch):
    sandbox = real_sandbox()
    monkeypatch.setattr(upload_job, "open_sandbox", lambda _: sandbox)  # It need not be proved for every job.
    for name, value in variables(redis_url, **settings).items():
        monkeypatch.setenv(name, value)

    def run_jobs(most=None):
        redis = visitor.arena.store.database.redis
        worker = SimpleWorker(JOB_QUEUES, connection=redis, serializer=JSONSerializer)
        worker._install_signal_handlers = worker.subscribe = lambda: None
        worker.work(burst=True, max_jobs=most, logging_level="CRITICAL")

    return run_jobs


@pytest.fixture
def submit(run_jobs):
    def submit(user, files, name="rocky", **query):
        upload = send(user, files, name, **query)
        run_jobs()
        return user.get(f"/uploads/{upload['id']}")

    return submit


def send(user, files, name="rocky", expect=202, headers=None, **query):
    options = {"data": zip_of(files), "query_string": query, "headers": headers}
    return user.send("POST", f"/bots/{name}/uploads", expect, **options).json


def receive(user, files, name="rocky", arrived_at=None, **options):
    owner = accounts.authenticate(user.arena, user.key)
    content = io.BytesIO(zip_of(files))
    return uploads.receive(user.arena, owner, name, content, arrived_at or time.time(), **options)


def stored_files(user):
    return set(user.arena.store.database.redis.keys(keys.piece("*")))


def test_a_bot_is_made_only_when_its_upload_has_passed(ann, visitor, run_jobs):
    upload = send(ann, {"my_bot.py": FIRST}, label="first", max_games=7, ladder="false")
    assert [upload[name] for name in ("status", "version", "bot", "files")] == [
        "pending",
        None,
        "my_bot.py",
        1,
    ]
    ann.get("/bots/rocky", 404)

    run_jobs()
    receipt = ann.get(f"/uploads/{upload['id']}")
    assert receipt == upload | {"status": "passed", "version": 1, "checked_at": receipt["checked_at"]}
    expected = {"hosting": "uploaded", "status": "active", "max_games": 7, "ladder": False, "url": None}
    assert ann.get("/bots/rocky").items() >= (expected | {"sha256": upload["sha256"]}).items()
    assert ann.get("/bots/rocky/versions")["items"][0]["label"] == "first"
    assert ann.get("/uploads")["items"] == ann.get("/bots/ROCKY/uploads")["items"] == [receipt]
    assert "sha256" not in visitor.get("/bots/rocky")


def test_every_version_can_be_downloaded_by_its_owner_and_the_admin_alone(ann, bob, admin, bot, submit):
    ann.register("rocky", bot.url, secret="hush", description="Stays.")
    ann.put_down("rocky")
    files = {"bot.py": FIRST, "data/заметки.txt": "1"}
    upload = submit(ann, files)
    now = ann.get("/bots/rocky")
    assert [now[name] for name in ("version", "status", "signed", "description")] == [
        2,
        "active",
        False,
        "Stays.",
    ]
    assert ann.patch("/bots/rocky", url=bot.url)["version"] == 3

    for reader in (ann, admin):
        assert unzipped(reader.send("GET", "/bots/rocky/versions/2/files").data) == files
    assert "was not uploaded" in ann.get("/bots/rocky/versions/1/files", 404)["detail"]
    assert "no version 4" in ann.get("/bots/rocky/versions/4/files", 404)["detail"]
    for path in ("/bots/rocky/versions/2/files", "/bots/rocky/uploads", f"/uploads/{upload['id']}"):
        bob.get(path, 403)
    assert bob.get("/uploads")["items"] == []
    assert "another account" in send(bob, files, expect=409)["detail"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"bot.py": "def decide(:"}, ["SyntaxError", "line 1"]),
        ({"bot.py": "import no_such_package"}, ["no package `no_such_package`", "operator can add it"]),
        ({"mine.py": "open('w.json')"}, ["w.json", "submit the folder"]),
        ({"bot.py": "def decide(d):\n print('so far', flush=True)\n 1 / 0"}, ["ZeroDivisionError", "so far"]),
        (
            {"bot.toml": 'build = "cc bot.c"\nrun = "./a.out"', "bot.c": "int main() { oops; }"},
            ["bot.c:1", "oops"],
        ),
        ({"bot.toml": 'run = "no-such-runtime bot.x"'}, ["no-such-runtime"]),
        ({"bot.toml": "run = "}, ["bot.toml can't be read"]),
    ],
    ids=["syntax", "package", "data", "decision", "compiler", "runtime", "manifest"],
)
def test_a_failure_has_the_bots_own_message_and_changes_nothing(ann, bot, submit, files, said):
    before = ann.register("rocky", bot.url)
    upload = submit(ann, files, description="New.")
    assert (upload["status"], upload["version"]) == ("failed", None)
    assert [part for part in said if part not in upload["message"]] == [], upload["message"]
    assert "arena-check" not in upload["message"]
    assert ann.get("/bots/rocky") == before
    assert (stored_files(ann), ann.arena.store.files.used_bytes()) == (set(), 0)


def test_what_a_build_makes_is_stored_to_be_run_and_the_source_is_what_is_downloaded(ann, submit):
    files = {"bot.toml": 'build = "install bot.txt built"\nrun = "./built"', "bot.txt": SHELL_BOT}
    upload = submit(ann, files)
    assert upload["status"] == "passed", upload["message"]
    hosting = ann.arena.store.bots.directory().named("rocky").hosting
    assert "built" in dict(ann.arena.store.files.read(hosting.built_sha256))
    assert unzipped(ann.send("GET", "/bots/rocky/versions/1/files").data) == files


def test_versions_come_in_the_order_of_arrival(ann, run_jobs):
    first, second = (send(ann, {"bot.py": f"{FIRST}#{label}"}, label=label)["id"] for label in "12")
    run_jobs()
    pages = list(ann.pages("/bots/rocky/uploads", limit=1))
    assert [(upload["id"], upload["version"]) for [upload] in pages] == [(second, 2), (first, 1)]


def test_a_job_that_runs_twice_or_a_request_that_is_sent_twice_makes_one_version(ann, run_jobs):
    sent = [send(ann, {"bot.py": FIRST}, headers={"Idempotency-Key": "a"})["id"] for _ in range(2)]
    send(ann, {"bot.py": FIRST + "#"}, expect=422, headers={"Idempotency-Key": "a"})
    overtaken = uploads.begin_check(ann.arena, sent[0])
    run_jobs()
    uploads.accept(ann.arena, overtaken, None)
    uploads.reject(ann.arena, overtaken, "Too late.")
    assert [(each["id"], each["version"]) for each in ann.get("/uploads")["items"]] == [(sent[1], 1)]
    assert ann.get("/bots/rocky")["version"] == 1 and stored_files(ann)


def test_a_name_that_is_taken_meanwhile_fails_the_later_upload(ann, bob, run_jobs):
    _, later = (send(user, {"bot.py": FIRST}) for user in (ann, bob))
    run_jobs()
    assert "taken by another" in bob.get(f"/uploads/{later['id']}")["message"]
    assert unzipped(ann.send("GET", "/bots/rocky/versions/1/files").data) == {"bot.py": FIRST}


def test_an_upload_whose_job_is_lost_gets_one_other(ann, run_jobs):
    upload = send(ann, {"bot.py": FIRST})
    redis = ann.arena.store.database.redis
    redis.delete(*redis.keys("rq:*"))
    for _ in range(2):
        uploads.enqueue_due(ann.arena)
    assert Queue(UPLOADS, connection=redis).count == 1
    run_jobs()
    assert ann.get(f"/uploads/{upload['id']}")["status"] == "passed"


@pytest.mark.parametrize(("failures", "status"), [(2, "passed"), (check_attempts.MAX_ATTEMPTS, "error")])
def test_the_arenas_own_trouble_is_tried_again_and_never_blamed_on_the_bot(
    ann, run_jobs, monkeypatch, failures, status
):
    broken = replace(real_sandbox(), bwrap=Path(shutil.which("false")))
    monkeypatch.setattr(check_attempts, "_LONGEST_PAUSE_S", 0)
    path = f"/uploads/{send(ann, {'bot.py': FIRST})['id']}"
    with monkeypatch.context() as trouble:
        trouble.setattr(upload_job, "open_sandbox", lambda _: broken)
        for _ in range(failures):
            run_jobs()
            uploads.enqueue_due(ann.arena)
    assert ann.get(path)["status"] == "pending"
    run_jobs()
    assert ann.get(path)["status"] == status and stored_files(ann)


def test_the_same_files_again_keep_their_version_and_change_only_the_settings(ann, bot, submit):
    files = {"bot.py": "PARAMS = {'draw': 1}\n" + FIRST}
    submit(ann, files)
    again = submit(ann, files, max_games=9)
    assert (again["status"], again["version"], ann.get("/bots/rocky")["max_games"]) == ("passed", 1, 9)
    assert "which stays" in again["message"] and len(ann.get("/bots/rocky/versions")["items"]) == 1
    assert submit(ann, files, bot="?draw=2")["version"] == 2
    ann.patch("/bots/rocky", url=bot.url)
    assert submit(ann, files, bot="?draw=2")["version"] == 4


def test_the_same_files_make_a_version_only_if_a_stale_program_was_playing(ann, submit):
    manifest = 'build = "cp main.sh bot; date +%N > date"\nrun = "./bot"'
    files = {"bot.toml": manifest, "main.sh": SHELL_BOT, "bot": SHELL_BOT + "# Old."}
    uploads.accept(ann.arena, receive(ann, files), None)  # As by a build that did nothing.
    assert [submit(ann, files)["version"] for _ in range(2)] == [2, 2]


def test_the_same_files_again_play_the_build_that_was_just_checked(ann, submit):
    files = {"bot.toml": 'build = "date +%N > date"\nrun = "./bot"', "bot": SHELL_BOT}
    builds = set()
    for _ in range(2):
        assert submit(ann, files)["version"] == 1
        builds.add(ann.arena.store.bots.directory().named("rocky").hosting.built_sha256)
    assert len(builds) == 2


def test_a_connection_that_an_upload_has_replaced_is_told_what_to_run(ann, submit):
    ann.post("/bots", 201, name="rocky", hosting="connected")
    submit(ann, {"bot.py": FIRST})
    told = ann.get("/bots/rocky/connect", 409)["detail"]
    assert "an upload plays as its version 2" in told and "panda connect rocky" in told


def fail_to_check(user, id, times):
    """Begin checks that never end, and say how many of them were allowed."""
    return sum(bool(uploads.begin_check(user.arena, id)) for _ in range(times))


@pytest.fixture
def an_hour_later(visitor, run_jobs, monkeypatch):
    def an_hour_later():
        with monkeypatch.context() as later:
            later.setattr(check_attempts, "_LATE_PAUSE_S", 0)
            uploads.enqueue_due(visitor.arena)
            run_jobs()

    return an_hour_later


def in_error(user, files, **options):
    id = receive(user, files, **options).id
    fail_to_check(user, id, check_attempts.MAX_ATTEMPTS + 1)
    redis = user.arena.store.database.redis
    redis.delete(*redis.keys("rq:*"))
    assert user.get(f"/uploads/{id}")["status"] == "error"
    return id


def test_uploads_in_error_are_tried_again_after_a_pause_and_pass_in_order(ann, run_jobs, an_hour_later):
    ids = [in_error(ann, {"bot.py": f"{FIRST}#{number}"}) for number in range(2)]
    uploads.enqueue_due(ann.arena)
    run_jobs()
    ann.get("/bots/rocky", 404)
    an_hour_later()
    receipts = [ann.get(f"/uploads/{id}") for id in ids]
    assert [(each["version"], each["message"]) for each in receipts] == [(1, None), (2, None)]


def test_the_tries_of_an_upload_in_error_come_to_an_end(ann, an_hour_later):
    id = in_error(ann, {"bot.py": FIRST})
    assert fail_to_check(ann, id, 2 * check_attempts.MAX_LATE_ATTEMPTS) == check_attempts.MAX_LATE_ATTEMPTS
    an_hour_later()
    receipt = ann.get(f"/uploads/{id}")
    assert receipt["status"] == "error" and "send it again" in receipt["message"]


@pytest.mark.parametrize("since", ["upload", "connect"])
def test_a_late_check_never_replaces_a_newer_version(ann, submit, an_hour_later, since):
    id = in_error(ann, {"bot.py": FIRST})
    if since == "upload":
        assert submit(ann, {"bot.py": FIRST + "#"})["version"] == 1
    else:
        ann.post("/bots", 201, name="rocky", hosting="connected")
    an_hour_later()
    assert "newer version" in ann.get(f"/uploads/{id}")["message"] and ann.get("/bots/rocky")["version"] == 1


def test_without_a_sandbox_uploads_are_refused_with_the_reason(ann, visitor, announce):
    waiting = send(ann, {"bot.py": FIRST})
    assert visitor.get("/sandbox").items() >= {"available": True, "problem": None, "zip_bytes": 20e6}.items()
    announce(SandboxReport(problem="Install bubblewrap."))
    assert "Install bubblewrap." in send(ann, {"bot.py": FIRST}, expect=409)["detail"]
    assert visitor.get("/sandbox")["problem"] == ann.get(f"/uploads/{waiting['id']}")["message"]

    ann.arena.store.workers.leave("test")
    assert "arena-worker" in send(ann, {"bot.py": FIRST}, expect=503)["detail"]


@with_settings()
def test_an_arena_that_strangers_can_join_takes_no_uploads_unasked(ann):
    assert "ARENA_UPLOADS=1" in send(ann, {"bot.py": FIRST}, expect=403)["detail"]
    assert not ann.get("/sandbox")["available"]


@with_settings(uploads=1, upload_mb=1)
def test_sizes_are_limited_and_pending_uploads_count(ann, bob):
    assert "1 MB" in send(ann, {"bot.py": random.Random(0).randbytes(10**6)}, expect=413)["detail"]
    assert "5 MB" in send(ann, {"bot.py": bytes(5 * 10**6 + 1)}, expect=413)["detail"]
    assert not stored_files(ann)

    def big(number):
        return {"bot.py": b"".join((b"%d %d" % (number, part)).ljust(100_000) for part in range(40))}

    for number in range(2):
        send(ann, big(number))
    before = stored_files(ann)
    assert "10 MB" in send(ann, big(2), expect=409)["detail"]
    assert stored_files(ann) == before
    send(ann, big(1))
    send(bob, big(2), "bandit")


def test_an_account_may_have_only_a_few_uploads_waiting(ann):
    for _ in range(MAX_PENDING_PER_ACCOUNT):
        send(ann, {"bot.py": FIRST})
    assert "waiting" in send(ann, {"bot.py": FIRST}, expect=429)["detail"]


@with_settings(uploads=1, versions_per_day=3, bots_per_account=1)
def test_failed_uploads_count_for_the_day_and_pending_ones_for_the_number_of_bots(ann, submit):
    send(ann, {"bot.py": FIRST})
    assert "Retire one" in submit(ann, {"bot.py": FIRST}, "second")["message"]
    send(ann, {"bot.py": FIRST}, "third", expect=409)
    send(ann, {"bot.py": FIRST})
    assert "3 times a day" in send(ann, {"bot.py": FIRST}, expect=429)["detail"]


def test_a_bad_name_or_setting_is_refused_by_field(ann):
    assert list(send(ann, {"bot.py": FIRST}, "a b", expect=422)["errors"]) == ["name"]
    for field, value in {"max_games": 0, "secret": "a", "bot": "other.py"}.items():
        assert list(send(ann, {"bot.py": FIRST}, expect=422, **{field: value})["errors"]) == [field]


def test_an_upload_in_error_keeps_its_files_until_the_arena_gives_up_on_it(ann, bob):
    receive(bob, {"bot.py": FIRST}, "bandit")
    bobs = stored_files(bob), bob.arena.store.files.used_bytes()
    id = in_error(ann, {"bot.py": FIRST, "weights": "1"})
    fail_to_check(ann, id, check_attempts.MAX_LATE_ATTEMPTS)
    assert stored_files(ann) > bobs[0]
    fail_to_check(ann, id, 2)
    assert ann.get("/accounts/ann/storage")["used_bytes"] == 0
    assert (stored_files(bob), bob.arena.store.files.used_bytes()) == bobs
