"""The learner on large piles of made-up vectors, alone and beside TransCLIP."""

import os
import resource

import numpy as np

from benchmarks.accuracy.pile import load_peer
from benchmarks.measure import compare, require, timed
from graphshot.pipeline.collection import Collection, unit_length
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.trainer.learner import Learner
from graphshot.trainer.learner.advice import best_answers, choose_to_label


def made_up(files: int, classes: int, shots: int, width: int = 1152):
    """Clusters in a space of 128 dimensions, with noise in all; the labels, and the truth."""
    random, truth = np.random.default_rng(0), np.arange(files) % classes
    basis, centres = (
        random.standard_normal((n, m), "f4") for n, m in ((128, width), (classes, 128))
    )
    vectors = np.empty((files, width), "f4")
    for part in np.array_split(np.arange(files), 1 + files // 5000):
        points = centres[truth[part]] + 1.3 * random.standard_normal((len(part), 128), "f4")
        vectors[part] = points @ basis + 8 * random.standard_normal((len(part), width), "f4")
    ids, names = np.arange(files).astype(str), np.char.zfill(truth.astype(str), 4)
    labels = np.where(np.arange(files) < shots * classes, names, "")
    about = "pile", "folder", "", (Settings(UNKNOWN_BACKBONE),), (width,)
    return Collection(*about, ids, labels, ids, np.full(files, ""), ids, vectors), truth


def main() -> None:
    rows, truth = made_up(5000, 10, 5)
    seconds, model = timed(lambda: Learner().fit(rows, rows.labels), repeats=3)
    choosing, _ = timed(lambda: choose_to_label(rows, rows.labels, model, 50), repeats=3)
    print(f"Refit 5,000 files: {seconds:.2f} s, and {choosing:.2f} s to choose 50 to label")

    rows, truth = made_up(200_000, 1000, 2)
    seconds, model = timed(lambda: Learner().fit(rows, rows.labels))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    right = (best_answers(model, rows)[0] == truth).mean()
    print(f"200,000 files in 1,000 classes: {seconds:.0f} s, {peak:.1f} GB, {right:.1%} right")

    if "GRAPHSHOT_STATA" in os.environ:
        rows, truth = made_up(20_000, 100, 1, width=768)
        vectors = unit_length(rows.vectors)
        theirs, answers = timed(lambda: load_peer("TransCLIP")(vectors, vectors[:100]))
        seconds, model = timed(lambda: Learner().fit(rows, rows.labels))
        right = [(found == truth).mean() for found in (best_answers(model, rows)[0], answers)]
        require(right[0] > right[1] - 0.01, f"{right[0]:.1%} right against {right[1]:.1%}")
        agreement = f"{right[0]:.1%} right against {right[1]:.1%}"
        compare("20,000 files in 100 classes", "TransCLIP", theirs, seconds, agreement)
