"""Whether int8 keeps the accuracy of class means on data that it was not calibrated on."""

import numpy as np

import graphshot as api
from benchmarks.commands import scratch
from benchmarks.measure import sample_data
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.metrics import score_runs

DRAWS = 200


def accuracies(vectors: np.ndarray, labels: np.ndarray, shots: int) -> np.ndarray:
    """Seeded draws of examples for every class, tested on the other videos."""
    by_class = np.stack([unit_length(vectors[labels == name]) for name in np.unique(labels)])
    chance, results = np.random.default_rng(0), []
    for _ in range(DRAWS):
        shuffled = np.stack([chance.permutation(videos) for videos in by_class])
        scores = shuffled[:, shots:] @ unit_length(shuffled[:, :shots].mean(axis=1)).T
        results.append((scores.argmax(axis=2) == np.arange(len(by_class))[:, None]).mean())
    return np.array(results)


def main() -> None:
    reference = np.load(sample_data() / "reference/ucf101-i3d.npz")
    with scratch() as folder:
        options = {"clips": 1, "fps": "native", "precision": "int8", "store": folder / "store"}
        api.extract(sample_data() / "kinetics400", dataset="kinetics400", **options)
        api.extract(sample_data() / "ucf101", dataset="ucf101", **options)
        features = api.load_features(dataset="ucf101", store=folder / "store")
    for shots in (1, 5):
        exact = accuracies(reference["features"], reference["labels"], shots)
        quantised = accuracies(features.vectors, features.labels, shots)
        scores = map(
            score_runs, ("float32", "int8", "change"), (exact, quantised, quantised - exact)
        )
        print(
            f"I3D, 25 classes, {shots}-shot:",
            *(f"{s.method} {s.mean:.1f} ± {s.ci95:.1f};" for s in scores),
        )
