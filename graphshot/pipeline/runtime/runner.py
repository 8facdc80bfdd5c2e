"""A loaded network, and the threads that feed it."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Runner:
    """``run`` maps a batch of uint8 inputs to vectors, on up to ``streams`` threads at once."""

    run: Callable[[list[np.ndarray]], np.ndarray]
    batch_size: int = 1
    streams: int = 1


class Batcher:
    """Gathers inputs from many files into batches. Its bounded queue holds decoding back."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._waiting: queue.Queue[tuple[np.ndarray, Future[np.ndarray]] | None] = queue.Queue(
            runner.batch_size * runner.streams
        )
        for _ in range(runner.streams):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, sample: np.ndarray) -> Future[np.ndarray]:
        future: Future[np.ndarray] = Future()
        self._waiting.put((sample, future))
        return future

    def close(self) -> None:
        """End the threads, and so free the network. Nothing may be waiting."""
        self._waiting.put(None)

    def _serve(self) -> None:
        while first := self._waiting.get():
            batch = [first]
            with suppress(queue.Empty):
                while len(batch) < self._runner.batch_size and (more := self._waiting.get_nowait()):
                    batch.append(more)
            try:
                vectors = self._runner.run([sample for sample, _ in batch])
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
            else:
                for (_, future), vector in zip(batch, vectors, strict=True):
                    future.set_result(vector)
        self.close()
