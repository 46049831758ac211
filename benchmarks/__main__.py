"""Prints the figures of docs/performance.md: `scripts/benchmark [SECTION...]`."""

import os
import platform
from itertools import chain

import click

from benchmarks.markdown import print_columns
from benchmarks.speed.audience import audience
from benchmarks.speed.connected import connected_bots, idle_connections
from benchmarks.speed.contest import contest
from benchmarks.speed.engine import engine
from benchmarks.speed.fairness import bad_apple, newcomer, small_beside_big
from benchmarks.speed.fit import many_versions
from benchmarks.speed.learning import learning
from benchmarks.speed.local_bots import local_bots
from benchmarks.speed.scale import ladder_of_uploads, large_ladder, many_tournaments, registrations
from benchmarks.speed.storage import deletion, many_bots, many_games
from benchmarks.speed.throughput import more_workers, quick_bots, slow_bots, thousand_games
from benchmarks.speed.uploads import uploaded_bots

SECTIONS = {
    section.__name__: section
    for section in (
        *(quick_bots, slow_bots, thousand_games, more_workers, connected_bots, idle_connections, engine),
        *(learning, local_bots, uploaded_bots, contest),
        *(many_games, deletion, many_bots, many_versions, small_beside_big, bad_apple, newcomer),
        *(audience, large_ladder, ladder_of_uploads, many_tournaments, registrations),
    )
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    """Measure the arena's speed. It takes about 45 minutes, and needs an idle machine."""
    rows = chain.from_iterable(SECTIONS[name]() for name in sections or SECTIONS)
    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print_columns(machine, chain([["what", "measured", "result"]], rows))


if __name__ == "__main__":
    main()
