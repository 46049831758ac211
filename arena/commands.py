"""What the `arena` and `arena-worker` commands share."""

from pathlib import Path
from typing import Any

import click
import platformdirs

from arena.errors import CannotStart
from arena.local.supervisor import Stopped
from arena.store.database import TROUBLE, explain


class Command(click.Command):
    """What the operator can put right is told in a line, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Stopped:
            return None
        except CannotStart as error:
            raise click.ClickException(str(error)) from None
        except TROUBLE as error:
            raise click.ClickException(explain(error)) from None


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=platformdirs.user_data_path("trash-pandas-arena"),
    envvar="ARENA_DATA",
    show_default=True,
    help="Where the arena keeps its own Redis's data, and the admin's key.",
)
