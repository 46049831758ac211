"""Says which extra to install, when a part of `sdk.learning` lacks its library."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"pip install 'trash-pandas-arena[{extra}]'"
        raise ModuleNotFoundError(f"This needs {error.name}: {advice}", name=error.name) from error
