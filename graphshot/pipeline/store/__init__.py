"""The zarr store of feature sets and graphs. docs/store.md gives its layout and write protocol."""

from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.store import Store

__all__ = ["FeatureSet", "Store"]
