"""Extracting what a feature set lacks, and publishing it."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePosixPath

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.datasets.walk import has_media
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.items import Item
from graphshot.pipeline.sampling import is_current
from graphshot.pipeline.store import FeatureSet, Store
from graphshot.pipeline.store.checks import DamagedError
from graphshot.pipeline.store.weights import share_weights
from graphshot.pipeline.update import Update
from graphshot.wording import count, some
from graphshot.workers.coordinator import Coordinator, Work
from graphshot.workers.executor import Executor
from graphshot.workers.local import LocalExecutor

log = logging.getLogger(__name__)

Connector = Callable[[Update], Executor]


def connector(broker: str | None, device: str, int8: bool) -> Connector:
    """Checks the broker or the device now, before any slow step."""
    if not broker:
        device = "cpu" if int8 else device
        devices = None if device == "auto" else resolve_devices(device)
        return lambda update: LocalExecutor(update.store.url, devices or resolve_devices(device))
    from graphshot.workers.broker import Broker
    from graphshot.workers.cluster import CeleryExecutor

    connected = Broker(broker)

    def connect(update: Update) -> Executor:
        share_weights(update.store.files, update.recipe.settings)
        return CeleryExecutor(connected, "extract")

    return connect


def run_update(
    update: Update,
    connect: Connector,
    *,
    half: bool = True,
    retry: Sequence[Item] = (),
    prune: bool = False,
) -> tuple[FeatureSet | None, Work]:
    """Extract the pending files and those to ``retry``, and publish the set."""
    work = Work()

    def complete(todo: list[Item]) -> FeatureSet | None:
        if damaged := sum(item.key in update.plan.damaged for item in todo):
            log.warning(
                "The stored vectors of %s are damaged; computing them again", count(damaged, "file")
            )
        if todo:
            update.computed.update(item.key for item in todo)
            update.drop_misread_drafts()
            done = Coordinator(update.store, update.recipe, half, connect(update)).run(todo)
            work.clips, work.unreadable = work.clips + done.clips, done.unreadable
            work.devices |= done.devices
            update.catch_up()
        return update.finish(prune)

    try:
        published = complete([*update.plan.pending, *retry])
    except DamagedError:  # In a unit file or a sealed table, it shows only as rows are copied.
        update.reread()
        published = complete(update.plan.pending)
    if published and update.left:
        fate = "are pruned" if prune else "are kept until `extract --prune`"
        left = f"{count(len(update.left), 'file')} left {published.name} or changed"
        log.warning("%s: %s. Their vectors %s.", left, _summarise(update.left), fate)
    return published, work


def follow_folder(store: Store, chosen: FeatureSet, device: str, broker: str | None) -> None:
    """Update a set as ``extract`` would with its own settings. Writes only if there is a change."""
    if not chosen.root:
        return
    if not has_media(chosen.root):
        log.warning("%s is absent or empty, so its stored features are used", chosen.root)
        return
    rescan = partial(scan, chosen.dataset, chosen.root)
    with store.files.explaining_errors():
        update = Update(store, chosen, rescan(), rescan, chosen.name)
        if update.changes_nothing:
            return
        if update.plan.pending and not all(map(is_current, chosen.settings)):
            raise GraphshotError(
                f"{chosen.root} has new files, but {chosen.backbone} has changed since it made "
                f"{chosen.name}. Run `graphshot extract`, and train on the set that it makes."
            )
        log.info("Bringing %s up to date with %s", chosen.name, chosen.root)
        Store.create(store.url)
        published, work = run_update(update, connector(broker, device, chosen.is_int8))
    if not published:
        raise GraphshotError(f"No file in {chosen.root} can be read. `graphshot extract` says why.")
    if failed := len(update.plan.failed) + len(work.unreadable) + len(update.listing.unreadable):
        log.warning(
            "Left out %s that cannot be read. `graphshot extract` says why.", count(failed, "file")
        )


def _summarise(paths: list[str], most: int = 8) -> str:
    """Name a few files, or the folders of many."""
    folders = Counter(PurePosixPath(path).parent for path in paths).most_common()
    return some([f"{n:,} in {folder}/" for folder, n in folders] if paths[most:] else paths, most)
