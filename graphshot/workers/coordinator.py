"""Handing files to workers until each is stored or has failed. Only the coordinator retries."""

import logging
import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from graphshot.pipeline.items import Failure, Item, content_hash
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.feature_set import Source
from graphshot.pipeline.store.units import write_unit_file
from graphshot.pipeline.unit import Event, Unit
from graphshot.workers.executor import Executor, make_job
from graphshot.workers.faults import STRIKES, Faults

log = logging.getLogger(__name__)

UNIT_SECONDS = 20
FIRST_UNIT, LARGEST_UNIT = 16, 4096
BAR = "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]"


@dataclass
class Work:
    """What one run did."""

    clips: int = 0
    devices: set[str] = field(default_factory=set)
    unreadable: list[Failure] = field(default_factory=list)
    """Not stored as failures, so the next run tries them again."""


@dataclass
class _Running:
    items: dict[str, Item]
    size: int
    in_flight: set[str] = field(default_factory=set)
    worker: str = ""
    started: float = 0
    fault: str = ""
    partly: float = 0


class Coordinator:
    def __init__(self, store: Store, recipe: Source, half: bool, executor: Executor) -> None:
        self._store, self._recipe, self._half, self._executor = store, recipe, half, executor
        self._pending: deque[Item] = deque()
        self._suspects: deque[Item] = deque()
        self._strikes: Counter[str] = Counter()
        self._running: dict[str, _Running] = {}
        self._faults = Faults(executor.elastic)
        self._seen: set[str] = set()
        self._unit_size = FIRST_UNIT
        self._work = Work()

    def run(self, items: Sequence[Item]) -> Work:
        self._pending.extend(items)
        bar = tqdm(
            total=len(items),
            desc="Extracting",
            disable=None,
            smoothing=0.05,
            bar_format=BAR,
            miniters=0,
        )
        with closing(self._executor), bar:
            while self._pending or self._suspects or self._running:
                workers = self._executor.workers()
                self._faults.check(workers)
                while (self._pending or self._suspects) and len(self._running) < 2 * len(workers):
                    self._submit(len(workers))
                for event in self._executor.poll():
                    if running := self._running.get(event.get("job", "")):
                        self._handle(running, event)
                files = f"{len(self._seen)}/{len(items)}"
                bar.set_postfix(
                    files=files, clips=self._work.clips, workers=len(workers), refresh=False
                )
                done = len(self._seen) + sum(one.partly for one in self._running.values())
                if (gain := min(done, len(items)) - bar.n) > 0:  # An update of 0 spoils the rate.
                    bar.update(gain)
        return self._work

    def _submit(self, workers: int) -> None:
        if suspect := bool(self._suspects):
            items = [self._suspects.popleft()]
        else:
            # Units shrink towards the end, so that the workers finish together.
            fair = min(self._unit_size, math.ceil(len(self._pending) / (2 * workers)))
            size = fair if self._executor.elastic or workers > 1 else LARGEST_UNIT
            items = [self._pending.popleft() for _ in range(min(size, len(self._pending)))]
        recipe, files = self._recipe, [(item.path, item.size, item.key) for item in items]
        unit = Unit(recipe.dataset, recipe.root, recipe.settings, files, self._half, suspect)
        job = make_job("extract", self._store, unit)
        self._running[job["id"]] = _Running({item.key: item for item in items}, len(items))
        self._executor.submit(job)

    def _handle(self, running: _Running, event: Event) -> None:
        running.worker = event.get("worker", running.worker)
        self._work.clips += event.get("clips", 0)
        running.partly = event.get("partly", running.partly)
        if key := event.get("decoding"):
            running.in_flight.add(key)
            running.started = running.started or time.monotonic()
        if key := event.get("decoded"):
            running.in_flight.discard(key)
            running.partly = min(running.partly, len(running.in_flight))
            self._seen.add(key)
        for key in event.get("stored", ()):
            running.items.pop(key, None)
            self._faults.progressed(running.worker)
        if "unreadable" in event:
            self._unreadable(running, *event["unreadable"])
        if "errored" in event:
            self._set_aside(running, *event["errored"])
        if "ended" in event:
            del self._running[event["job"]]
            self._end(running, event)

    def _unreadable(self, running: _Running, key: str, reason: str) -> None:
        """It is the file's failure only if the coordinator cannot read it either."""
        if not (item := running.items.get(key)):
            return
        path = Path(self._recipe.root, item.path)
        try:
            content_hash(path)
            if path.stat().st_size != item.size:
                raise OSError(None, "it changed during the run")
        except OSError as error:
            self._set_aside(running, key, f"cannot be read ({error.strerror})")
        else:
            running.fault = f"It cannot read {path}: {reason}. Check its mounts and its --root."

    def _set_aside(self, running: _Running, key: str, reason: str) -> None:
        if item := running.items.pop(key, None):
            self._work.unreadable.append(Failure(item.path, reason))
            self._seen.add(key)

    def _end(self, running: _Running, event: Event) -> None:
        if event["ended"] == "died":
            suspects = running.in_flight & running.items.keys()
            for key in sorted(suspects):
                self._strike(running.items.pop(key))
            if not suspects and len(running.items) == running.size:
                self._faults.died(running.worker)
        elif reason := event.get("reason", running.fault):
            chances = 1 if event.get("device", "cpu") == "cpu" else 2  # A GPU gets a new process.
            self._faults.blame(running.worker, reason, len(running.items) == running.size, chances)
        elif event["ended"] == "done" and running.started:
            self._work.devices.add(event["device"])
            rate = running.size / max(time.monotonic() - running.started, 0.1)
            self._unit_size = max(1, min(round(rate * UNIT_SECONDS), LARGEST_UNIT))
        self._pending.extend(running.items.values())

    def _strike(self, item: Item) -> None:
        self._strikes[item.key] += 1
        if self._strikes[item.key] < STRIKES:
            log.info("A worker died while decoding %s; trying that file alone", item.path)
            self._suspects.append(item)
        else:
            reason = f"decoding it crashed or hung {STRIKES} times; re-encode it"
            write_unit_file(
                self._store.files, self._recipe.unit_folder, failures={item.key: reason}
            )
            self._seen.add(item.key)
