"""The table for the sample data in docs/adaptive-gcn.md."""

import tempfile
from collections import defaultdict
from dataclasses import replace

import numpy as np

import graphshot
from benchmarks.measure import sample_data
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.trainer.metrics import score_repeats, score_runs
from graphshot.trainer.papers.transfer.methods import PROPAGATED

REFERENCES = {"ucf101": "i3d", "mini-imagenet": "dinov2"}
COLUMNS = {
    "0 shots": {},
    "0 shots, unlabelled": {"unlabelled": True},
    "1 shot": {"shots": 1},
    "5 shots": {"shots": 5},
}
SEEDS = 3


def measure(options: TrainOptions) -> dict[str, list]:
    experiment, scores = Experiment.open(options), defaultdict(list)
    recipe = experiment.recipe
    methods = {
        "adaptive-gcn": recipe,
        "gcn": recipe.fixed(),
        "no edges": replace(recipe.fixed(), use_edges=False),
        "ridge": PROPAGATED if options.unlabelled else "ridge",
        "class-mean": "class-mean",
    }
    for run in map(experiment.run, range(SEEDS)):
        for name, method in methods.items():
            scores[name].append(run.tally(run.learner.fit(method)).score(name))
    return scores


def main() -> None:
    for dataset, backbone in REFERENCES.items():
        with tempfile.TemporaryDirectory() as store:
            reference = sample_data() / f"reference/{dataset}-{backbone}.npz"
            graphshot.import_features(reference, store=store, dataset=dataset, backbone=backbone)
            folds = sorted(sample_data().glob(f"splits/{dataset}-sample-*.json")) or ["official"]
            for title, settings in COLUMNS.items():
                options = TrainOptions(store=store, kg="a-kg+vn-kg", **settings)
                runs = [measure(replace(options, split=str(fold))) for fold in folds]
                print(f"{dataset}, {title}", flush=True)
                for name in runs[0]:
                    scores = [score_repeats(run[name]) for run in runs]
                    means = np.array([score.mean for score in scores]) / 100
                    print(f"  {name:14}{score_runs(name, means) if scores[1:] else scores[0]}")
