"""A linear model of smoothed features that uses few of them, for topics that a few words decide.

As in GRAND+ (Feng et al. 2022), it learns its own confident answers on batches of nodes. The L1
penalty keeps those answers from drifting to whatever else divides the nodes.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from graphshot.trainer.papers.citation.consistency import confident_targets, propagate
from graphshot.trainer.papers.citation.dropout import Dropout
from graphshot.trainer.papers.citation.graph import NodeGraph
from graphshot.trainer.papers.citation.network import descend
from graphshot.trainer.papers.sparse import SparseMatrix

MAX_FEATURES, HOPS = 1024, 8
STEPS, BATCH, RATE = 300, 256, 0.01
DROPOUT, TEMPERATURE, CONFIDENCE = 0.2, 0.1, 0.67
L1 = 0.1
"""Divided by the number of classes, as each class's share of the loss is."""


def smoothed_features(graph: NodeGraph) -> Tensor:
    """The strongest columns, averaged over hops, centred, and scaled halfway to equal spread."""
    columns = np.argsort(-graph.features.power(2).sum(axis=0))[:MAX_FEATURES]
    adjacency = SparseMatrix.of(graph.adjacency, graph.device)
    dense = graph.tensor(graph.features[:, columns].toarray())
    smooth = normalize(propagate(adjacency, dense, HOPS))
    smooth.sub_(smooth.mean(0)).div_(smooth.std(0).clamp(min=1e-6).sqrt())
    return smooth.div_(smooth.std().clamp(min=1e-6))


def train_lasso(graph: NodeGraph, features: Tensor, seed: int) -> Tensor:
    """Probabilities (nodes, classes)."""
    generator = torch.Generator().manual_seed(seed)
    classes, width = graph.class_count, features.shape[1]
    weights = torch.zeros(width, classes, device=graph.device, requires_grad=True)
    bias = torch.zeros(classes, device=graph.device, requires_grad=True)
    optimiser = torch.optim.Adam([weights, bias], RATE, weight_decay=0.01, fused=True)
    dropout = Dropout(DROPOUT, BATCH * width, generator, graph.device)
    nodes, labels = graph.tensor(graph.train.nodes), graph.tensor(graph.train.labels)
    for step in range(1, STEPS + 1):
        known = torch.randperm(len(nodes), generator=generator)[:BATCH]
        loss = cross_entropy(dropout(features[nodes[known]]) @ weights + bias, labels[known])
        others = features[torch.randint(len(graph), (BATCH,), generator=generator)]
        targets = confident_targets((others @ weights + bias).detach(), TEMPERATURE, CONFIDENCE)
        sure = targets.sum(1)
        gaps = ((dropout(others) @ weights + bias).softmax(1) - targets).square().sum(1)
        loss += min(1, 3 * step / STEPS) * (gaps @ sure) / sure.sum().clamp(min=1)
        descend(optimiser, loss + L1 / classes * weights.abs().sum())
        optimiser.param_groups[0]["lr"] = RATE * min(1, 2 - 2 * step / STEPS)
    return (features @ weights + bias).detach().softmax(1)
