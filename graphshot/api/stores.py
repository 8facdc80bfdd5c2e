"""Finding the store, and reading features from it."""

import os
from pathlib import Path

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.table import Table


def store_url(store: str | Path | None) -> str:
    return str(store or os.environ.get("GRAPHSHOT_STORE") or "features.zarr")


def load_features(
    features: str | None = None,
    *,
    dataset: str | None = None,
    store: str | Path | None = None,
    clips: bool = False,
) -> Collection:
    """A feature set as it is stored: a row for each file, or with ``clips`` for each clip."""
    opened = Store.open(store_url(store))
    return opened.read(opened.choose(features, dataset), Table.clips if clips else Table.features)


def load_current(
    features: str | None = None,
    *,
    dataset: str | None = None,
    store: str | Path | None = None,
    clips: bool = False,
    device: str = "auto",
    broker: str | None = None,
) -> Collection:
    """A feature set as its folder is now. ``device`` or ``broker`` extracts any new files."""
    from graphshot.workers.updating import follow_folder

    opened = Store.open(store_url(store))
    chosen = opened.choose(features, dataset)
    follow_folder(opened, chosen, device, broker)
    return opened.load(chosen.name, clips=clips)
