"""The classifier that class means, ridge, the GCNs and ``auto`` all produce."""

from dataclasses import dataclass, field

import numpy as np

from graphshot.pipeline.collection import embed
from graphshot.trainer.model import Model


def softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class LinearModel(Model):
    """Logits are ``embed(vectors - centre) @ weights.T + bias``."""

    kind = "linear"
    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    resemblance: dict[str, np.ndarray] = field(default_factory=dict)
    """``weights`` and ``bias`` of scores that are positive for the classes that an item fits."""
    gate: dict[str, np.ndarray] = field(default_factory=dict)
    """``weights`` and ``bias`` of logits that are fair to the classes without examples.

    The main logits then only share out what these give to the classes marked ``seen``.
    """

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return self._apply({"weights": self.weights, "bias": self.bias}, vectors)

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        if not self.gate:
            return softmax(self.logits(vectors))
        shares, seen = softmax(self._apply(self.gate, vectors)), self.gate["seen"]
        among_seen = softmax(self.logits(vectors)[:, seen])
        shares[:, seen] = shares[:, seen].sum(axis=1, keepdims=True) * among_seen
        return shares

    def unsure(self, vectors: np.ndarray) -> np.ndarray:
        if not self.resemblance:
            return super().unsure(vectors)
        return self._apply(self.resemblance, vectors).max(axis=1) < 0

    def _apply(self, layer: dict[str, np.ndarray], vectors: np.ndarray) -> np.ndarray:
        return embed(vectors - self.centre, self.widths) @ layer["weights"].T + layer["bias"]
