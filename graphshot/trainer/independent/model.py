"""A classifier that answers yes or no for each class."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.namespace import array_namespace
from graphshot.trainer.linear import LinearModel


def sigmoid(logits: np.ndarray) -> np.ndarray:
    xp = array_namespace(logits)
    return 1 / (1 + xp.exp(-xp.clip(logits, -60, 60)))


@dataclass(frozen=True, kw_only=True)
class IndependentModel(LinearModel):
    """Each score is the chance that its class is present, whatever the other classes do."""

    kind = "independent"
    thresholds: np.ndarray
    """For each class, the least score at which it counts as present."""

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return sigmoid(self.logits(vectors))

    def present(self, scores: np.ndarray, threshold: float | None = None) -> np.ndarray:
        """A ``threshold`` replaces those of all classes."""
        return scores >= (self.thresholds if threshold is None else threshold)
