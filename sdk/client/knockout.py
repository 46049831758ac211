"""`KnockoutClient`, with which `panda` calls the routes for a stage's knockout."""

from collections.abc import Callable
from typing import Any

from sdk.api_replies.contest.knockout import Knockout, KnockoutProgress
from sdk.client.api import ArenaClient, follow
from sdk.client.stages import stage_path


class KnockoutClient:
    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    def draw(self, stage: str, **settings: Any) -> Knockout:
        path, is_repeatable = stage_path(stage, "knockout"), not settings.get("again")
        return self._arena.write(Knockout, "POST", path, settings, is_repeatable=is_repeatable)

    def wait(self, stage: str, on_progress: Callable[[KnockoutProgress], object]) -> Knockout:
        """Wait until the last match has been played. Only staff are told that."""
        return follow(
            lambda: self._arena.get(Knockout, stage_path(stage, "knockout")),
            lambda now: now.progress is None or now.progress.finished,
            None,
            lambda now: now.progress and on_progress(now.progress),
        )
