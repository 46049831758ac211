"""`panda serve`"""

import errno
import socket
from contextlib import nullcontext

import click

from sdk.cli import options
from sdk.cli.errors import plain_errors
from sdk.cli.terminal import plain_text
from sdk.local.bot_files import BotFiles
from sdk.local.entrants import Entrant, parse_entrant
from sdk.local.runner import build_bots
from sdk.serving.listener import listen, url_of
from sdk.serving.programs import serve_program
from sdk.serving.supervisor import serve_loaded, supervise, try_loading
from sdk.transports.process.family import ending_our_children


@click.command(epilog=options.LOCAL_BOT_HELP)
@click.argument("bot")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option(
    "--port", type=options.Whole(0, 65535), default=8080, show_default=True, help="0: any free one."
)
@click.option(
    "--processes",
    type=options.PROCESSES,
    default=1,
    show_default=True,
    help="More use more cores, but share no attributes or globals: only `memory` and `history`.",
)
@click.option("--reload", is_flag=True, help="Start again when you change a file in the bot's folder.")
@options.secret
@plain_errors()
def serve(bot: str, host: str, port: int, processes: int, reload: bool, secret: str | None) -> None:
    """Serve a bot over HTTP, on any path, until Ctrl-C."""
    if secret is not None and not secret.strip():
        raise click.UsageError(
            "--secret is empty. Give one, or leave the option out to take unsigned requests."
        )
    entrant = parse_entrant(bot)
    if processes == 1 and not (reload and entrant.folder) and not entrant.is_program:
        with ending_our_children():
            loaded = entrant.load()  # This process does nothing else, so it can be the bot's own.
            with _listen(host, port) as listener:
                _announce(entrant, host, listener, secret)
                serve_loaded(loaded, listener, secret)
        return
    build_bots([entrant])
    try_loading(entrant)
    watched = BotFiles(entrant.folder) if reload and entrant.folder else nullcontext()
    with watched as files, _listen(host, port) as listener:
        _announce(entrant, host, listener, secret)
        (serve_program if entrant.is_program else supervise)(entrant, listener, secret, processes, files)


def _announce(entrant: Entrant, host: str, listener: socket.socket, secret: str | None) -> None:
    url = url_of(host, listener.getsockname()[1])
    click.echo(f"Serving {plain_text(entrant.label)} at {url} until Ctrl-C. In another terminal:")
    target = f"{url} --secret SECRET" if secret else url
    click.echo(f"  panda check {target}\n  panda submit NAME {target}")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return listen(host, port)
    except (OSError, TypeError) as error:  # The TypeError is for a name that can't be encoded.
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise click.ClickException(
                f"Port {port} is in use. Stop what has it, or choose a --port."
            ) from None
        raise click.ClickException(
            f"Can't listen on {plain_text(host)}:{port}: {plain_text(error)}"
        ) from None
