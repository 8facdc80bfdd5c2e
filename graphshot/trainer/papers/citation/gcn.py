"""The two-layer GCN, with a fixed graph or with the adaptive graph of Ghosh et al."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation.dropout import Dropout
from graphshot.trainer.papers.citation.graph import NodeGraph
from graphshot.trainer.papers.citation.learned_graph import UpdatedGraph, cosine_factor
from graphshot.trainer.papers.citation.network import (
    EpochLogits,
    Weights,
    descend,
    random_parameter,
)
from graphshot.trainer.papers.citation.soft_triple import soft_triple_loss
from graphshot.trainer.papers.sparse import SparseMatrix


@dataclass(frozen=True, kw_only=True)
class GcnRecipe:
    """The paper's settings. The plain GCN uses the first five."""

    width: int = 256
    dropout: float = 0.5
    rate: float = 0.005
    decay: float = 5e-4
    epochs: int = 200
    centres: int = 2
    """SoftTriple's centres for each class."""
    centre_rate: float = 0.01
    triple_weight: float = 0.8
    """β."""
    update_every: int = 30
    update_weight: float = 0.8
    """λ."""

    def __post_init__(self) -> None:
        if min(self.width, self.epochs, self.centres, self.update_every) < 1:
            raise GraphshotError("Give width, epochs, centres and update_every at least 1.")
        if not 0 <= self.dropout < 1:
            raise GraphshotError(f"Dropout is {self.dropout}. Pass a rate from 0 to below 1.")


@dataclass(frozen=True)
class Convolutions:
    """The features, and each layer's graph, that the logits of some nodes depend on."""

    features: SparseMatrix
    first: SparseMatrix
    second: SparseMatrix | UpdatedGraph

    @classmethod
    def whole(cls, graph: NodeGraph) -> Self:
        adjacency = SparseMatrix.of(graph.adjacency, graph.device)
        return cls(SparseMatrix.of(graph.features, graph.device), adjacency, adjacency)

    @classmethod
    def around(cls, graph: NodeGraph, nodes: np.ndarray) -> Self:
        """Only what lies within two hops of ``nodes``."""
        second = graph.adjacency[nodes]
        near = np.unique(second.indices)
        first = graph.adjacency[near]
        far = np.unique(first.indices)
        matrices = graph.features[far], first[:, far], second[:, near]
        return cls(*(SparseMatrix.of(matrix, graph.device) for matrix in matrices))

    def hidden(self, weights: Weights) -> Tensor:
        """GCN₁: σ(A X W) (eq. 1 and 2)."""
        return (self.first @ (self.features @ weights.first)).add_(weights.first_bias).relu_()

    def output(self, hidden: Tensor, weights: Weights) -> Tensor:
        """GCN₂."""
        return self.second @ (hidden @ weights.second) + weights.second_bias

    def logits(self, weights: Weights) -> Tensor:
        return self.output(self.hidden(weights), weights)


def initial_weights(graph: NodeGraph, width: int, generator: torch.Generator) -> Weights:
    """Uniform within ±1/√outputs, as in the authors' code."""
    inputs, classes = graph.features.shape[1], graph.class_count
    shapes = (inputs, width), (width,), (width, classes), (classes,)
    return Weights._make(
        random_parameter(shape, shape[-1] ** -0.5, generator, graph.device) for shape in shapes
    )


def train_plain(graph: NodeGraph, recipe: GcnRecipe, seed: int) -> Iterator[EpochLogits]:
    """Kipf and Welling's GCN, the paper's baseline. Yields after every epoch."""
    generator = torch.Generator().manual_seed(seed)
    weights = initial_weights(graph, recipe.width, generator)
    optimiser = torch.optim.Adam(weights, recipe.rate, weight_decay=recipe.decay, fused=True)
    dropout = Dropout(recipe.dropout, len(graph) * recipe.width, generator, graph.device)
    whole = Convolutions.whole(graph)
    train = Convolutions.around(graph, graph.train.nodes)
    validation = Convolutions.around(graph, graph.validation.nodes)
    labels = graph.tensor(graph.train.labels)
    for _ in range(recipe.epochs):
        logits = train.output(dropout(train.hidden(weights)), weights)
        descend(optimiser, cross_entropy(logits, labels))
        kept = weights.copy()
        yield EpochLogits(validation.logits(kept), partial(whole.logits, kept))


def train_adaptive(graph: NodeGraph, recipe: GcnRecipe, seed: int) -> Iterator[EpochLogits]:
    """Algorithm 1 with SoftTriple. Yields after every epoch that follows the first update."""
    if recipe.epochs <= recipe.update_every:
        raise GraphshotError(
            f"The first update follows epoch {recipe.update_every}. Train for longer than that."
        )
    generator = torch.Generator().manual_seed(seed)
    weights = initial_weights(graph, recipe.width, generator)
    shape = graph.class_count, recipe.centres, recipe.width
    centres = random_parameter(shape, 1 / np.sqrt(shape[0] * shape[1]), generator, graph.device)
    groups: list[dict] = [{"params": weights}, {"params": [centres], "lr": recipe.centre_rate}]
    optimiser = torch.optim.Adam(groups, recipe.rate, weight_decay=recipe.decay, fused=True)
    dropout = Dropout(recipe.dropout, len(graph) * recipe.width, generator, graph.device)
    nodes, labels = graph.tensor(graph.train.nodes), graph.tensor(graph.train.labels)

    def convolutions(rows: np.ndarray | slice, factor: Tensor | None) -> Convolutions:
        given = SparseMatrix.of(graph.adjacency[rows], graph.device)
        if factor is None:
            return replace(whole, second=given)
        updated = UpdatedGraph(given, factor[rows], factor, recipe.update_weight)
        return replace(whole, second=updated)

    whole = Convolutions.whole(graph)
    train, validation = convolutions(graph.train.nodes, None), whole
    # No dropout comes before the hidden layer, so one pass serves validation and the next epoch.
    hidden = whole.hidden(weights)
    for epoch in range(1, recipe.epochs + 1):
        class_loss = cross_entropy(train.output(dropout(hidden), weights), labels)
        triple_loss = soft_triple_loss(hidden.index_select(0, nodes), labels, centres)
        descend(optimiser, torch.lerp(class_loss, triple_loss, recipe.triple_weight))
        hidden = whole.hidden(weights)
        if epoch > recipe.update_every:
            kept = weights.copy()
            yield EpochLogits(validation.output(hidden.detach(), kept), partial(whole.logits, kept))
        if epoch % recipe.update_every == 0:
            factor = cosine_factor(hidden.detach())
            train = convolutions(graph.train.nodes, factor)
            validation = convolutions(graph.validation.nodes, factor)
            whole = convolutions(slice(None), factor)
