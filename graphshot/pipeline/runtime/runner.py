"""The threads that feed a loaded network."""

import queue
from concurrent.futures import Future
from contextlib import suppress
from threading import Semaphore, Thread, current_thread

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones.record import Run, Runner
from graphshot.pipeline.watchdog import Watchdog

NETWORK_PATIENCE = 10  # A batch on a slow or crowded device may take far longer than a frame.
CLOSING_SECONDS = 10

Waiting = tuple[np.ndarray, Future[np.ndarray]]


class Batcher:
    """Gathers inputs from many files into batches. When it is full, it holds decoding back."""

    def __init__(self, runner: Runner, watchdog: Watchdog | None = None) -> None:
        self._runner, self._watchdog = runner, watchdog or Watchdog()
        self._waiting: queue.SimpleQueue[Waiting | None] = queue.SimpleQueue()
        self._room = Semaphore(runner.batch_size * runner.streams)
        self.busy: set[Future[np.ndarray]] = set()
        """The outputs that are not ready yet."""
        self._threads = [Thread(target=self._serve, daemon=True) for _ in range(runner.streams)]
        for thread in self._threads:
            thread.start()

    def submit(self, sample: np.ndarray, alone: bool = False) -> Future[np.ndarray]:
        future: Future[np.ndarray] = Future()
        if alone and self._runner.run_alone:
            self.busy.add(future)
            self._run(self._runner.run_alone, [(sample, future)])
        else:
            self._room.acquire()
            self.busy.add(future)
            self._waiting.put((sample, future))
        return future

    def close(self) -> None:
        """End the threads once they have done what is waiting, and so free the network."""
        self._waiting.put(None)
        if current_thread() not in self._threads:
            for thread in self._threads:  # One that ends while Python does can crash the process.
                thread.join(CLOSING_SECONDS)

    def _serve(self) -> None:
        closed = False
        while not closed:
            taken = [self._waiting.get()]
            with suppress(queue.Empty):
                while len(taken) < self._runner.batch_size:
                    taken.append(self._waiting.get_nowait())
            closed = taken[-1] is None
            if batch := [waiting for waiting in taken if waiting]:
                self._room.release(len(batch))
                self._run(self._runner.run, batch)
        self._waiting.put(None)  # For the next thread.

    def _run(self, run: Run, batch: list[Waiting]) -> None:
        try:
            with self._watchdog.watching(NETWORK_PATIENCE):
                vectors = np.asarray(run([sample for sample, _ in batch]))
            if vectors.shape[:-1] != (len(batch),):
                raise GraphshotError(
                    f"The backbone gave an array of shape {vectors.shape} for {len(batch)} inputs. "
                    "Make it return one row for each input."
                )
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), vector in zip(batch, vectors, strict=True):
                future.set_result(vector)
        finally:
            self.busy.difference_update(future for _, future in batch)
