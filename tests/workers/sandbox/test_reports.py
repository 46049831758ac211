"""What the workers tell the API of their sandboxes."""

from arena.store import Store
from arena.store.sandboxes import NO_WORKER, STARTING, SandboxReport, SandboxStore
from sdk.api_replies.uploads import Runtimes


def test_the_best_report_of_a_living_worker_stands_for_the_arena(redis_url):
    store = Store(redis_url)
    sandboxes = SandboxStore(store.database)
    broken, working = SandboxReport(problem="No Linux."), SandboxReport(Runtimes("3.11.7", {}, {}))
    assert sandboxes.best() == NO_WORKER
    store.workers.beat("mac", 0)
    sandboxes.announce("mac", broken)
    assert sandboxes.best() == broken
    store.workers.beat("linux", 0)
    assert sandboxes.best() == STARTING
    sandboxes.announce("linux", working)
    assert sandboxes.best() == working
    store.workers.leave("linux")
    assert sandboxes.best() == broken
