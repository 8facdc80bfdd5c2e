"""Extracting one unit: threads decode files while the networks run, and results are stored."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from graphshot.errors import BadFileError
from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.encoder import MAX_DECODERS, Encoder, PendingClip, describe_error
from graphshot.pipeline.items import Item, content_hash
from graphshot.pipeline.samples import ClipInputs
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.units import Extracted, read_drafts, write_draft, write_unit_file
from graphshot.pipeline.unit import Report, Unit

log = logging.getLogger(__name__)

SAVE_SECONDS = float(os.environ.get("GRAPHSHOT_SAVE_SECONDS", 15))
SLOWEST_READ_BYTES = 50_000_000  # In one stall period. A mount that is slower has hung.


@dataclass
class _Job:
    """One file on its way through."""

    item: Item
    hash: str
    times: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    computing: deque[PendingClip] = field(default_factory=deque)
    clips: list[np.ndarray] = field(default_factory=list)
    drafted: int = 0
    failure: str | None = None
    error: str | None = None
    """Unlike a failure it may not be the file's fault, so the next run tries again."""
    decoded: bool = False


class Extraction:
    """``roots`` limits where files may be read. An exception is the worker's fault."""

    def __init__(
        self, unit: Unit, files: Files, encoder: Encoder, report: Report, roots: Sequence[Path]
    ) -> None:
        self._unit, self._files, self._encoder, self._report = unit, files, encoder, report
        self._roots, self._watchdog = roots, encoder.watchdog
        self._decoders = min(count_cores(), MAX_DECODERS, len(unit.files))
        self._started: deque[_Job] = deque()
        self._active: list[_Job] = []
        self._finished: list[_Job] = []
        self._stopping = threading.Event()
        self._widths: tuple[int, ...] = ()
        self._unreported_clips = 0

    def run(self) -> None:
        waiting = deque(Item(*file) for file in self._unit.files)
        with ThreadPoolExecutor(self._decoders) as pool:
            decoders = [pool.submit(self._decode_all, waiting) for _ in range(self._decoders)]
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
            except Exception as error:
                log.debug("Decoding %s failed", item.path, exc_info=error)
                job.error = describe_error(error)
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
        path = Path(self._unit.root, job.item.path)
        on_cpu = self._unit.suspect  # If the GPU's decoder is what crashed, the file is not blamed.
        with self._encoder.open(path, self._decoders, self._watchdog.pulse, on_cpu) as samples:
            job.times = samples.times
            if len(samples.times) > 1:
                job.clips = read_drafts(self._files, self._unit.unit_folder, job.item.key)
                job.drafted = len(job.clips)
            for clip in self._encoder.submit(self._watched(samples.read(job.drafted))):
                job.computing.append(clip)

    def _watched(self, clips: Iterator[ClipInputs]) -> Iterator[ClipInputs]:
        for clip in clips:
            if self._stopping.is_set():
                return
            self._watchdog.rest()  # Waiting for the network is not a hang.
            yield clip
            self._watchdog.pulse()

    def _collect_all(self, decoders: list[Future[None]]) -> None:
        saved = reported = time.monotonic()
        while True:
            self._watchdog.arm()
            time.sleep(0.02)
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

    def _collect(self) -> None:
        while self._started:
            self._active.append(self._started.popleft())
        active: list[_Job] = []
        for job in self._active:
            decoded = job.decoded
            while job.computing and job.computing[0].done():
                clip = job.computing.popleft()
                self._widths = clip.widths()
                self._unreported_clips += 1
                try:
                    job.clips.append(clip.vector())
                except BadFileError as error:
                    job.error = str(error)
            if not decoded or job.computing:
                active.append(job)
            elif job.error:
                self._report({"errored": (job.item.key, job.error)})
            else:
                self._finished.append(job)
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
            write_unit_file(self._files, folder, extracted, self._widths, failures)
            self._report({"stored": [job.item.key for job in jobs]})
        for job in self._active:
            if len(job.times) > len(job.clips) > job.drafted and not job.error:
                write_draft(
                    self._files, folder, job.item.key, job.drafted, job.clips[job.drafted :]
                )
                job.drafted = len(job.clips)
        self._report_clips()

    def _report_clips(self) -> None:
        shares = [
            len(job.clips) / len(job.times) for job in self._active if job.clips and not job.decoded
        ]
        self._report({"clips": self._unreported_clips, "partly": sum(shares)})
        self._unreported_clips = 0
