"""How ``train`` on class graphs grows with the items and the classes, on synthetic data."""

import tempfile
from pathlib import Path

import numpy as np

import graphshot
from benchmarks.measure import require, timed

WIDTH = 1024
SIZES = [(400, 25_000), (400, 250_000), (4_000, 25_000)]


def seconds_to_train(classes: int, items: int, folder: Path) -> float:
    random, labels = np.random.default_rng(0), np.arange(items) % classes
    features = random.standard_normal((items, WIDTH), dtype=np.float32)
    features += 0.5 * random.standard_normal((classes, WIDTH), dtype=np.float32)[labels]
    paths = [f"{label}/{row}.mp4" for row, label in enumerate(labels)]
    np.savez(folder / "features.npz", paths=paths, labels=labels.astype(str), features=features)
    del features
    graphshot.import_features(folder / "features.npz", store=folder / "store")
    seconds, result = timed(
        lambda: graphshot.train(store=folder / "store", kg="v-kg", out=folder / "model")
    )
    require(result.results[0].mean > 90, f"separable classes scored {result.results[0].mean:.1f}")
    return seconds


def main() -> None:
    for classes, items in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            seconds = seconds_to_train(classes, items, Path(folder))
        print(f"{classes:,} classes, {items:,} items, five seeds: {seconds:.1f} s", flush=True)
