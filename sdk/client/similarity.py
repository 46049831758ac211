"""`SimilarityClient`, with which `panda` calls the routes that compare a stage's entries."""

from collections.abc import Callable

from sdk.api_replies.contest.similarity import Similarity
from sdk.client.api import ArenaClient, follow
from sdk.client.stages import stage_path


class SimilarityClient:
    def __init__(self, client: ArenaClient) -> None:
        self._arena = client._arena

    def start(self, stage: str) -> Similarity:
        return self._arena.write(Similarity, "POST", stage_path(stage, "similarity"), is_repeatable=True)

    def wait(self, stage: str, on_progress: Callable[[Similarity], object]) -> Similarity:
        """Wait until no job is left. The status is then `finished`, or `idle` if one was lost or failed."""
        path = stage_path(stage, "similarity")
        return follow(
            lambda: self._arena.get(Similarity, path), lambda now: now.status != "running", None, on_progress
        )
