"""Equations 3 to 6 of Ghosh et al., and the task losses."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from graphshot.kg.adjacency import nearest, normalise, sparsify
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

TEMPERATURE = 1 / 15
LOGIT_DEVIATION = 4


def to_cosines(products: Tensor) -> Tensor:
    """The inner products of the same vectors, scaled to unit length."""
    scale = products.diagonal().clamp(min=1e-12).rsqrt()
    return products * torch.outer(scale, scale)


def update_graph(cosines: np.ndarray, given: np.ndarray, recipe: TransferRecipe) -> np.ndarray:
    """The graph of the hidden vectors' cosines (eq. 3), mixed with the input graph (eq. 4).

    ``given`` and the result are normalised, of shape (nodes, nodes).
    """
    learned = normalise(sparsify(cosines, recipe.neighbours))
    return recipe.update_weight * learned + (1 - recipe.update_weight) * given


@dataclass(frozen=True)
class Triplets:
    """Each node's positive and negative set, as node numbers of shape (nodes, members)."""

    positives: Tensor
    negatives: Tensor

    @classmethod
    def by_rank(cls, similarity: np.ndarray, recipe: TransferRecipe) -> Self:
        """On a graph with fewer nodes than the ranks ask for, the farthest are the negatives."""
        first, last = recipe.negatives
        ranked = torch.from_numpy(nearest(similarity, last))
        start = min(first, ranked.shape[1]) - 1
        return cls(ranked[:, : recipe.positives], ranked[:, start:])


def distance_to_mean(cosines: Tensor, members: Tensor) -> Tensor:
    """‖hᵢ − mean of its members' h‖ (eq. 5), from the inner products (nodes, nodes) of the h."""
    count = members.shape[1]
    nodes = torch.hstack([torch.arange(len(members))[:, None], members]).to(cosines.device)
    signs = cosines.new_tensor([1] + [-1 / count] * count)
    pairs = nodes[:, :, None] * len(cosines) + nodes[:, None, :]
    products = cosines.flatten().index_select(0, pairs.flatten()).view_as(pairs)
    return (products @ signs @ signs).clamp(min=1e-8).sqrt()


def triplet_loss(products: Tensor, triplets: Triplets, margin: float) -> Tensor:
    """max(dᴾ − dᴺ + α, 0) (eq. 6) between unit-length vectors, averaged over the nodes."""
    cosines = to_cosines(products)
    near = distance_to_mean(cosines, triplets.positives)
    far = distance_to_mean(cosines, triplets.negatives)
    return (near - far + margin).relu().mean()


def regression_loss(outputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """The squared distance from each node's output to its target, as a weighted mean."""
    return (outputs - targets).square().sum(dim=1) @ weights / weights.sum()


def episode_loss(
    outputs: Tensor, targets: Tensor, weights: Tensor, standardised: bool = False
) -> Tensor:
    """The cross-entropy of picking each target's own output among those of its episode.

    Both are (episodes, ways, width). Unlike distance, it does not reward blurring classes together.
    With ``standardised`` logits, small cosines that rank well are as good as large ones.
    """
    logits = targets @ outputs.mT / TEMPERATURE
    if standardised:
        logits = LOGIT_DEVIATION * logits / (logits.var(dim=-1, correction=0).mean() + 1e-6).sqrt()
    chances = logits.log_softmax(dim=-1)
    return -(chances.diagonal(dim1=1, dim2=2) * weights).sum() / weights.sum()
