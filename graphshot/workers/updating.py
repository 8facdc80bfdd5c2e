"""Extracting what a feature set lacks."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from graphshot.pipeline.datasets import scan
from graphshot.pipeline.devices import resolve_devices
from graphshot.pipeline.store import FeatureSet, Store
from graphshot.pipeline.store.feature_set import Source
from graphshot.pipeline.store.update import Update
from graphshot.workers.coordinator import Coordinator
from graphshot.workers.local import LocalExecutor

log = logging.getLogger(__name__)


def follow_folder(store: Store, chosen: FeatureSet, device: str, broker: str | None) -> None:
    if not chosen.root or not Path(chosen.root).is_dir():
        return
    rescan: Callable = partial(scan, chosen.dataset, chosen.root)
    recipe = Source(chosen.dataset, chosen.root, chosen.settings)
    update = Update(store, recipe, rescan(), rescan, chosen.name)
    if update.plan.pending:
        executor = LocalExecutor(store.url, resolve_devices(device))
        Coordinator(store, recipe, True, executor).run(update.plan.pending)
        update.catch_up()
    update.finish()
