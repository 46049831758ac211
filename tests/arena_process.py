"""A whole arena in real processes, and a user of its API."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import requests

from tests.fork_server import ForkedProcess
from tests.timings import shortened
from tests.waiting import wait_until

ADMIN_KEY = "the-admins-key"
SCRIPTS = Path(sys.executable).parent


def still_running(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_running, processes))


class User:
    """Paths are under /api/v1. `expect` is the status that a call must have."""

    def __init__(self, url, key=None):
        self.url, self.key = url, key
        self.http = requests.Session()
        self.http.trust_env = False
        if key:
            self.http.headers["Authorization"] = f"Bearer {key}"

    def call(self, method, path, body=None, expect=None, **options):
        response = self.http.request(method, f"{self.url}/api/v1{path}", json=body, timeout=60, **options)
        assert response.status_code == expect if expect else response.ok, (
            f"{response.status_code} {response.text}"
        )
        return (
            response.json()
            if "json" in response.headers.get("Content-Type", "") and response.content
            else None
        )

    def get(self, path, expect=None, **query):
        return self.call("GET", path, expect=expect, params=query)

    def post(self, path, expect=None, **body):
        return self.call("POST", path, body, expect)

    def everything(self, path, **query):
        page = self.get(path, limit=500, **query)
        items = page["items"]
        while page["next"]:
            page = self.http.get(page["next"], timeout=60).json()
            items += page["items"]
        return items

    def sign_up(self, name):
        return User(self.url, self.post("/accounts", name=name)["key"])

    def register(self, name, url, **fields):
        return self.post("/bots", name=name, url=url, **fields)

    def start(self, **settings):
        return self.post("/tournaments", **settings)["id"]

    def played(self, id):
        return self.get(f"/tournaments/{id}")["games_played"]

    def finish(self, id, seconds=120):
        wait_until(lambda: self.get(f"/tournaments/{id}")["finished_at"], seconds)
        return self.get(f"/tournaments/{id}")

    def standings(self, id):
        return {row["bot"]: row for row in self.get(f"/tournaments/{id}/standings")["items"]}


def patched_arena(patch):
    """The words that run `arena` with this Python first."""
    return "python", "-c", f"import arena.cli\n{patch}\narena.cli.main()"


def patched_worker(patch):
    """The words that run `arena-worker` with this Python first."""
    return "python", "-c", f"import workers.cli\n{patch}\nworkers.cli.main()"


WITH_ONE_PROCESS = patched_arena("import os; os.cpu_count = lambda: 1")
"""The command `arena`, whose API then starts sooner."""


def _may_fork(program, arguments, settings):
    """The benchmarks measure real starts, and Python reads its own settings only at a real one."""
    is_ours = program in ("arena", "arena-worker", "panda") or (program, *arguments[:1]) == ("python", "-c")
    is_plain = not any(name.startswith("PYTHON") for name in settings)
    return is_ours and is_plain and psutil.LINUX and "PYTEST_CURRENT_TEST" in os.environ


class Command:
    """One of our commands, running, with its output in a file."""

    def __init__(self, folder, program, *arguments, **settings):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Or a release's code is compiled at every start.
        environment |= {"ARENA_ADMIN_KEY": ADMIN_KEY, "ARENA_DATA": str(folder / "data")} | settings
        self._log = folder / f"{Path(program).name}-{len(list(folder.glob('*.log')))}.log"
        command = [SCRIPTS / program, *map(str, arguments)]
        with self._log.open("w") as log:
            if _may_fork(program, arguments, settings):
                python_arguments = arguments if program == "python" else command
                self.process = ForkedProcess(python_arguments, environment, folder, self._log)
            else:
                self.process = psutil.Popen(
                    command, env=environment, stdout=log, stderr=subprocess.STDOUT, cwd=folder
                )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not has_ended, self.output
            return match

        return wait_until(found)

    def admin(self):
        """Waits until the API is up."""
        return User(self.wait_for(r"is (?:up )?at (https?://\S+)")[1], ADMIN_KEY)

    def parts(self, word):
        """Its children whose command lines have this word."""
        return [child for child in self.process.children() if word in " ".join(child.cmdline())]

    def stop(self):
        with suppress(psutil.NoSuchProcess):
            family = [self.process, *self.process.children(recursive=True)]
            self.process.terminate()
            self.process.resume()
            deadline = time.monotonic() + 15
            wait_until(lambda: not still_running(family) or time.monotonic() > deadline, every=0.02)
            for survivor in still_running(family):
                survivor.kill()
            self.process.wait()


class Commands(ExitStack):
    """Runs commands in a folder, and stops them at the end, the last first."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def run(self, program, *arguments, **settings):
        command = Command(self.folder, program, *arguments, **settings)
        self.callback(lambda: sys.stderr.write(command.output))
        self.callback(command.stop)
        return command

    def up(self, *arguments, workers=1, constants=None, **settings):
        """`constants` are changed as tests/timings.py describes, in the parts too where those are forked."""
        arena = patched_arena(shortened(**constants)) if constants else ["arena"]
        return self.run(*arena, "up", "--port", 0, "--workers", workers, *arguments, **settings)


@pytest.fixture
def commands(tmp_path):
    with Commands(tmp_path) as started:
        yield started
