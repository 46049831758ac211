"""The `arena` command."""

import dataclasses
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import IO, Any

import click
from click.core import ParameterSource

from arena.cli.startup import Command, data_option, prepare_process, wait_for_store
from arena.core.settings import Settings
from arena.local import backups
from arena.local.children import api_child
from arena.local.demo import first_bot_lines, play_demo, separate_neighbours
from arena.local.https import HTTPS_PORT, CertificateFiles, HttpsSite, host_name
from arena.local.local_arena import LocalArena, address_of, open_port
from arena.local.up import RunningArena, bring_up
from arena.service import rating_policy
from arena.service.context import Arena
from arena.service.house import register_house_bots
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import load_judge

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
pem_file = click.Path(exists=True, dir_okay=False, path_type=Path)
fd_option = click.option("--fd", type=int, hidden=True, help="A listening socket that was handed down.")


def port_option(default: int) -> Decorator:
    ports = click.IntRange(0, 65535)
    return click.option("--port", type=ports, default=default, show_default=True, help="0 takes a free one.")


def workers_option(least: int) -> Decorator:
    return click.option(
        "--workers",
        type=click.IntRange(least, 256),
        default=min(256, os.cpu_count() or 1),
        show_default="one a core",
        help="How many processes play games.",
    )


@click.group("arena", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="trash-pandas-arena")
def main() -> None:
    """Run a Trash Pandas arena. Begin with: arena demo"""


main.command_class = Command


@main.command()
@host_option
@port_option(8000)
@data_option
@workers_option(least=0)
@click.option("--house-bots", is_flag=True, help="Serve the house bots, and register them.")
@click.option(
    "--ladder",
    is_flag=True,
    help="Have new bots rated with no one starting a tournament. The default if others can reach the arena.",
)
@click.option(
    "--https",
    "name",
    metavar="NAME",
    type=host_name,
    help="Serve HTTPS at this name, with a certificate that is got and renewed for you, under the "
    "authority's terms. --host is then every address unless you give it, and --port 443.",
)
@click.option("--cert", type=pem_file, help="With --https: your own certificate and its chain, as PEM.")
@click.option("--key", type=pem_file, help="The private key of --cert, as PEM.")
def up(name: str | None, cert: Path | None, key: Path | None, **options: Any) -> None:
    """Run Redis, the API and the workers, until Ctrl-C or SIGTERM."""
    if (cert or key) and not (name and cert and key):
        raise click.UsageError("Your own certificate needs all of --https NAME, --cert FILE and --key FILE.")
    prepare_process("arena")
    if name:
        files = CertificateFiles(cert, key) if cert and key else None
        options["https"] = HttpsSite(name, files, Settings.from_environment().acme_url)
        for option, default in (("host", None), ("port", HTTPS_PORT)):
            if click.get_current_context().get_parameter_source(option) is ParameterSource.DEFAULT:
                options[option] = default
    with bring_up(**options) as running:
        _announce(running)
        running.local.stay_up()


@main.command()
@host_option
@port_option(8000)
@data_option
@workers_option(least=1)
@click.option("--exit", "then_exit", is_flag=True, help="Stop when the tournament has ended.")
def demo(then_exit: bool, **options: Any) -> None:
    """Bring an arena up, play the house bots against each other, and print the standings."""
    prepare_process("arena")
    has_ladder = not then_exit and not os.environ.get("ARENA_LADDER")  # Unless the setting decides.
    with bring_up(**options, house_bots=True, ladder=has_ladder, ladder_waits_s=60) as running:
        play_demo(running)
        running.local.arena.store.workers.pause_ladder(0)
        if then_exit:
            click.echo("\nRun this again without --exit to keep the arena up. Then, for a first bot:\n")
        else:
            separate_neighbours(running)
            _announce(running)
            click.echo("\nFor a first bot, paste this into another terminal:\n")
        click.echo(first_bot_lines(running.url))
        if not then_exit:
            running.local.stay_up()


@main.command()
@host_option
@port_option(8000)
@data_option
@fd_option
def api(host: str, port: int, data: Path, fd: int | None) -> None:
    """Run the API and the pages alone."""
    from arena.server.gunicorn_app import serve_api  # The other commands need not wait for Flask.

    settings = Settings.from_environment()
    prepare_process("api")
    if settings.redis_url:
        listener = _listener(host, port, fd)
        wait_for_store((arena := Arena(settings)).store)
        if policy := rating_policy.record(arena, *listener.getsockname()[:2]):
            # This server keeps to its policy even if Redis loses the record.
            settings = dataclasses.replace(settings, rated=policy.rated, ladder=policy.ladder)
        if fd is None:
            click.echo(f"The API is at {settings.public_url or address_of(listener)}")
        serve_api(settings, listener)
        return
    local = LocalArena(data, settings, is_shared=True)
    with open_port(host, port) as listener, local:
        rating_policy.record(local.arena, *listener.getsockname()[:2])
        local.start(api_child(listener))
        _announce(RunningArena(local, settings.public_url or address_of(listener)))
        local.stay_up()


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@data_option
def backup(file: Path, data: Path) -> None:
    """Write all that the arena has stored to FILE, or with - to standard output.

    The arena may be running or not. The file holds bots' URLs and secrets, so keep it private.
    """
    if str(file) == "-":
        backups.back_up_to_pipe(data, sys.stdout.buffer)
    else:
        backups.back_up_to_file(data, file)
        # A device may be standard output, where this line would spoil the backup.
        click.echo(f"The arena is backed up in {click.format_filename(file)}", err=not file.is_file())


@main.command()
@click.argument("file", type=click.File("rb"))
@data_option
@click.option("--replace", is_flag=True, help="Erase what the arena has stored now.")
def restore(file: IO[bytes], data: Path, replace: bool) -> None:
    """Load a backup from FILE, or with - from standard input.

    The arena may be running or not. Tournaments that were running go on.
    """
    backups.restore_from(data, file, replace)
    click.echo("The arena is restored.")


@main.command("house-bots")
@host_option
@port_option(8001)
@click.option("--url", help="Where the workers reach this server, if not where it listens.")
@fd_option
def house_bots(host: str, port: int, url: str | None, fd: int | None) -> None:
    """Serve the house bots, and register them in the Redis at ARENA_REDIS_URL."""
    from sdk.serving.server import serve  # The other commands need not wait for aiohttp.

    arena = Arena(Settings.from_environment())
    prepare_process("house-bots")
    listener = _listener(host, port, fd)
    wait_for_store(arena.store)
    register_house_bots(arena, (url or address_of(listener)).rstrip("/"))
    Thread(target=load_judge, daemon=True).start()  # The other bots need not wait for `champion`.
    paths = {f"/{name}": bot for name, bot in HOUSE_BOTS.items()}
    serve(paths, listener, quick=[path for path in paths if path not in ("/search", "/champion")])


def _listener(host: str, port: int, fd: int | None) -> socket.socket:
    return open_port(host, port) if fd is None else socket.socket(fileno=fd)


def _announce(running: RunningArena) -> None:
    click.echo(f"The arena is up at {running.url} (its API's docs are at /docs). Ctrl-C stops it.")
    if not rating_policy.in_force(running.local.arena).rates_anyone:
        click.echo("Only the admin's tournaments and the ladder's are rated (ARENA_RATED).")
    if not os.environ.get("ARENA_ADMIN_KEY"):
        click.echo(f"The admin's key is in {click.format_filename(running.local.folder.admin_key_file)}")
