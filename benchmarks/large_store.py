"""Planning, publishing and loading at 25,000 and 250,000 items, with made-up vectors."""

from pathlib import Path

import numpy as np

import graphshot as api
from benchmarks.commands import graphshot, scratch
from benchmarks.measure import require, timed
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.sampling import choose_settings
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.feature_set import Source
from graphshot.pipeline.store.units import Extracted, write_unit_file

CLASSES, WIDTH, UNIT = 400, 1024, 32


def interrupted_run(root: Path, store: Path, count: int) -> float:
    """What workers leave behind when the coordinator dies at the end. Returns the vectors' sum."""
    for label in range(CLASSES):
        (root / f"class {label}").mkdir(parents=True)
    for number in range(count):
        (root / f"class {number % CLASSES}/{number}.mp4").touch()
    listing, files = scan("folder", root), Store.create(store).files
    recipe = Source("folder", str(listing.root), choose_settings([get_backbone("i3d")]))
    chance, total, times = np.random.default_rng(0), 0.0, np.zeros((1, 2))
    centres = chance.standard_normal((CLASSES, WIDTH), dtype=np.float32) / 6
    for start in range(0, count, UNIT):
        unit = []
        for item in listing.items[start : start + UNIT]:
            vector = centres[int(item.label[6:])] + chance.standard_normal((1, WIDTH), np.float32)
            unit.append(Extracted(item.key, item.key, item.size, vector, times))
            total += float(vector.sum(dtype=np.float64))
        write_unit_file(files, recipe.unit_folder, unit, [WIDTH])
    return total


def add_one_file(root: Path, store: Path, command: list[object]) -> float:
    """The seconds to publish one more file, whose vector a worker has left."""
    (root / "class 0/0-new.mp4").touch()
    opened, (item, *_) = Store.open(store), scan("folder", root).items
    unit = [Extracted(item.key, item.key, 0, np.ones((1, WIDTH), np.float32), np.zeros((1, 2)))]
    write_unit_file(opened.files, opened.choose().unit_folder, unit, [WIDTH])
    return graphshot(*command).seconds


def measure(count: int) -> None:
    with scratch() as folder:
        store = folder / "store"
        total = interrupted_run(folder / "root", store, count)
        command = ["extract", "--root", folder / "root", "--backbone", "i3d", "--store", store]
        resumed, again = graphshot(*command), graphshot(*command)
        load_seconds, features = timed(lambda: api.load_features(store=store))
        require(abs(features.vectors.sum(dtype=np.float64) - total) < 1e-3, "the vectors changed")
        sizes = [path.stat().st_size for path in store.rglob("*") if path.is_file()]
        added = add_one_file(folder / "root", store, command)
        trained = graphshot("train", "--store", store, "--out", folder / "model")
        print(
            f"{count:,} items: resume {resumed.seconds:.1f} s, {resumed.megabytes:.0f} MB; "
            f"plan again {again.seconds:.1f} s; add one file {added:.1f} s; "
            f"load {load_seconds:.2f} s; {len(sizes)} files, "
            f"{sum(sizes) / features.vectors.nbytes:.3f} times the vectors' bytes; "
            f"train on {CLASSES} classes {trained.seconds:.0f} s, {trained.megabytes:.0f} MB",
            flush=True,
        )


def main() -> None:
    for count in (25_000, 250_000):
        measure(count)
