"""Journalled zero-shot and few-shot runs on one action data set, as rows of a table."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.api.reproduce.journal import Journal
from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets import get_dataset
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.feature_set import fingerprint
from graphshot.trainer.papers.transfer.evaluation import Tally, score_tallies, subset_tally
from graphshot.trainer.papers.transfer.figures import draw_class_accuracy, draw_updates
from graphshot.trainer.papers.transfer.published_splits import CLASS_COUNTS
from graphshot.trainer.papers.transfer.recipes import Source
from graphshot.trainer.results import Row

SUBSET_SHARE = 20 / 23
"""Of the test classes, in each subset of tables 5, 6 and 7b."""
WHOLE = 0.99
"""The share of a data set's items that counts as all of it, since a few files may fail."""


class Actions:
    """``dataset`` is ucf101 or hmdb51. Its largest I3D feature set is used, or else any other."""

    def __init__(
        self, dataset: str, store: str, journal: Journal, out: Path, seeds: int, device: str
    ) -> None:
        self.dataset, self.journal, self.out, self.seeds = dataset, journal, out, seeds
        self.options = TrainOptions(store=store, device=device)
        found = Store.find(store)
        sets = [s for s in (found.feature_sets() if found else []) if s.dataset == dataset]
        self.feature_set = max(sets, key=lambda s: (s.backbone == "i3d", s.items), default=None)
        self._experiments: dict[TrainOptions, Experiment] = {}

    def row(
        self,
        label: str,
        paper: float | None,
        kg: str,
        method: str = "paper",
        subsets: bool = False,
        **changes: Any,
    ) -> Row:
        """``method`` is a recipe, ``paper`` or ``default``, with ``changes``; or a baseline."""
        if self.feature_set is None:
            step = f"run `graphshot extract --dataset {self.dataset}`"
            return Row(label, paper, None, f"skipped: no {self.dataset} features; {step}")
        try:
            tallies = self._tallies(label, kg, method, subsets, changes)
        except GraphshotError as error:
            return Row(label, paper, None, f"skipped: {error}")
        return Row(label, paper, score_tallies(method, tallies), self._caveat())

    def draw_classes(self, kg: str, methods: dict[str, dict[str, Any]]) -> None:
        """Figure 3, from the paper's recipe with each set of changes."""
        tallies = {
            name: self._tallies(name, kg, "paper", False, changes)
            for name, changes in methods.items()
        }
        classes = self._experiment(kg, "paper").source.split().test
        self._save(kg, {"accuracy-by-class.png": draw_class_accuracy(classes, tallies)})

    def _caveat(self) -> str:
        features, reasons = self.feature_set, []
        if features and (
            features.classes < CLASS_COUNTS[self.dataset]
            or features.items < WHOLE * get_dataset(self.dataset).size
        ):
            reasons.append(f"a subset, {features.items:,} clips of {features.classes} classes")
        if features and features.backbone != "i3d":
            reasons.append(f"{features.backbone} features")
        return f"not comparable: {'; '.join(reasons)}" if reasons else ""

    def _experiment(self, kg: str, method: str) -> Experiment:
        name = self.feature_set.name if self.feature_set else None
        options = replace(
            self.options, features=name, kg=kg, recipe="paper" if method == "paper" else "default"
        )
        if options not in self._experiments:
            self._experiments[options] = Experiment.open(options)
        return self._experiments[options]

    def _tallies(
        self, label: str, kg: str, method: str, subsets: bool, changes: dict[str, Any]
    ) -> list[Tally]:
        experiment = self._experiment(kg, method)
        is_gcn = method in ("paper", "default")
        recipe = replace(experiment.recipe, **changes) if is_gcn else method
        # Kinetics features in the store change V-KG.
        sets = experiment.source.store.feature_sets()
        inputs = [self.feature_set, [s.digest for s in sets if s.dataset == "kinetics400"], recipe]
        runs = [
            self.journal.remember(
                f"{self.dataset} {kg} {method} {fingerprint(inputs)} seed {seed}",
                partial(self._measure, experiment, recipe, seed),
            )
            for seed in tqdm(range(self.seeds), label, leave=False, disable=None)
        ]
        return [Tally(*np.array(run["subsets" if subsets else "whole"])) for run in runs]

    def _measure(self, experiment: Experiment, method: str | Source, seed: int) -> dict[str, list]:
        run = experiment.run(seed)
        fit = run.learner.fit(method)
        is_paper = experiment.source.options.recipe == "paper" and method == experiment.recipe
        if seed == 0 and is_paper and fit.trained:
            pictures = draw_updates(fit.trained, run.queries, run.labels)
            self._save("+".join(experiment.source.kinds), pictures)
        size = round(SUBSET_SHARE * len(run.split.test))
        tallies = {
            "whole": run.tally(fit),
            "subsets": subset_tally(fit.logits(run.queries), run.labels, size, seed),
        }
        return {name: [own.right.tolist(), own.total.tolist()] for name, own in tallies.items()}

    def _save(self, kg: str, pictures: dict[str, bytes]) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        for name, png in pictures.items():
            (self.out / f"{self.dataset}-{kg}-{name}").write_bytes(png)
