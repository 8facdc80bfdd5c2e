"""From examples to a calibrated classifier: gather evidence, and weigh it by cross-validation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from graphshot.pipeline.collection import unit_length
from graphshot.trainer.auto import openness
from graphshot.trainer.auto.discriminant import example_evidence
from graphshot.trainer.auto.evidence import Evidence, total
from graphshot.trainer.auto.examples import Examples, folds
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.task import Task, fit_names
from graphshot.trainer.auto.weighing import stack, trust
from graphshot.trainer.baselines import ridge
from graphshot.trainer.linear import LinearModel

Method = Literal["auto", "class-mean", "ridge"]
BASELINES: tuple[Method, ...] = ("class-mean", "ridge")
ITEM_GRAPH = "item graph"
MOST_HELD_OUT = 3000
NAMES, CENTRED_NAMES, GUESSES = 0.85, 0.15, 0.25
"""Weights before cross-validation."""
REPEATED = 0.3
"""How much of what examples say is already said by names that deserve full trust."""
GUESSING_ROUNDS = 2
MEAN_SHARPNESS, RIDGE_SHARPNESS = 30, 10


@dataclass(frozen=True)
class Fit:
    classifier: LinearModel
    shares: dict[str, float]
    """Each source's part in the differences between the classes' logits."""
    held_out: int
    """How many held-out answers set the weights. With none, they are the defaults."""
    name_trust: float


def baseline(method: Method, examples: Examples) -> Evidence:
    """Cosines to the class means, or ridge regression, on the rough scale of logits."""
    if method == "ridge":
        rows = RIDGE_SHARPNESS * ridge(examples.vectors, examples.labels, examples.class_count)
    else:
        length = float(np.linalg.norm(examples.matrix[examples.rows[0]])) or 1
        rows = MEAN_SHARPNESS / length * unit_length(examples.means)
    return Evidence(method, rows, np.zeros_like(rows[:, 0])).plus(openness.NEVER * ~examples.seen)


@dataclass(frozen=True)
class Learner:
    task: Task
    examples: Examples
    method: Method = "auto"
    graph: ItemGraph | None = None

    def fit(self) -> Fit:
        evidence = self._gather(self.examples)
        scores, familiarity, labels = self._cross_validate()
        if len(labels):
            weights = stack(scores, np.searchsorted(np.flatnonzero(self.examples.seen), labels))
            evidence = [one.times(weight) for one, weight in zip(evidence, weights, strict=True)]
        held_out = (familiarity, labels) if len(labels) else None
        classifier = self._assemble(evidence, self.examples, held_out)
        return Fit(classifier, self._shares(evidence), len(labels), self._name_trust)

    def _trust(self, names: Evidence) -> float:
        """Judged among the classes that have both a name and examples."""
        judged = self.examples.seen & self.task.named
        sample = self.examples.select(judged[self.examples.labels]).sample(MOST_HELD_OUT)
        if judged.sum() < 2:
            return 1.0
        labels = np.searchsorted(np.flatnonzero(judged), sample.labels)
        return trust(names.scores(sample.vectors)[:, judged], labels)

    @cached_property
    def _name_trust(self) -> float:
        return self._trust(total(self.task.names)) if self.task.names else 0.0

    @cached_property
    def _names(self) -> list[Evidence]:
        """Each source of names as it stands, and all of them relative to the average example."""
        if not self.task.names or not len(self.examples):
            return list(self.task.names)
        centred = total(self.task.names, "centred names").around(self.examples.centre)
        priors = [(centred, CENTRED_NAMES), *((one, NAMES) for one in self.task.names)]
        if not self.task.named[self.examples.seen].all():
            # As they stand, names would lift or sink the classes that have one against the rest.
            priors = [(centred, CENTRED_NAMES + NAMES)]
        return [one.times(prior * self._trust(one)) for one, prior in priors]

    def _gather(self, examples: Examples, test: Examples | None = None) -> list[Evidence]:
        if self.method != "auto":
            return [baseline(self.method, examples)]
        learned = example_evidence(examples, self.task.blocks) if len(examples) else []
        known = [*(one.times(1 - REPEATED * self._name_trust) for one in learned), *self._names]
        evidence = known
        if not self.graph:
            return evidence
        for _ in range(GUESSING_ROUNDS):
            guessed = self.graph.add_guesses(examples, self._assemble(evidence, examples, None))
            guessed = guessed.apart_from(test) if test else guessed
            if len(guessed):
                guesses = total(example_evidence(guessed, self.task.blocks), ITEM_GRAPH)
                evidence = [*known, guesses.times(GUESSES)]
        return evidence

    def _cross_validate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Held-out items' scores (sources, items, seen classes), familiarities and labels."""
        scores, familiarity, labels = [], [], []
        for train, test in folds(self.examples):
            evidence = self._gather(train, test)
            test = test.sample(MOST_HELD_OUT)
            vectors = test.vectors
            scores.append([one.scores(vectors)[:, self.examples.seen] for one in evidence])
            familiar = openness.familiarity(self.task, train, self._name_trust)
            familiarity.append(familiar.scores(vectors))
            labels.append(test.labels)
            if sum(map(len, labels)) >= MOST_HELD_OUT:
                break
        if not labels:
            return np.empty(0), np.empty(0), np.empty(0)
        return np.concatenate(scores, axis=1), np.concatenate(familiarity), np.concatenate(labels)

    def _assemble(
        self,
        evidence: list[Evidence],
        examples: Examples,
        held_out: tuple[np.ndarray, np.ndarray] | None,
    ) -> LinearModel:
        task, logits = self.task, total(evidence)
        if not len(examples):
            return replace(
                fit_names(task), method=self.method, weights=logits.weights, bias=logits.bias
            )
        layers = {"resemblance": openness.resemblance(task, examples, self._name_trust, held_out)}
        if not examples.seen.all():
            guesses = [one for one in evidence if one.source == ITEM_GRAPH]
            layers["gate"] = openness.gate(task, examples, self._name_trust, guesses)
        return task.classifier(self.method, logits, **layers)

    def _shares(self, evidence: list[Evidence]) -> dict[str, float]:
        if self.examples.seen.sum() < 2:
            return {}
        vectors, seen = self.examples.sample(MOST_HELD_OUT).vectors, self.examples.seen
        spreads = [float(one.scores(vectors)[:, seen].std(axis=1).mean()) for one in evidence]
        whole = sum(spreads) or 1
        return {one.source: spread / whole for one, spread in zip(evidence, spreads, strict=True)}
