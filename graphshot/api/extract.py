"""Extracting features from a folder into the store."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones.registry import default_backbones
from graphshot.pipeline.datasets import Listing, get_dataset, scan
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.items import Failure
from graphshot.pipeline.sampling import choose_settings, parse_backbones
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.feature_set import Source, fingerprint
from graphshot.pipeline.store.update import Update
from graphshot.pipeline.store.weights import share_weights
from graphshot.workers.coordinator import Coordinator, Work
from graphshot.workers.executor import Executor
from graphshot.workers.local import LocalExecutor

log = logging.getLogger(__name__)

Precision = Literal["auto", "float32", "int8"]


@dataclass(frozen=True)
class Extraction:
    """``extracted`` and ``clips`` count this run's work; ``items`` counts the whole set."""

    feature_set: str | None
    items: int
    extracted: int
    reused: int
    failed: list[Failure]
    clips: int
    seconds: float
    device: str
    missing: int
    """Entries of the dataset's official lists that have no file."""


def extract(
    root: str | Path | None = None,
    *,
    dataset: str = "folder",
    store: str | Path | None = None,
    backbone: str | None = None,
    weights: str | Path | None = None,
    clips: int | Literal["all"] = "all",
    clip_frames: int | None = None,
    stride: int | None = None,
    fps: float | Literal["native"] | None = None,
    precision: Precision = "auto",
    device: str = "auto",
    name: str | None = None,
    broker: str | None = None,
    retry_failed: bool = False,
) -> Extraction:
    """Store a vector for each video or image under ``root``, skipping those already stored."""
    start = time.perf_counter()
    if precision not in get_args(Precision):
        raise GraphshotError(f"Unknown precision {precision!r}. Choose auto, float32 or int8.")
    listing = scan(dataset, root)
    _describe(dataset, listing)
    settings = choose_settings(
        parse_backbones(backbone or get_dataset(dataset).backbone or default_backbone(listing)),
        weights=Path(weights) if weights else None,
        clips=clips,
        clip_frames=clip_frames,
        stride=stride,
        fps=fps,
        int8=precision == "int8",
    )
    connect = _connector(broker, "cpu" if precision == "int8" and device == "auto" else device)
    opened = Store.create(store_url(store))
    with opened.files.explaining_errors():
        if precision == "int8":
            settings = tuple(_calibrated(opened, one, listing) for one in settings)
        recipe = Source(dataset, str(listing.root), settings)
        update = Update(opened, recipe, listing, lambda: scan(dataset, root), name)
        before = {item.key for item, _ in update.plan.stored}
        todo = update.plan.pending + [item for item, _ in update.plan.failed if retry_failed]
        work = Work()
        if todo:
            if broker:
                share_weights(opened.files, settings)
            work = Coordinator(opened, recipe, precision == "auto", connect(opened)).run(todo)
            update.catch_up()
        published = update.finish()
    reused = sum(item.key in before for item, _ in update.plan.stored)
    failed = [Failure(item.path, reason) for item, reason in update.plan.failed]
    return Extraction(
        feature_set=published.name if published else None,
        items=len(update.plan.stored),
        extracted=len(update.plan.stored) - reused,
        reused=reused,
        failed=sorted([*failed, *work.unreadable, *listing.unreadable], key=lambda f: f.path),
        clips=work.clips,
        seconds=round(time.perf_counter() - start, 3),
        device=", ".join(sorted(work.devices)) or "none",
        missing=listing.missing,
    )


def default_backbone(listing: Listing) -> str:
    return default_backbones(listing.mostly_videos)


def _describe(dataset: str, listing: Listing) -> None:
    classes = {item.label for item in listing.items} - {""}
    log.info("Found %s files in %s classes", f"{len(listing.items):,}", len(classes))
    if missing := listing.missing or max(0, get_dataset(dataset).size - len(listing.items)):
        log.info("This is a subset of %s: %s of its files are missing", dataset, f"{missing:,}")


def _connector(broker: str | None, device: str) -> Callable[[Store], Executor]:
    """Checks the broker or the device now, before any slow step."""
    if not broker:
        devices = None if device == "auto" else resolve_devices(device)
        return lambda store: LocalExecutor(store.url, devices or resolve_devices(device))
    from graphshot.workers.broker import Broker
    from graphshot.workers.cluster import CeleryExecutor

    connected = Broker(broker)
    return lambda _: CeleryExecutor(connected, "extract")


def _calibrated(store: Store, settings: Settings, listing: Listing) -> Settings:
    """One calibration serves a whole store, so that its int8 sets can be compared and resumed."""
    note = f"weights/{fingerprint(replace(settings, clips=None, stride=None, fps=None))}.int8"
    if store.files.read(note) is None:
        from graphshot.pipeline.runtime.int8 import calibrate

        digest = calibrate(settings, [listing.root / item.path for item in listing.items])
        share_weights(store.files, [replace(settings, calibration=digest)])
        store.files.swap(note, None, digest.encode())
    return replace(settings, calibration=(store.files.read(note) or b"").decode())
