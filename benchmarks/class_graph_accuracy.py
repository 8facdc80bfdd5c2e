"""The accuracy tables of docs/adaptive-gcn.md. The paper's recipe has its own, slower, entry.

python -m benchmarks class_graph_accuracy
python -c "from benchmarks.class_graph_accuracy import paper; paper()"
"""

import tempfile
from collections import defaultdict
from dataclasses import replace

import numpy as np

import graphshot
from benchmarks.measure import sample_data
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import Recipe, TrainOptions
from graphshot.trainer.metrics import score_repeats, score_runs
from graphshot.trainer.papers.transfer.evaluation import Tally
from graphshot.trainer.papers.transfer.methods import refine_on_queries
from graphshot.trainer.papers.transfer.recipes import ablations

FUSED = "a-kg+vn-kg+v-kg"
REFERENCES = {"ucf101": "i3d", "mini-imagenet": "dinov2"}


def measure(options: TrainOptions, seeds: int, variants: list[str]) -> dict[str, list[Tally]]:
    experiment, tallies = Experiment.open(options), defaultdict(list)
    recipes = {name: ablations(experiment.recipe)[name] for name in variants}
    for seed in range(seeds):
        run = experiment.run(seed)
        methods = {"class-mean": "class-mean", "ridge": "ridge", **recipes}
        fits = {name: run.learner.fit(method) for name, method in methods.items()}
        if options.recipe == "default":
            fits["transductive"] = refine_on_queries(fits["both"], run.queries)
        for name, fit in fits.items():
            tallies[name].append(run.tally(fit))
    return tallies


def report(dataset: str, recipe: Recipe, columns: list[tuple[str, int, int, list[str]]]) -> None:
    """A column is its graphs, shots, seeds and variants."""
    with tempfile.TemporaryDirectory() as store:
        reference = sample_data() / f"reference/{dataset}-{REFERENCES[dataset]}.npz"
        graphshot.import_features(
            reference, store=store, dataset=dataset, backbone=REFERENCES[dataset]
        )
        folds = sorted(sample_data().glob(f"splits/{dataset}-sample-*.json"))
        for kg, shots, seeds, variants in columns:
            options = TrainOptions(
                store=store, kg=kg, few_shot=shots > 0, shots=shots or None, recipe=recipe
            )
            runs = [
                measure(replace(options, split=str(split)), seeds, variants)
                for split in folds or ["official"]
            ]
            print(f"{dataset}, {recipe} recipe, {kg}, {shots} shots, {seeds} seeds", flush=True)
            baseline = "class-mean" if shots else "ridge"
            for name in runs[0]:
                own, base = (accuracies(runs, method) for method in (name, baseline))
                score = (
                    score_runs(name, own)
                    if folds
                    else score_repeats([t.score(name) for t in runs[0][name]])
                )
                gain = score_runs(name, own - base)
                print(
                    f"  {name:14}{score.mean:5.1f} ± {score.ci95:4.1f}"
                    f"   {gain.mean:+5.1f} ± {gain.ci95:4.1f} over {baseline}"
                )


def accuracies(runs: list[dict[str, list[Tally]]], method: str) -> np.ndarray:
    """One for each fold or, with a single split, one for each seed."""
    table = np.array([[tally.accuracy for tally in run[method]] for run in runs])
    return table.mean(axis=1) if len(runs) > 1 else table[0]


def main() -> None:
    every = ["no graph", "fixed graph", "triplet loss", "update", "both"]
    columns = [("a-kg", 0, 5, ["both"]), ("v-kg", 1, 5, ["both"]), ("v-kg", 5, 5, ["both"])]
    columns += [(FUSED, shots, 5, every) for shots in (0, 1, 5)]
    report("ucf101", "default", columns)
    report("mini-imagenet", "default", [*columns, ("a-kg+wordnet", 0, 5, ["both"])])


def paper() -> None:
    pair = ["fixed graph", "both"]
    report("ucf101", "paper", [("a-kg", 0, 1, pair), ("v-kg", 5, 1, pair)])
    report("mini-imagenet", "paper", [("a-kg", 0, 4, pair), ("v-kg", 5, 4, pair)])
