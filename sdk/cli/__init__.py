"""The `panda` command."""

import importlib
import io
import sys
from typing import Any

import click

# Each is imported when it is used, so that no command waits for the libraries of the others.
_COMMANDS = (
    *("new", "play", "replay", "stats", "review", "tune", "compare", "serve", "check"),
    *("signup", "login", "connect", "submit", "tournament", "leaderboard", "games", "faults"),
    *("storage", "delete", "moderate", "hand-in", "contest"),
)


class _Panda(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        """Run the command with its arguments as they were typed.

        On Windows, click would expand `$NAME`, `%NAME%`, `~` and `*` in every one, secrets and URLs included.
        """
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command


@click.group(cls=_Panda, name="panda", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="trash-pandas-arena")
def main() -> None:
    """Write, measure and submit a Trash Pandas bot. Begin with: panda new my_bot"""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe's code page lacks most names' letters.
