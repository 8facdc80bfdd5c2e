"""Unlabelled items, joined to their nearest neighbours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse

from graphshot.pipeline.collection import unit_length
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.linear import LinearModel

MOST_ITEMS = 10_000
NEIGHBOURS = 6
ROWS_AT_ONCE = 1000
SMOOTHING, STEPS = 0.5, 10
KEPT = 0.8
"""The share of each class's guesses, surest first, that serve as examples."""


@dataclass(frozen=True)
class ItemGraph:
    items: Examples
    walk: scipy.sparse.csr_array
    """Of shape (items, items). Each row sums to one."""

    @classmethod
    def over(cls, unlabelled: Examples) -> Self:
        items = unlabelled.sample(MOST_ITEMS)
        vectors = items.vectors
        vectors = unit_length(vectors - vectors.mean(axis=0))
        count = min(NEIGHBOURS + 1, len(items))
        parts = []
        for start in range(0, len(items), ROWS_AT_ONCE):
            cosines = vectors[start : start + ROWS_AT_ONCE] @ vectors.T
            cosines[cosines < np.partition(cosines, -count)[:, -count, None]] = 0
            parts.append(scipy.sparse.csr_array(np.maximum(cosines, 0)).power(3))
        edges = scipy.sparse.vstack(parts)
        edges = edges.maximum(edges.T)
        edges.setdiag(0.05)  # Only an item that is like no other listens mainly to itself.
        return cls(items, scipy.sparse.csr_array(edges / edges.sum(axis=1)[:, None]))

    def apart_from(self, others: Examples) -> Self | None:
        """Rebuilt without the groups of ``others``, or None if no item is left."""
        items = self.items.apart_from(others)
        if len(items) == len(self.items):
            return self
        return self.over(items) if len(items) else None

    def propagate(self, probabilities: np.ndarray) -> np.ndarray:
        """Label spreading (Zhou et al. 2004): each item mixes its belief with its neighbours'."""
        beliefs = probabilities
        for _ in range(STEPS):
            beliefs = (1 - SMOOTHING) * probabilities + SMOOTHING * (self.walk @ beliefs)
        return beliefs

    def add_guesses(self, examples: Examples, classifier: LinearModel) -> Examples:
        """The examples, and the unlabelled items that the graph is surest of."""
        vectors = self.items.vectors
        probabilities = classifier.probabilities(vectors)
        # One step towards equal classes keeps a favoured class from taking the others' items.
        probabilities /= probabilities.sum(axis=0) + 1
        beliefs = self.propagate(probabilities / probabilities.sum(axis=1, keepdims=True))
        labels, sureness = beliefs.argmax(axis=1), beliefs.max(axis=1)
        order = np.argsort(-sureness, kind="stable")
        order = order[~classifier.unsure(vectors)[order]]
        guesses = replace(self.items, labels=labels).select(order)
        return examples.joined(
            guesses.select(guesses.places < KEPT * guesses.counts[guesses.labels])
        )

    def worth_labelling(self, classifier: LinearModel, count: int) -> np.ndarray:
        """Rows of doubtful items amid other doubtful items, no two from one neighbourhood."""
        vectors = self.items.vectors
        best_two = np.sort(classifier.probabilities(vectors))[:, -2:]
        doubt = np.maximum(1 - np.diff(best_two)[:, 0], classifier.unsure(vectors)) + 1e-6
        reach = scipy.sparse.csr_array(self.walk.T + scipy.sparse.eye_array(len(doubt)) / 2)
        picks: list[int] = []
        for _ in range(min(count, len(doubt))):
            gain = reach @ doubt
            gain[picks] = -1
            picks.append(int(gain.argmax()))
            doubt[reach[picks[-1:]].indices] /= 4
            doubt[self.items.groups == self.items.groups[picks[-1]]] = 0
        return self.items.rows[picks]
