"""What the `arena` and `arena-worker` commands share: options, errors, logging and waiting for Redis."""

import gc
import logging
import resource
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import platformdirs

from arena.core.errors import CannotStart
from arena.local.supervisor import Stopped
from arena.store import Store
from arena.store.pubsub import require_channels
from arena.store.redis_errors import REDIS_ERRORS, explain


class Command(click.Command):
    """A command that reports what the operator can put right in one line, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Stopped:
            return None
        except CannotStart as error:
            raise click.ClickException(str(error)) from None
        except REDIS_ERRORS as error:
            raise click.ClickException(explain(error)) from None


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=platformdirs.user_data_path("trash-pandas-arena"),
    envvar="ARENA_DATA",
    show_default=True,
    help="Where the arena keeps its own Redis's data, and the admin's key.",
)


_OPEN_FILES = 65_536

log = logging.getLogger(__name__)


def prepare_process(name: str) -> None:
    """Set up logging under this name, and raise the limit on open files."""
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s {name} %(levelname)s %(message)s")
    gc.freeze()  # Or the garbage collector would walk all that has been imported, also several times at exit.
    # Every game in play holds a connection to each of its bots, and the usual soft limit is 1,024 or less.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (_OPEN_FILES, 10_240):  # macOS refuses more than the second, whatever its hard limit says.
        with suppress(ValueError, OSError):
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
            break


def wait_for_store(store: Store) -> None:
    """Wait until Redis answers, and migrate its data if it is old. Raises CannotStart if we can't use it."""
    told = None
    while True:
        try:
            store.open()
            require_channels(store.database)
        except REDIS_ERRORS as error:
            if type(error) is not told:
                log.warning("Waiting for the Redis at ARENA_REDIS_URL. %s", explain(error))
                told = type(error)
            time.sleep(0.2)
        else:
            return
