"""The model that class means, ridge, the GCNs and ``auto`` all produce.

Its maths uses the array API, so that it runs on NumPy and can be traced for ONNX with torch.
"""

from dataclasses import dataclass, field

import numpy as np
from xxhash import xxh3_64_intdigest

from graphshot.pipeline.collection import block_slices
from graphshot.pipeline.namespace import array_namespace
from graphshot.trainer.model import Model

NEVER = -1e4
"""The logit of a class that cannot be the answer."""


def softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy's would add a tenth of a second to every start, and cannot be traced."""
    xp = array_namespace(logits)
    exponentials = xp.exp(logits - xp.max(logits, axis=-1, keepdims=True))
    return exponentials / xp.sum(exponentials, axis=-1, keepdims=True)


def pile_keys(hashes: np.ndarray) -> np.ndarray:
    """Content hashes, cut down to 63 bits."""
    return np.array([xxh3_64_intdigest(str(one).encode()) >> 1 for one in hashes], dtype=np.int64)


@dataclass(frozen=True, kw_only=True)
class LinearModel(Model):
    """Logits are ``x @ weights.T + bias``, for x = ``vectors - centre`` in unit-length blocks."""

    kind = "linear"
    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    resemblance: dict[str, np.ndarray] = field(default_factory=dict)
    """``weights`` and ``bias`` of scores that are all negative for a row that fits no class."""
    gate: dict[str, np.ndarray] = field(default_factory=dict)
    """``weights`` and ``bias`` of logits that are fair to the classes without examples.

    The main logits then only share out what these give to the classes marked ``seen``.
    """

    pile: dict[str, np.ndarray] = field(default_factory=dict)
    """What training found for its unlabelled files: ``keys`` in ascending order, each file's
    likeliest ``classes`` with their ``scores``, and ``unsure``.
    """

    def answer(
        self, vectors: np.ndarray, hashes: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        probabilities, unsure = super().answer(vectors)
        if self.pile and hashes is not None:
            keys = pile_keys(hashes)
            places = np.searchsorted(self.pile["keys"], keys) % len(self.pile["keys"])
            rows = np.flatnonzero(self.pile["keys"][places] == keys)
            classes, scores = (self.pile[name][places[rows]] for name in ("classes", "scores"))
            others = max(1, len(self.classes) - classes.shape[1])
            probabilities[rows] = np.maximum(1 - scores.sum(axis=1, keepdims=True), 0) / others
            probabilities[rows[:, None], classes] = scores
            unsure[rows] = self.pile["unsure"][places[rows]]
        return probabilities, unsure

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return self._inputs(vectors) @ self.weights.T + self.bias

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        if not self.gate:
            return softmax(self.logits(vectors))
        xp, seen = array_namespace(vectors), self.gate["seen"]
        shares = softmax(self._apply(self.gate, vectors))
        among_seen = softmax(self.logits(vectors) + NEVER * ~seen)
        return xp.where(seen, xp.sum(shares * seen, axis=1, keepdims=True) * among_seen, shares)

    def unsure(self, vectors: np.ndarray) -> np.ndarray:
        if not self.resemblance:
            return super().unsure(vectors)
        return array_namespace(vectors).max(self._apply(self.resemblance, vectors), axis=1) < 0

    def _apply(self, layer: dict[str, np.ndarray], vectors: np.ndarray) -> np.ndarray:
        return self._inputs(vectors) @ layer["weights"].T + layer["bias"]

    def _inputs(self, vectors: np.ndarray) -> np.ndarray:
        xp, centred = array_namespace(vectors), vectors - self.centre
        blocks = [centred[:, block] for block in block_slices(self.widths)]
        lengths = [xp.sqrt(xp.sum(block * block, axis=1, keepdims=True)) for block in blocks]
        return xp.concat([b / (n + 1e-12) for b, n in zip(blocks, lengths, strict=True)], axis=1)
