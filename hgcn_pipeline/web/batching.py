"""Requests that wait while the model is busy are then answered together, which costs far less than one by one."""

import asyncio
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Any

from hgcn_pipeline.web.contract import Options
from hgcn_pipeline.web.served import Served

_MOST_TEXTS = 256  # so that a short request never waits long for the others in its batch

Predictions = list[dict[str, Any]]


class Batcher:
    def __init__(self, served: Served) -> None:
        self._served, self._waiting = served, deque[tuple[Any, Future[Predictions]]]()
        self._workers, self._taking = ThreadPoolExecutor(served.batches_at_once), Lock()

    async def predictions(self, request: Options) -> Predictions:
        future = Future[Predictions]()
        future.set_running_or_notify_cancel()  # a client that leaves must not cancel its batch
        self._waiting.append((request, future))
        self._workers.submit(self._answer_next)
        return await asyncio.wrap_future(future)

    def _answer_next(self) -> None:
        batch, texts = list[tuple[Any, Future[Predictions]]](), 0
        with self._taking:
            while self._waiting and (not batch or self._joins(batch[0][0], self._waiting[0][0], texts)):
                batch.append(self._waiting.popleft())
                texts += len(batch[-1][0].texts)
        if batch:
            self._answer(batch)

    def _joins(self, first: Any, request: Any, texts: int) -> bool:
        return texts + len(request.texts) <= _MOST_TEXTS and self._served.may_share_a_batch(first, request)

    def _answer(self, batch: list[tuple[Any, Future[Predictions]]]) -> None:
        try:
            texts = [text for request, _ in batch for text in request.texts]
            found = iter(self._served.predictions(batch[0][0].model_copy(update={"texts": texts})))
        except Exception as error:
            if len(batch) == 1:
                return batch[0][1].set_exception(error)
            for each in batch:  # so that only the request at fault is refused
                self._answer([each])
            return None
        for request, future in batch:
            future.set_result([next(found) for _ in request.texts])
        return None
