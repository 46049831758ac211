"""Sets up a worker's sandbox in the background, so that other bots' games never wait for it."""

import logging
import threading
import time
from contextlib import suppress

from arena.local.conda_forge import cache_folder
from arena.service import uploads
from arena.service.context import Arena
from arena.store.redis_errors import REDIS_ERRORS
from arena.store.sandboxes import STARTING, TURNED_OFF, SandboxReport
from workers.sandbox.bubblewrap import Sandbox
from workers.sandbox.file_cache import FileCache
from workers.sandbox.proof import NoSandbox, open_sandbox, prove, runtimes_in

_LOOK_EVERY_S = 1
_RETRY_AFTER_S = (5, 60, 600)

log = logging.getLogger(__name__)


class SandboxKeeper:
    """Holds the sandbox while it works. While it doesn't, this says why, and tries again now and then."""

    def __init__(self, arena: Arena) -> None:
        self._arena, self._settings = arena, arena.settings
        self._is_lost = threading.Event()
        self.is_wanted = arena.settings.uploads is not False
        """Whether uploads are on, or may come on while this worker runs."""
        self.sandbox: Sandbox | None = None
        self.report = STARTING if arena.settings.takes_uploads else TURNED_OFF
        self.files = FileCache(arena.store.files, cache_folder() / "bots")

    def start(self) -> None:
        if self.is_wanted:
            threading.Thread(target=self._keep, name="sandbox", daemon=True).start()

    def still_works(self) -> bool:
        """Prove the sandbox again, to tell its failure from a bot's. This blocks for a moment."""
        try:
            if sandbox := self.sandbox:
                prove(sandbox)
        except NoSandbox as problem:
            self._lose(str(problem))
            self._is_lost.set()
        return self.sandbox is not None

    def _keep(self) -> None:
        self._wait_until_allowed()
        failures = 0
        while True:
            try:
                sandbox = open_sandbox(self._settings)
                report = SandboxReport(runtimes_in(sandbox))
            except NoSandbox as problem:
                self._lose(str(problem))
            except Exception:
                log.exception("Our own code failed in setting up the sandbox.")
                self._lose("The sandbox could not be set up. See the worker's log.")
            else:
                self._is_lost.clear()
                self.sandbox, self.report, failures = sandbox, report, 0
                self._is_lost.wait()
            time.sleep(_RETRY_AFTER_S[min(failures, len(_RETRY_AFTER_S) - 1)])
            failures += 1

    def _wait_until_allowed(self) -> None:
        """Importing a roster, or closing sign-up, turns uploads on while the workers run."""
        while True:
            with suppress(*REDIS_ERRORS):
                if uploads.are_allowed(self._arena, for_members=True):
                    self.report = STARTING
                    return
            time.sleep(_LOOK_EVERY_S)

    def _lose(self, problem: str) -> None:
        if problem != self.report.problem:
            log.warning("This worker runs no uploaded bots. %s", problem)
        self.sandbox, self.report = None, SandboxReport(problem=problem)
