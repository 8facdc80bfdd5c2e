"""Features to and from files that other tools read."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import explaining_write
from graphshot.pipeline.datasets import Listing, get_dataset
from graphshot.pipeline.datasets.folder import label_folder
from graphshot.pipeline.exchange.exporting import write_clips, write_npz, write_parquet
from graphshot.pipeline.exchange.importing import Imported, read_features
from graphshot.pipeline.items import Item, item_key
from graphshot.pipeline.sampling import parse_backbones
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.pipeline.store import FeatureSet, Store
from graphshot.pipeline.store.feature_set import Source, check_name
from graphshot.pipeline.store.publish import digest, free_name, publish
from graphshot.pipeline.store.rows import Rows
from graphshot.pipeline.store.salvage import Salvage
from graphshot.pipeline.store.table import Table

WRITERS = {".npz": write_npz, ".parquet": write_parquet, "": write_clips}


@dataclass(frozen=True)
class Export:
    feature_set: str
    items: int
    out: Path


def export_features(
    out: str | Path,
    *,
    features: str | None = None,
    dataset: str | None = None,
    store: str | Path | None = None,
) -> Export:
    """Write pooled vectors to ``.npz`` or ``.parquet``, or each item's clips into a folder."""
    out = Path(out)
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix not in WRITERS:
        raise GraphshotError(
            f"Cannot export features to {suffix}. Pass a .npz, a .parquet or a folder (make it "
            "first if its name has a dot). For an .onnx file, pass --model DIR."
        )
    opened = Store.open(store_url(store))
    chosen = opened.choose(features, dataset)

    def export(table: Table) -> None:
        with explaining_write(out):
            WRITERS[suffix](table, out)

    opened.read(chosen, export)
    return Export(chosen.name, chosen.items, out)


def import_features(
    path: str | Path,
    *,
    store: str | Path | None = None,
    dataset: str = "folder",
    backbone: str | None = None,
    name: str | None = None,
) -> FeatureSet:
    """Store the features in an ``.npz``, or in a folder with one ``.npy`` for each item.

    Naming the ``backbone`` gives the graphs its pretraining classes, and lets ``predict`` run it.
    """
    imported = read_features(Path(path))
    settings, widths = _settings(imported, backbone)
    vectors = imported.vectors
    hashes = imported.columns.get("hashes") or [
        hashlib.sha256(row.tobytes()).hexdigest()[:32] for row in vectors.pooled
    ]
    items = _items(imported, dataset, hashes)
    keys = [item.key for item in items]
    rows = Rows(keys, hashes, [0] * len(keys), vectors.counts.tolist(), widths, {}, vectors.take)
    stored = [(item, (rows, row)) for row, item in enumerate(items)]
    recipe, opened = Source(dataset, "", settings), Store.create(store_url(store))
    stem = Path(path).resolve().stem if dataset == "folder" else dataset
    contents = digest(recipe, stored, ())
    with opened.files.explaining_errors():
        while True:
            sets = [s for s in opened.feature_sets() if name in (None, s.name)]
            same = next((Salvage(opened.files, s) for s in sets if s.digest == contents), None)
            if same:  # Importing a file again repairs its set.
                same.rows.sound(np.arange(len(items)))
            elif name and sets:
                raise GraphshotError(f"The feature set {name} exists. Pass another --name.")
            wish = same.description.name if same else name
            chosen = check_name(wish or free_name(opened, f"{stem}-{recipe.backbone}"))
            if published := publish(opened, chosen, same, recipe, stored):
                return published


def _settings(
    imported: Imported, names: str | None
) -> tuple[tuple[Settings, ...], tuple[int, ...]]:
    width = imported.vectors.pooled.shape[1]
    if imported.settings and names in (None, "+".join(s.backbone for s in imported.settings)):
        return imported.settings, imported.widths
    if names is None:
        return (Settings(UNKNOWN_BACKBONE),), (width,)
    backbones = parse_backbones(names)
    widths = tuple(backbone.width or width for backbone in backbones)
    if sum(widths) != width:
        raise GraphshotError(
            f"{names} gives {sum(widths)} numbers, but the file has {width}. Check --backbone."
        )
    sampling = Settings("", clip_frames=backbones[0].clip_frames, fps=float(backbones[0].fps))
    return tuple(replace(sampling, backbone=backbone.name) for backbone in backbones), widths


def _items(imported: Imported, dataset: str, hashes: list[str]) -> list[Item]:
    """What the file does not say, the dataset's rules work out from the paths."""
    paths = imported.columns["paths"]
    bare = [Item(p, 0, item_key(f"{p} {h}", 0, 0)) for p, h in zip(paths, hashes, strict=True)]
    labels, groups, splits = (
        imported.columns.get(name) or [""] * len(paths) for name in ("labels", "groups", "splits")
    )
    by_folder = label_folder(Listing(Path(), bare)).items
    named = [i._replace(label=label or i.label) for i, label in zip(by_folder, labels, strict=True)]
    ruled = {item.key: item for item in get_dataset(dataset).refine(Listing(Path(), named)).items}
    return [
        Item(item.path, 0, item.key, known, group or rule.group, split or rule.split)
        for item, label, group, split in zip(named, labels, groups, splits, strict=True)
        for rule in [ruled.get(item.key, item)]
        for known in [label if imported.has_labels else rule.label]
    ]
