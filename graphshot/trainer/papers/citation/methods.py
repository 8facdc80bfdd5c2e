"""The three methods on one graph, and how ``auto`` chooses on its validation nodes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
import torch
from scipy.special import softmax
from sklearn.preprocessing import normalize
from torch import Tensor

from graphshot.trainer.papers.citation.consistency import (
    ConsistencyRecipe,
    Inputs,
    train_consistent,
)
from graphshot.trainer.papers.citation.gcn import GcnRecipe, train_adaptive, train_plain
from graphshot.trainer.papers.citation.graph import Labelled, NodeGraph
from graphshot.trainer.papers.citation.lasso import smoothed_features, train_lasso
from graphshot.trainer.papers.citation.network import best_probabilities

NodeMethod = Literal["gcn", "adaptive-gcn", "auto"]

TOLERANCE = 0.15
"""With 500 validation nodes, a candidate that trails by 0.7 points gets 1/e of the weight."""
CANDIDATES = {
    "6 hops with similar nodes": ConsistencyRecipe(hops=6, link_similar=True, decay=0.011),
    "10 hops with similar nodes": ConsistencyRecipe(hops=10, link_similar=True),
    "5 hops": ConsistencyRecipe(hops=5, stress=0.2, decay=0.013),
    "3 hops": ConsistencyRecipe(hops=3, stress=0.3, decay=0.01),
    "8 hops on principal axes": ConsistencyRecipe(hops=8, stress=0.8, consistency_weight=0.7),
    "features alone": ConsistencyRecipe(hops=0, decay=0.005, consistency_weight=0.5, dropout=0.3),
}


@dataclass(frozen=True)
class Answer:
    probabilities: np.ndarray
    """Of shape (nodes, classes)."""
    shares: dict[str, float] = field(default_factory=dict)
    """The weight that ``auto`` gave to each candidate."""

    def correct(self, labelled: Labelled) -> np.ndarray:
        return self.probabilities[labelled.nodes].argmax(1) == labelled.labels


@dataclass(frozen=True)
class NodeTrainer:
    """Trains any method with any seed, and shares the work that they have in common."""

    graph: NodeGraph
    recipe: GcnRecipe = field(default_factory=GcnRecipe)
    _plain_by_seed: dict[int, Tensor] = field(default_factory=dict, init=False)

    @torch.enable_grad()
    def answer(self, method: NodeMethod, seed: int) -> Answer:
        if method == "auto":
            return weighted_average(self._candidates(seed), self.graph)
        if method == "gcn":
            return Answer(self._plain(seed).cpu().numpy())
        epochs = train_adaptive(self.graph, self.recipe, seed)
        return Answer(best_probabilities(epochs, self.graph).cpu().numpy())

    def _candidates(self, seed: int) -> dict[str, Tensor]:
        """The probabilities from each model that ``auto`` averages."""
        consistent = {
            name: train_consistent(self.graph, self._inputs, recipe, seed * len(CANDIDATES) + i)
            for i, (name, recipe) in enumerate(CANDIDATES.items())
        }
        lasso = train_lasso(self.graph, self._smoothed, seed)
        return consistent | {"lasso": lasso, "gcn": self._plain(seed)}

    def _plain(self, seed: int) -> Tensor:
        if seed not in self._plain_by_seed:
            # Kipf and Welling scale each node's features to sum to one. Ghosh et al. do not.
            scaled = replace(self.graph, features=normalize(self.graph.features, "l1"))
            epochs = chain(*(train_plain(one, self.recipe, seed) for one in (self.graph, scaled)))
            self._plain_by_seed[seed] = best_probabilities(epochs, self.graph)
        return self._plain_by_seed[seed]

    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs.of(self.graph)

    @cached_property
    def _smoothed(self) -> Tensor:
        return smoothed_features(self.graph)


def weighted_average(candidates: dict[str, Tensor], graph: NodeGraph) -> Answer:
    """Weigh by validation accuracy. The more validation nodes, the more a small lead counts."""
    stacked, validation = torch.stack([*candidates.values()]).cpu().numpy(), graph.validation
    accuracies = np.array([Answer(one).correct(validation).mean() for one in stacked])
    shares = softmax(accuracies * len(validation.nodes) ** 0.5 / TOLERANCE).astype(np.float32)
    return Answer(np.tensordot(shares, stacked, 1), dict(zip(candidates, shares, strict=True)))
