"""The loaded backbones of one feature set."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np

from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.runtime.runner import Batcher, Runner
from graphshot.pipeline.runtime.start import start_runner
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.watchdog import Watchdog

NETWORK_PATIENCE = 10  # A batch on a slow or crowded device may take far longer than a frame.


class Networks:
    def __init__(self, settings: tuple[Settings, ...], device: str, half: bool) -> None:
        self.settings, self.half = settings, half
        self.backbones = [get_backbone(one.backbone) for one in settings]
        self.watchdog = Watchdog()
        runners = [start_runner(one, device, half) for one in settings]
        self._batchers = [Batcher(replace(r, run=partial(self._watched, r))) for r in runners]
        self._widths: tuple[int, ...] = ()

    def submit(self, inputs: list[np.ndarray]) -> Future[np.ndarray]:
        """One clip's vector: each backbone's mean output, concatenated. Blocks when busy."""
        parts = [list(map(b.submit, s)) for b, s in zip(self._batchers, inputs, strict=True)]
        whole: Future[np.ndarray] = Future()
        left = threading.Semaphore(sum(map(len, parts)) - 1)

        def finish(_: object) -> None:
            if left.acquire(blocking=False):
                return
            try:
                means = [np.mean([future.result() for future in part], axis=0) for part in parts]
                self._widths = tuple(map(len, means))
                whole.set_result(np.concatenate(means))
            except Exception as error:
                whole.set_exception(error)
            parts.clear()

        for future in [future for part in parts for future in part]:
            future.add_done_callback(finish)
        return whole

    def run_blank(self) -> None:
        pairs = zip(self.backbones, self.settings, strict=True)
        self.submit([np.zeros((1, *b.input_shape(s)), np.uint8) for b, s in pairs]).result()

    def widths(self) -> tuple[int, ...]:
        if not self._widths:
            self.run_blank()
        return self._widths

    def close(self) -> None:
        for batcher in self._batchers:
            batcher.close()

    def _watched(self, runner: Runner, batch: list[np.ndarray]) -> np.ndarray:
        with self.watchdog.watching(NETWORK_PATIENCE):
            return runner.run(batch)
