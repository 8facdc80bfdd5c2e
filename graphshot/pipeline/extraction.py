"""Extracting one unit: threads decode files while the networks run, and results are stored."""

import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from graphshot.errors import BadFileError, GraphshotError
from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.items import Item, content_hash
from graphshot.pipeline.runtime.networks import Networks
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.units import Extracted, read_drafts, write_draft, write_unit_file
from graphshot.pipeline.unit import Report, Unit

SAVE_SECONDS = float(os.environ.get("GRAPHSHOT_SAVE_SECONDS", 15))
MAX_DECODERS = 16
SLOWEST_READ_BYTES = 50_000_000  # In one stall period. A mount that is slower has hung.


@dataclass
class _Job:
    """One file on its way through."""

    item: Item
    hash: str
    times: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    computing: deque[Future[np.ndarray]] = field(default_factory=deque)
    clips: list[np.ndarray] = field(default_factory=list)
    drafted: int = 0
    failure: str | None = None
    decoded: bool = False


class Extraction:
    """``roots`` limits where files may be read. An exception is the worker's fault."""

    def __init__(
        self, unit: Unit, files: Files, networks: Networks, report: Report, roots: Sequence[Path]
    ) -> None:
        self._unit, self._files, self._networks, self._report = unit, files, networks, report
        self._roots, self._watchdog = roots, networks.watchdog
        self._decoders = min(count_cores(), MAX_DECODERS, len(unit.files))
        self._started: deque[_Job] = deque()
        self._active: list[_Job] = []
        self._finished: list[_Job] = []
        self._changed, self._stopping = threading.Event(), threading.Event()
        self._unreported_clips = 0

    def run(self) -> None:
        waiting = deque(Item(*file) for file in self._unit.files)
        with ThreadPoolExecutor(self._decoders) as pool:
            decoders = [pool.submit(self._decode_all, waiting) for _ in range(self._decoders)]
            for decoder in decoders:
                decoder.add_done_callback(lambda _: self._changed.set())
            try:
                self._collect_all(decoders)
            finally:
                self._stopping.set()
                self._watchdog.disarm()
        self._save()

    def _decode_all(self, waiting: deque[Item]) -> None:
        while not self._stopping.is_set():
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                with self._watchdog.watching(1 + item.size / SLOWEST_READ_BYTES):
                    job = _Job(item, self._identify(item))
            except OSError as error:
                self._report({"unreadable": (item.key, error.strerror or str(error))})
                continue
            self._started.append(job)
            self._report({"decoding": item.key})
            try:
                with self._watchdog.watching():
                    self._decode(job)
            except BadFileError as error:
                job.failure = str(error)
            except (ValueError, ArithmeticError, LookupError, StopIteration) as error:
                job.failure = f"cannot be decoded ({error!r})"
            job.decoded = True
            self._report({"decoded": item.key})

    def _identify(self, item: Item) -> str:
        path = Path(self._unit.root, item.path).resolve()
        if not any(map(path.is_relative_to, self._roots)):
            raise PermissionError(f"it leads to {path}, outside this worker's --root folders")
        if path.stat().st_size != item.size:
            raise OSError("its size is not what it was when the folder was listed")
        return content_hash(path)

    def _decode(self, job: _Job) -> None:
        unit, pulse = self._unit, self._watchdog.pulse
        threads = min(count_cores() // self._decoders, MAX_DECODERS)
        path = Path(unit.root, job.item.path)
        with open_samples(
            path, self._networks.backbones, unit.settings[0], threads, pulse
        ) as samples:
            job.times, first = samples.times, 0
            if len(samples.times) > 1:
                drafts = read_drafts(self._files, unit.unit_folder, job.item.key)
                job.drafted = first = len(drafts)
                job.clips = drafts
            for inputs in samples.read(first):
                if self._stopping.is_set():
                    return
                self._watchdog.rest()  # Waiting for the network is not a hang.
                future = self._networks.submit(inputs)
                job.computing.append(future)
                future.add_done_callback(lambda _: self._changed.set())
                pulse()

    def _collect_all(self, decoders: list[Future[None]]) -> None:
        saved = reported = time.monotonic()
        while True:
            self._watchdog.arm()
            self._changed.wait(0.25)
            self._changed.clear()
            ended = [decoder.result() for decoder in decoders if decoder.done()]
            self._collect()
            if len(ended) == len(decoders) and not self._active:
                return
            if time.monotonic() > saved + SAVE_SECONDS:
                self._watchdog.disarm()  # Nor is a slow store.
                self._save()
                saved = time.monotonic()
            elif time.monotonic() > reported + 1:
                self._watchdog.disarm()
                self._report_clips()
                reported = time.monotonic()
            time.sleep(0.005)  # Gathers many small images into one round.

    def _collect(self) -> None:
        while self._started:
            self._active.append(self._started.popleft())
        active: list[_Job] = []
        for job in self._active:
            decoded = job.decoded
            while job.computing and job.computing[0].done():
                job.clips.append(job.computing.popleft().result())
                self._unreported_clips += 1
                if not np.isfinite(job.clips[-1]).all():
                    raise GraphshotError(
                        f"The network's output for {job.item.path} is not finite. "
                        "Check the weights, or pass --precision float32."
                    )
            (self._finished if decoded and not job.computing else active).append(job)
        self._active = active

    def _save(self) -> None:
        folder, jobs, self._finished = self._unit.unit_folder, self._finished, []
        if jobs:
            extracted = [
                Extracted(job.item.key, job.hash, job.item.size, np.stack(job.clips), job.times)
                for job in jobs
                if job.failure is None
            ]
            failures = {job.item.key: job.failure for job in jobs if job.failure is not None}
            widths = self._networks.widths() if extracted else ()
            write_unit_file(self._files, folder, extracted, widths, failures)
            self._report({"stored": [job.item.key for job in jobs]})
        for job in self._active:
            if len(job.times) > len(job.clips) > job.drafted:
                write_draft(
                    self._files, folder, job.item.key, job.drafted, job.clips[job.drafted :]
                )
                job.drafted = len(job.clips)
        self._report_clips()

    def _report_clips(self) -> None:
        self._report({"clips": self._unreported_clips})
        self._unreported_clips = 0
