"""The SoftTriple loss (Qian et al. 2019), which stands in for triplets where nodes have labels."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, one_hot

SCALE, GAMMA, TAU, MARGIN = 20.0, 0.1, 0.2, 0.01


def class_similarity(vectors: Tensor, centres: Tensor) -> Tensor:
    """A soft maximum over each class's centres: Σₖ softmaxₖ(x·wₖ / γ) x·wₖ.

    From (nodes, width) and (classes, centres, width) to (nodes, classes).
    """
    products = torch.einsum("nw,ckw->nck", vectors, centres)
    return ((products / GAMMA).softmax(-1) * products).sum(-1)


def centre_spread(centres: Tensor) -> Tensor:
    """The distances within each class's K unit centres, summed, over C·K·(K − 1)."""
    classes, count, _ = centres.shape
    distances = (2 + 1e-5 - 2 * centres @ centres.mT).sqrt().triu(1)
    return distances.sum() / max(classes * count * (count - 1), 1)


def soft_triple_loss(vectors: Tensor, labels: Tensor, centres: Tensor) -> Tensor:
    """As Ghosh et al. use it: the centres are scaled to unit length, and the vectors are not."""
    centres = normalize(centres, dim=-1)
    similarity = class_similarity(vectors, centres) - MARGIN * one_hot(labels, len(centres))
    return cross_entropy(SCALE * similarity, labels) + TAU * centre_spread(centres)
