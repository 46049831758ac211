"""How the commands fail."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from sdk.authoring.loading import LoadError
from sdk.referee.player import RefereeError
from sdk.referee.replay import ReplayError


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the errors that a user can put right into messages, with no traceback of ours."""
    try:
        yield
    except (LoadError, ReplayError, RefereeError) as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # As after `| head`, which click takes quietly.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{place}{error.strerror or error}.") from None
