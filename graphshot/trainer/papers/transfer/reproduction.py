"""Journalled zero-shot and few-shot runs, as rows of a table."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import write_file
from graphshot.pipeline.datasets import get_dataset
from graphshot.trainer.metrics import score_repeats
from graphshot.trainer.papers.journal import Journal
from graphshot.trainer.papers.tables import Row
from graphshot.trainer.papers.transfer.evaluation import subset_tally
from graphshot.trainer.papers.transfer.experiment import Experiment
from graphshot.trainer.papers.transfer.figures import draw_class_accuracy, draw_updates
from graphshot.trainer.papers.transfer.recipes import TransferRecipe
from graphshot.trainer.papers.transfer.splits import is_complete
from graphshot.trainer.results import Score

SEEDS = 3
WHOLE = 0.99
"""The share of a data set's items that counts as all of it, since a few files may fail."""


class Reproduction:
    """``open_experiment`` takes a data set's name, and the ``kg``, ``recipe`` and ``split``."""

    def __init__(
        self,
        open_experiment: Callable[..., Experiment],
        journal: Journal,
        out: Path,
        seeds: int | None,
    ) -> None:
        self._open, self.journal, self.out = cache(open_experiment), journal, out
        self.seeds = seeds or SEEDS

    def row(
        self,
        label: str,
        paper: float | None,
        method: str = "paper",
        *,
        dataset: str = "ucf101",
        kg: str = "a-kg",
        split: str | None = None,
        part: str = "whole",
        **changes: Any,
    ) -> Row:
        """``method`` is a recipe, ``paper`` or ``default``, with ``changes``; or a baseline."""
        try:
            recipe = "paper" if method == "paper" else "default"
            experiment = self._open(dataset, kg=kg, recipe=recipe, split=split)
            own = replace(experiment.recipe, **changes) if method == recipe else method
            runs = self._runs(experiment, own, label)
        except GraphshotError as error:
            return Row(label, paper, note=f"skipped: {error}")
        if method == "paper" and not changes and not split and part == "whole":
            self._draw_classes(experiment)
        score = score_repeats([Score(**run[part]) for run in runs])
        return Row(label, paper, replace(score, method=method), _caveat(experiment))

    def _runs(self, experiment: Experiment, method: str | TransferRecipe, label: str) -> list[dict]:
        options = experiment.options
        key = f"{_digest(experiment)} {options.kg} {options.split} {method}"
        return [
            self.journal.remember(f"{key} {seed}", partial(self._measure, experiment, method, seed))
            for seed in tqdm(range(self.seeds), label, leave=False, disable=None)
        ]

    def _measure(self, experiment: Experiment, method: str | TransferRecipe, seed: int) -> dict:
        run, options = experiment.run(seed), experiment.options
        head = run.learner.fit(method)
        is_paper = options.recipe == "paper" and method == experiment.recipe and not options.split
        if seed == 0 and is_paper and head.network:
            self._save(experiment, draw_updates(run, head.network))
        subsets = subset_tally(run.logits(head), run.labels, run.groups, seed)
        return {
            "whole": asdict(run.tally(head).score("")),
            "subsets": asdict(subsets.score("")),
            "classes": run.tally(head).by_class(len(run.split.test)).tolist(),
        }

    def _draw_classes(self, experiment: Experiment) -> None:
        recipes = {"adaptive": experiment.recipe, "fixed graph": experiment.recipe.fixed()}
        percent = {
            name: np.mean([run["classes"] for run in self._runs(experiment, recipe, name)], axis=0)
            for name, recipe in recipes.items()
        }
        picture = draw_class_accuracy(experiment.source.split().test, percent)
        self._save(experiment, {"accuracy-by-class.png": picture})

    def _save(self, experiment: Experiment, pictures: dict[str, bytes]) -> None:
        stem = f"{experiment.features.dataset}-{experiment.options.kg}"
        for name, png in pictures.items():
            write_file(self.out / f"{stem}-{name}", png)


@cache
def _digest(experiment: Experiment) -> str:
    """Of all that a run reads, so that the journal never answers for other features."""
    digest = sha256()
    for own in filter(None, [experiment.features, experiment.source.kinetics]):
        for column in (own.vectors, own.labels.astype(str), own.groups.astype(str)):
            digest.update(np.ascontiguousarray(column).tobytes())
    return f"{experiment.features.name} {digest.hexdigest()[:16]}"


def _caveat(experiment: Experiment) -> str:
    features, reasons = experiment.features, []
    if not is_complete(features) or len(features) < WHOLE * get_dataset(features.dataset).size:
        reasons.append(f"a subset, {len(features):,} items of {len(features.classes)} classes")
    if (backbones := "+".join(own.backbone for own in features.settings)) != "i3d":
        reasons.append(f"{backbones} features")
    return f"not comparable: {'; '.join(reasons)}" if reasons else ""
