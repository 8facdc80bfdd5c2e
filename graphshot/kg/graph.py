"""A knowledge graph in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from graphshot.errors import GraphshotError
from graphshot.kg.adjacency import cosine_similarity, sparsify
from graphshot.pipeline.collection import unit_length

PRETRAINING = "pretraining:"
"""Starts the node name of a backbone's pretraining class, which a dataset's class may share."""
MAX_NODES = 10_000


@dataclass(frozen=True)
class Branch:
    """One set of node vectors with its edges: what one branch of the GCN reads."""

    name: str
    views: tuple[np.ndarray, ...]
    """The nodes' unit-length vectors, one array (nodes, width) for each encoder."""
    adjacency: np.ndarray
    """Symmetric weights with self-loops, not normalised."""

    @classmethod
    def from_views(cls, name: str, *views: np.ndarray) -> Self:
        return cls(name, views, sparsify(cosine_similarity(np.hstack(views))))

    @cached_property
    def cosines(self) -> np.ndarray:
        return cosine_similarity(np.hstack(self.views))

    @property
    def centred_views(self) -> list[np.ndarray]:
        """Each view at unit length again, less the direction that all its nodes share."""
        present = self.views[0].any(axis=1, keepdims=True)
        count = max(int(present.sum()), 1)
        return [unit_length((view - view.sum(axis=0) / count) * present) for view in self.views]

    @cached_property
    def centred_cosines(self) -> list[np.ndarray]:
        return [view @ view.T for view in self.centred_views]

    def reordered(self, rows: np.ndarray) -> Self:
        """The nodes at ``rows``. Row -1 gives a node with a zero vector and no neighbour."""
        present = rows >= 0
        adjacency = self.adjacency[rows][:, rows] * (present[:, None] & present)
        np.fill_diagonal(adjacency, 1)
        views = tuple(view[rows] * present[:, None] for view in self.views)
        return type(self)(self.name, views, adjacency)


@dataclass(frozen=True)
class Graph:
    """VN-KG has two branches, verbs and nouns. Other graphs have one, until they are fused."""

    name: str
    nodes: tuple[str, ...]
    branches: tuple[Branch, ...]

    @cached_property
    def adjacency(self) -> np.ndarray:
        """The mean of the branches' adjacencies."""
        return np.mean([branch.adjacency for branch in self.branches], axis=0)

    @property
    def edges(self) -> int:
        """Each pair of nodes counts once, and self-loops do not count."""
        return int(np.count_nonzero(np.triu(self.adjacency, 1)))

    def neighbours(self, node: str) -> dict[str, float]:
        """The weights of a node's edges, strongest first."""
        weights = self.adjacency[self.nodes.index(node)]
        linked = sorted(np.flatnonzero(weights), key=lambda row: -weights[row])
        return {self.nodes[row]: float(weights[row]) for row in linked if self.nodes[row] != node}

    def over(self, nodes: Sequence[str]) -> Self:
        """The same graph over other nodes. Those that it lacks stay unconnected."""
        if tuple(nodes) == self.nodes:
            return self
        row_of = {node: row for row, node in enumerate(self.nodes)}
        rows = np.array([row_of.get(node, -1) for node in nodes])
        return type(self)(self.name, tuple(nodes), tuple(b.reordered(rows) for b in self.branches))


def fuse(graphs: Sequence[Graph]) -> Graph:
    """All the graphs' branches, over all their nodes."""
    nodes = tuple(dict.fromkeys(node for graph in graphs for node in graph.nodes))
    branches = tuple(branch for graph in graphs for branch in graph.over(nodes).branches)
    return Graph("+".join(graph.name for graph in graphs), nodes, branches)


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise GraphshotError(
            f"The graph would have {nodes:,} nodes, and the limit is {MAX_NODES:,}. "
            "Use fewer classes, or train without --kg."
        )


def blas_threads_for(nodes: int) -> threadpool_limits:
    """On a small graph, NumPy's threads would mostly spin, and take the cores from torch's."""
    return threadpool_limits(1 if nodes < 1000 else None, "blas")
