"""The classifier that class means, ridge, the GCNs and ``auto`` all produce."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.features import block_slices, unit_length
from graphshot.trainer.saved import Classifier


def embed(vectors: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    """Give each backbone's block unit length, so that no backbone outweighs another by scale."""
    return np.hstack([unit_length(vectors[:, block]) for block in block_slices(widths)])


def softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class LinearClassifier(Classifier):
    """Logits are ``embed(vectors - centre) @ weights.T + bias``."""

    kind = "linear"
    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return embed(vectors - self.centre, self.widths) @ self.weights.T + self.bias

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return softmax(self.logits(vectors))
