"""Finding the store, and reading features from it."""

import os
from pathlib import Path

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.store import Store


def store_url(store: str | Path | None) -> str:
    return str(store or os.environ.get("GRAPHSHOT_STORE") or "features.zarr")


def load_features(
    features: str | None = None, *, dataset: str | None = None, store: str | Path | None = None
) -> Collection:
    """A feature set's pooled vectors, with their paths, labels, groups and splits."""
    return Store.open(store_url(store)).load(features, dataset)
