"""Extracting features from a folder into the store."""

import logging
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones.registry import default_backbones
from graphshot.pipeline.datasets import Listing, get_dataset, scan
from graphshot.pipeline.items import Failure
from graphshot.pipeline.media import is_image
from graphshot.pipeline.sampling import choose_settings, is_current, parse_backbones
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store import FeatureSet, Store
from graphshot.pipeline.store.feature_set import Source, fingerprint
from graphshot.pipeline.store.files import open_files
from graphshot.pipeline.store.weights import share_weights
from graphshot.pipeline.update import Update
from graphshot.pipeline.video.survey import survey
from graphshot.workers.updating import connector, run_update

log = logging.getLogger(__name__)

Precision = Literal["auto", "float32", "int8"]
FOOTAGE_BACKBONES = "mover+motion+siglip"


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
    left: list[str]
    """The files whose rows this run took out of the set, as they are gone or have changed."""
    kept: int
    """Files that have left the set, and whose vectors wait for their return."""
    pruned: int


def extract(
    root: str | Path | None = None,
    *,
    dataset: str = "folder",
    store: str | Path | None = None,
    backbone: str | None = None,
    weights: str | Path | None = None,
    clips: int | Literal["all"] | None = None,
    clip_frames: int | None = None,
    stride: int | None = None,
    fps: float | Literal["native"] | None = None,
    precision: Precision = "auto",
    device: str = "auto",
    name: str | None = None,
    broker: str | None = None,
    retry_failed: bool = False,
    prune: bool = False,
    download: bool = False,
) -> Extraction:
    """Store a vector for each video or image under ``root``, skipping those already stored.

    Without ``backbone``, a folder that has a feature set keeps its backbones, and with no other
    setting either, that very set is updated. ``prune`` deletes the vectors of files that have left.
    """
    start = time.perf_counter()
    _check_flags(precision, device, broker)
    if download:
        from graphshot.pipeline.datasets.downloads import download_dataset

        download_dataset(dataset, root)
    rescan = partial(scan, dataset, root)
    listing = rescan()
    _describe(dataset, listing)
    given = backbone or get_dataset(dataset).backbone
    default = given or default_backbones(listing.mostly_videos)
    earlier = None if backbone else _earlier_set(store_url(store), dataset, listing, name, default)
    if not (given or earlier or weights) and dataset == "folder" and _is_footage(listing):
        default = FOOTAGE_BACKBONES
    unset = {weights, clips, clip_frames, stride, fps} == {None}
    if earlier and unset and _can_go_on(earlier, precision):
        settings, name, calibrate = earlier.settings, name or earlier.name, False
    else:
        calibrate = precision == "int8"
        settings = choose_settings(
            parse_backbones(earlier.backbone if earlier else default),
            weights=Path(weights) if weights else None,
            clips="all" if clips is None else clips,
            clip_frames=clip_frames,
            stride=stride,
            fps=fps,
            int8=calibrate,
        )
    recipe = Source(dataset, str(listing.root), settings)
    if recipe.is_int8 and device not in ("auto", "cpu"):
        raise GraphshotError(f"int8 features are computed on the CPU. Leave out --device {device}.")
    connect = connector(broker, device, recipe.is_int8)
    opened = Store.create(store_url(store))
    with opened.files.explaining_errors():
        if calibrate:
            settings = tuple(_calibrated(opened, one, listing) for one in settings)
        update = Update(opened, replace(recipe, settings=settings), listing, rescan, name)
        retry = [item for item, _ in update.plan.failed if retry_failed]
        half = precision == "auto"
        published, work = run_update(update, connect, half=half, retry=retry, prune=prune)
    reused = sum(item.key not in update.computed for item, _ in update.plan.stored)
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
        left=update.left,
        kept=0 if prune else update.absent,
        pruned=update.absent if prune else 0,
    )


def _is_footage(listing: Listing) -> bool:
    """Whether the videos come from still cameras, or are recordings not sorted into classes."""
    if not listing.mostly_videos:
        return False
    videos = [listing.root / item.path for item in listing.items if not is_image(item.path)]
    still, long = survey(videos)
    if still:
        log.info("The camera stands still, so the features follow what moves")
    elif long := long and len({item.label for item in listing.items} - {""}) < 2:
        log.info("These are long recordings, so the features take short steps through time")
    return still or long


def _describe(dataset: str, listing: Listing) -> None:
    classes = {item.label for item in listing.items} - {""}
    log.info("Found %s files in %s classes", f"{len(listing.items):,}", len(classes))
    if missing := listing.missing or max(0, get_dataset(dataset).size - len(listing.items)):
        log.info("This is a subset of %s: %s of its files are missing", dataset, f"{missing:,}")


def _check_flags(precision: str, device: str, broker: str | None) -> None:
    if precision not in get_args(Precision):
        raise GraphshotError(f"Unknown precision {precision!r}. Choose auto, float32 or int8.")
    if broker and device != "auto":
        raise GraphshotError(
            "--device does not apply with --broker or GRAPHSHOT_BROKER. Pass it to each `worker`."
        )


def _can_go_on(earlier: FeatureSet, precision: Precision) -> bool:
    fits = precision == "auto" or earlier.is_int8 == (precision == "int8")
    return fits and all(map(is_current, earlier.settings))


def _earlier_set(
    url: str, dataset: str, listing: Listing, name: str | None, default: str
) -> FeatureSet | None:
    """The set that this folder already has, even from before it was moved here."""
    with (files := open_files(url)).explaining_errors():
        if not files.names("sets"):
            return None
    store, root = Store.create(url), str(listing.root)
    sets = [s for s in store.feature_sets() if s.root and s.dataset == dataset]
    # Of several, the one that comes closest to the defaults.
    sets.sort(key=lambda s: (s.backbone != default, s.is_int8, bool(s.settings[0].clips)))
    if here := [s for s in sets if s.name == name] or [s for s in sets if s.root == root]:
        return here[0]
    with store.files.explaining_errors():
        for orphan in (s for s in sets if not Path(s.root).exists()):
            moved = Source(dataset, root, orphan.settings)
            if found := Update(store, moved, listing, lambda: listing, None).current:
                return found
    return None


def _calibrated(store: Store, settings: Settings, listing: Listing) -> Settings:
    """One calibration serves a whole store, so that its int8 sets can be compared and resumed."""
    note = f"weights/{fingerprint(replace(settings, clips=None, stride=None, fps=None))}.int8"
    if store.files.read(note) is None:
        from graphshot.pipeline.runtime.int8 import calibrate

        digest = calibrate(settings, [listing.root / item.path for item in listing.items])
        share_weights(store.files, [replace(settings, calibration=digest)])
        store.files.swap(note, None, digest.encode())
    return replace(settings, calibration=(store.files.read(note) or b"").decode())
