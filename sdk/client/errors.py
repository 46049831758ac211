"""The one exception that a call to an arena raises."""

from collections.abc import Mapping


class ArenaError(Exception):
    """The arena said no, or could not be reached. `status` is None if no answer came."""

    def __init__(
        self,
        detail: str,
        status: int | None = None,
        errors: Mapping[str, list[str]] | None = None,
        retry_after_s: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.errors = dict(errors or {})
        self.retry_after_s = retry_after_s

    @property
    def is_temporary(self) -> bool:
        """Whether the same call may work later."""
        return self.status in (None, 429, 502, 503, 504)
