"""The published networks: Shen's GCN, and the GNN of Garcia and Bruna that it builds on.

Each takes supports (episodes, ways, shots, width) and queries (episodes, queries, width).
"""

from itertools import pairwise
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphshot.kg.adjacency import normalise
from graphshot.trainer.papers.episodic.loop import mixed_precision

EDGE_WIDTHS = (192, 192, 96, 96)
GROWTH = 48
Answer = tuple[Tensor, Tensor | None]
"""Logits (episodes, queries, ways), and the graph loss's Â (episodes, queries, nodes, nodes)."""
normalise_each = torch.vmap(cast(Any, normalise))  # Its arithmetic suits tensors too.


def join_query(supports: Tensor, queries: Tensor) -> Tensor:
    """One graph for each query: (episodes, queries, supports + 1, width), with the query last."""
    shared = supports[:, None].expand(-1, queries.shape[1], -1, -1)
    return torch.cat([shared, queries[:, :, None]], dim=2)


def labelled_nodes(supports: Tensor, queries: Tensor) -> Tensor:
    """vᵢ = {zᵢ, hᵢ} (section 4.2), of shape (graphs, nodes, width + ways). A query's h is zero."""
    episodes, ways, shots = supports.shape[:3]
    labels = torch.eye(ways, device=supports.device)[:, None].expand(episodes, -1, shots, -1)
    labelled = torch.cat([supports, labels], dim=-1).flatten(1, 2)
    return join_query(labelled, F.pad(queries, (0, ways))).flatten(0, 1)


def self_loops(adjacency: Tensor) -> Tensor:
    return torch.eye(adjacency.shape[-1], dtype=torch.bool, device=adjacency.device)


def softmax_without_self(scores: Tensor) -> Tensor:
    return scores.masked_fill(self_loops(scores), -torch.inf).softmax(-1)


class EdgeScores(nn.Module):
    """MLP(|xᵢ − xⱼ|) for every two of the nodes (graphs, nodes, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential()
        for inputs, outputs in pairwise((width, *EDGE_WIDTHS)):
            self.mlp += nn.Sequential(
                nn.Linear(inputs, outputs, bias=False),
                nn.BatchNorm1d(outputs),
                nn.LeakyReLU(inplace=True),
            )
        self.mlp.append(nn.Linear(EDGE_WIDTHS[-1], 1))

    def forward(self, nodes: Tensor) -> Tensor:
        graphs, count, _ = nodes.shape
        # The score is symmetric, so each pair is scored once.
        first, second = torch.triu_indices(count, count, 1, device=nodes.device)
        identity = torch.eye(count, dtype=nodes.dtype, device=nodes.device)
        with mixed_precision(nodes.device):
            gaps = (identity[first] - identity[second]) @ nodes.transpose(0, 1).flatten(1)
            pairs = self.mlp(gaps.abs().view(len(first) * graphs, -1))
        scores = nodes.new_zeros(graphs, count, count)
        scores[:, first, second] = pairs.view(-1, graphs).T.to(nodes.dtype)
        return scores + scores.mT


class ShenGcn(nn.Module):
    """Two layers of σ(D̂^-½ Â D̂^-½ H W) over one learned Â = MLP(|zᵢ − zⱼ|) (section 4.3).

    A sigmoid keeps Â positive, and each node has Kipf and Welling's self-loop.
    """

    def __init__(self, width: int, ways: int) -> None:
        super().__init__()
        self.edges = EdgeScores(width)
        # The labels start out louder than the embeddings, which would drown them. The output
        # starts at zero, so that a heavy edge may come to mean "alike" or "far apart".
        self.hidden = nn.Parameter(F.pad(3 * torch.randn(ways, 2 * GROWTH), (0, 0, width, 0)))
        self.output = nn.Parameter(torch.zeros(2 * GROWTH, ways))

    def forward(self, supports: Tensor, queries: Tensor, _: Tensor | None = None) -> Answer:
        nodes, graphs = labelled_nodes(supports, queries), queries.shape[:2]
        scores = self.edges(nodes[..., : queries.shape[-1]])
        adjacency = scores.sigmoid().masked_fill(self_loops(scores), 1)
        propagation = normalise_each(adjacency)
        hidden = F.leaky_relu(propagation @ (nodes @ self.hidden))
        logits = (propagation[:, -1:] @ hidden)[:, 0] @ self.output
        return logits.unflatten(0, graphs), adjacency.unflatten(0, graphs)


class GraphLayer(nn.Module):
    """A linear map of [x, Âx], with its own Â = softmax(MLP(|xᵢ − xⱼ|))."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.adjacency = EdgeScores(inputs)
        self.linear = nn.Linear(2 * inputs, outputs)

    def forward(self, nodes: Tensor) -> Tensor:
        neighbours = softmax_without_self(self.adjacency(nodes)) @ nodes
        return self.linear(torch.cat([nodes, neighbours], dim=-1))


class GarciaBrunaGnn(nn.Module):
    """Two layers that each append 48 features to the nodes, and a third that gives the logits."""

    def __init__(self, width: int, ways: int) -> None:
        super().__init__()
        widths = [width + ways + GROWTH * layer for layer in range(3)]
        self.layers = nn.ModuleList(GraphLayer(inputs, GROWTH) for inputs in widths[:2])
        self.norms = nn.ModuleList(nn.BatchNorm1d(GROWTH) for _ in widths[:2])
        self.output = GraphLayer(widths[2], ways)
        # Start by reading off the neighbours' labels. From random weights, training sits at
        # chance for thousands of steps.
        with torch.no_grad():
            self.output.linear.bias.zero_()
            self.output.linear.weight.zero_().diagonal(widths[2] + width).fill_(ways)

    def forward(self, supports: Tensor, queries: Tensor, _: Tensor | None = None) -> Answer:
        nodes = labelled_nodes(supports, queries)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            hidden = F.leaky_relu(norm(layer(nodes).flatten(0, 1))).view(*nodes.shape[:2], -1)
            nodes = torch.cat([nodes, F.dropout(hidden, 0.5, self.training)], dim=-1)
        return self.output(nodes)[:, -1].unflatten(0, queries.shape[:2]), None


class LinearBaseline(nn.Linear):
    """The baseline of section 6.1. It never looks at the supports, so it can only guess."""

    def forward(  # type: ignore[override]
        self, supports: Tensor, queries: Tensor, _: Tensor | None = None
    ) -> Answer:
        return super().forward(queries), None


NETWORKS = {"shen": ShenGcn, "paper": GarciaBrunaGnn, "linear": LinearBaseline}
"""By the name in a saved classifier. Version 0.1 saved Garcia and Bruna's as ``paper``."""
