"""The graph network of Garcia and Bruna, as Shen uses it (sections 4.2 and 4.3)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphshot.trainer.papers.episodic.loop import mixed_precision

EDGE_WIDTHS = (192, 192, 96, 96)
GROWTH = 48
Answer = tuple[Tensor, Tensor | None]
"""Logits, and the adjacency that the graph loss applies to."""


def join_query(supports: Tensor, queries: Tensor) -> Tensor:
    """One graph for each query: (episodes, queries, supports + 1, width), with the query last."""
    shared = supports[:, None].expand(-1, queries.shape[1], -1, -1)
    return torch.cat([shared, queries[:, :, None]], dim=2)


def softmax_without_self(scores: Tensor) -> Tensor:
    itself = torch.eye(scores.shape[-1], dtype=torch.bool, device=scores.device)
    return scores.masked_fill(itself, -torch.inf).softmax(-1)


class LearnedAdjacency(nn.Module):
    """Â_ij = softmax_j MLP(|x_i - x_j|), for nodes of shape (graphs, nodes, width)."""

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
        return softmax_without_self(scores + scores.mT)


class GraphLayer(nn.Module):
    """A linear map of [x, Âx], with its own learned Â."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.adjacency = LearnedAdjacency(inputs)
        self.linear = nn.Linear(2 * inputs, outputs)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        adjacency = self.adjacency(nodes)
        return self.linear(torch.cat([nodes, adjacency @ nodes], dim=-1)), adjacency


class PaperGnn(nn.Module):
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
        """Logits (episodes, queries, ways) and the first Â (episodes, queries, nodes, nodes).

        Supports are (episodes, ways, shots, width), and queries (episodes, queries, width).
        """
        episodes, ways, shots = supports.shape[:3]
        labels = torch.eye(ways, device=supports.device)[:, None].expand(episodes, -1, shots, -1)
        labelled = torch.cat([supports, labels], dim=-1).flatten(1, 2)
        nodes = join_query(labelled, F.pad(queries, (0, ways))).flatten(0, 1)
        adjacencies = []
        for layer, norm in zip(self.layers, self.norms, strict=True):
            hidden, adjacency = layer(nodes)
            hidden = F.leaky_relu(norm(hidden.flatten(0, 1)).view_as(hidden))
            nodes = torch.cat([nodes, F.dropout(hidden, 0.5, self.training)], dim=-1)
            adjacencies.append(adjacency)
        logits = self.output(nodes)[0][:, -1]
        return logits.unflatten(0, (episodes, -1)), adjacencies[0].unflatten(0, (episodes, -1))


class LinearBaseline(nn.Linear):
    """The baseline of section 6.1. It never looks at the supports, so it can only guess."""

    def forward(  # type: ignore[override]
        self, supports: Tensor, queries: Tensor, _: Tensor | None = None
    ) -> Answer:
        return super().forward(queries), None
