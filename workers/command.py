"""The `arena-worker` command's options, and where it finds its Redis."""

from pathlib import Path

import click

from arena.cli.startup import Command, data_option, prepare_process
from arena.core.settings import Settings
from arena.local.children import worker_child
from arena.local.local_arena import LocalArena
from arena.service.context import Arena
from workers.worker import work


@click.command("arena-worker", cls=Command)
@data_option
def main(data: Path) -> None:
    """Play the arena's games. Run one for each core, on any machine that reaches ARENA_REDIS_URL."""
    settings = Settings.from_environment()
    prepare_process("worker")
    if settings.redis_url:
        work(Arena(settings))
        return
    with LocalArena(data, settings, is_shared=True) as local:
        local.start(worker_child(1))
        local.stay_up()
