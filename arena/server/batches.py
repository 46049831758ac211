"""Does a piece of work once for all the requests that are waiting for it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_MAX_REST_S = 0.25
_REST_PER_WORK = 4


class BatchedWork(Generic[T]):
    """Runs `work` for those who ask, one run at a time.

    A run answers only those who asked before it began, so no one gets a result from before their question.
    While several are asking it rests between runs, so a crowd makes the batches larger and not more frequent.
    """

    def __init__(
        self,
        work: Callable[[], Awaitable[T]],
        min_rest_s: float,
        always_rests: bool = False,
        on_idle: Callable[[], object] = lambda: None,
    ) -> None:
        self._work, self._on_idle = work, on_idle
        self._min_rest_s, self._always_rests = min_rest_s, always_rests
        self._waiting: list[asyncio.Future[T]] = []
        self._task: asyncio.Task[None] | None = None

    def result(self) -> Awaitable[T]:
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(answer)
        self._task = self._task or asyncio.create_task(self._run_while_asked())
        return answer

    async def _run_while_asked(self) -> None:
        while self._waiting:
            batch, self._waiting, started = self._waiting, [], time.monotonic()
            await self._answer(batch)
            if self._always_rests or len(batch) > 1 or self._waiting:
                rest_s = _REST_PER_WORK * (time.monotonic() - started)
                await asyncio.sleep(min(max(rest_s, self._min_rest_s), _MAX_REST_S))
        self._task = None
        self._on_idle()

    async def _answer(self, batch: list[asyncio.Future[T]]) -> None:
        try:
            result = await self._work()
        except Exception as error:
            for answer in batch:
                if not answer.cancelled():
                    answer.set_exception(error)
        else:
            for answer in batch:
                if not answer.cancelled():
                    answer.set_result(result)
