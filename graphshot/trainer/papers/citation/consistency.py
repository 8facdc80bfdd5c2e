"""Consistency training: a noisy network learns the confident answers of its clean self.

The idea is that of GRAND (Feng et al. 2020). Here logits are propagated and not features, so a
hop costs edges × classes, and the clean pass that validation needs also sets the targets.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from graphshot.trainer.papers.citation.dropout import Dropout
from graphshot.trainer.papers.citation.graph import NodeGraph, normalise_edges
from graphshot.trainer.papers.citation.network import Weights, descend, random_parameter
from graphshot.trainer.papers.citation.node_features import (
    principal_axes,
    scale_principal_axes,
    similar_nodes,
    unit_features,
)
from graphshot.trainer.papers.sparse import SparseMatrix

SIMILAR_WEIGHT = 0.2


@dataclass(frozen=True, kw_only=True)
class ConsistencyRecipe:
    hops: int
    link_similar: bool = False
    """Whether to add weak edges between nodes with similar features."""
    stress: float = 0.0
    """How far the features' principal axes outweigh the others, from 0 to 1."""
    decay: float = 0.015
    """Divided by the number of classes, as each class's share of the loss is."""
    consistency_weight: float = 1.5
    dropout: float = 0.5
    temperature: float = 0.4
    confidence: float = 0.6
    rate: float = 0.03
    epochs: int = 200
    warm_up: int = 50
    targets_every: int = 5


@dataclass(frozen=True)
class Inputs:
    """What all recipes and seeds share."""

    features: SparseMatrix
    axes: Tensor
    adjacency: SparseMatrix
    adjacency_with_similar: SparseMatrix

    @classmethod
    def of(cls, graph: NodeGraph) -> Self:
        features = unit_features(graph.features)
        typical_edge = float(graph.edges.data.mean()) if graph.edges.nnz else 1.0
        similar = SIMILAR_WEIGHT * typical_edge * similar_nodes(features)
        return cls(
            SparseMatrix.of(features, graph.device),
            graph.tensor(principal_axes(features)),
            SparseMatrix.of(graph.adjacency, graph.device),
            SparseMatrix.of(normalise_edges(graph.edges + similar), graph.device),
        )


def propagate(adjacency: SparseMatrix, values: Tensor, hops: int) -> Tensor:
    """The mean of Aᵏ · values over k = 0 … hops."""
    total = values
    for _ in range(hops):
        total = adjacency @ total + values
    return total / (hops + 1)


def confident_targets(logits: Tensor, temperature: float, confidence: float) -> Tensor:
    """Sharpened probabilities (nodes, classes), with a row of zeros for an unsure node."""
    sure = logits.softmax(1).amax(1, keepdim=True) > confidence
    return (logits / temperature).softmax(1) * sure


def consistency_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy with soft targets, averaged over all nodes."""
    # With few classes, a softmax down the columns vectorises and one along the rows does not.
    return -(targets.T * logits.T.contiguous().log_softmax(0)).sum() / len(logits)


def train_consistent(
    graph: NodeGraph, inputs: Inputs, recipe: ConsistencyRecipe, seed: int
) -> Tensor:
    """Probabilities (nodes, classes), averaged over the second half of training."""
    generator = torch.Generator().manual_seed(seed)
    classes = graph.class_count
    width = max(32, 2 * classes)
    shapes = (graph.features.shape[1], width), (width,), (width, classes), (classes,)
    weights = Weights._make(random_parameter(s, 0.1, generator, graph.device) for s in shapes)
    decay = recipe.decay / classes
    optimiser = torch.optim.Adam(weights, recipe.rate, weight_decay=decay, fused=True)
    largest = max(len(graph) * width, len(inputs.features.values))
    dropout = Dropout(recipe.dropout, largest, generator, graph.device)
    nodes, labels = graph.tensor(graph.train.nodes), graph.tensor(graph.train.labels)
    adjacency = inputs.adjacency_with_similar if recipe.link_similar else inputs.adjacency

    def hidden(features: SparseMatrix) -> Tensor:
        projected = features @ scale_principal_axes(weights.first, inputs.axes, recipe.stress)
        return (projected + (weights.first_bias - projected.mean(0))).relu_()

    def output(hidden: Tensor) -> Tensor:
        return torch.addmm(weights.second_bias, hidden, weights.second)

    targets = torch.zeros(len(graph), classes, device=graph.device)
    answers = torch.zeros_like(targets)
    for epoch in range(1, recipe.epochs + 1):
        some_features = inputs.features.with_values(dropout(inputs.features.values))
        some_nodes = output(dropout(hidden(some_features))) * dropout.mask(len(graph), 1)
        logits = propagate(adjacency, some_nodes, recipe.hops)
        weight = recipe.consistency_weight * min(1, epoch / recipe.warm_up)
        class_loss = cross_entropy(logits.index_select(0, nodes), labels)
        descend(optimiser, class_loss + weight * consistency_loss(logits, targets))
        optimiser.param_groups[0]["lr"] = recipe.rate * min(1, 2 - 2 * epoch / recipe.epochs)
        if epoch % recipe.targets_every == 0:
            with torch.no_grad():
                clean = propagate(adjacency, output(hidden(inputs.features)), recipe.hops)
            targets = confident_targets(clean, recipe.temperature, recipe.confidence)
            if epoch > recipe.epochs / 2:
                answers += clean.softmax(1)
    return answers / answers.sum(1, keepdim=True)
