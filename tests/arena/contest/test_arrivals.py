"""A hand-in holds up its stage from its last byte, through the real server."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvloop

from arena.server.gateway import create_gateway
from arena.server.gunicorn_app import serving
from arena.service import uploads
from tests.arena.contest.in_process import InProcessClass
from tests.arena_process import User
from tests.uploads import FIRST, zip_of
from tests.waiting import wait_until

pytestmark = pytest.mark.process


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def url(visitor):
    async def serve():
        async with serving(create_gateway(visitor.app), listener):
            await asyncio.to_thread(stop.wait)

    listener, stop = socket.create_server(("127.0.0.1", 0)), threading.Event()
    port = listener.getsockname()[1]
    thread = threading.Thread(target=lambda: uvloop.run(serve()))
    thread.start()
    yield f"http://127.0.0.1:{port}"
    stop.set()
    thread.join()


@pytest.mark.parametrize(("files", "status", "left"), [({"bot.py": FIRST}, 202, 1), ({"a.txt": ""}, 422, 0)])
def test_a_zip_that_is_still_being_unpacked_holds_up_play(admin, url, monkeypatch, files, status, left):
    def read_slowly(*arguments):
        is_unpacking.set()
        may_go_on.wait(60)
        return read_archive(*arguments)

    def checks_under_way():
        return admin.post("/contest/stages/final/play", dry_run=True)["checks_under_way"]

    course = InProcessClass(admin, a="", b="")
    course.hand_in("a")
    course.hand_in("b")
    is_unpacking, may_go_on, read_archive = threading.Event(), threading.Event(), uploads.read_archive
    monkeypatch.setattr(uploads, "read_archive", read_slowly)
    with ThreadPoolExecutor() as pool:
        student = User(url, course.users["a"].key)
        sending = pool.submit(student.call, "POST", "/contest/hand-ins", expect=status, data=zip_of(files))
        try:
            assert is_unpacking.wait(60)
            course.close("final")
            assert "still being checked: 1" in admin.post("/contest/stages/final/play", 409)["detail"]
        finally:
            may_go_on.set()
        sending.result()
    wait_until(lambda: checks_under_way() == left)
