"""Laying out the class graph so that no two names overlap."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

MOST_NODES = 600
EDGES_A_NODE = 2
ROOMY_CELL, TIGHT_CELL, MOST_ROOMY = (170, 60), (155, 30), 60
CELLS_A_NODE, MOST_COLUMNS = 1.5, 9


@dataclass(frozen=True)
class Drawing:
    size: list[int]
    nodes: list[tuple[str, int, int, list[str]]]
    """Each name, its place, and its nearest classes."""
    edges: list[tuple[int, int, int, int, float]]
    """Two places, and a strength of at most one."""
    left_out: int


def draw_graph(names: tuple[str, ...], adjacency: np.ndarray) -> Drawing | None:
    """Each node keeps its strongest edges. Of a huge graph, the first nodes are drawn."""
    weights = np.array(adjacency[:MOST_NODES, :MOST_NODES], dtype=float)
    np.fill_diagonal(weights, 0)
    if not (weights > 0).any():
        return None
    weights /= weights.max()
    nearest = [
        [int(other) for other in np.argsort(-row, kind="stable")[:EDGES_A_NODE] if row[other] > 0]
        for row in weights
    ]
    edges = {
        (min(node, other), max(node, other)): float(weights[node, other])
        for node, others in enumerate(nearest)
        for other in others
    }
    places, size = _snap_to_grid(_spread(len(weights), edges))
    return Drawing(
        size,
        [(names[n], *places[n], [names[o] for o in others]) for n, others in enumerate(nearest)],
        [(*places[a], *places[b], strength) for (a, b), strength in edges.items()],
        left_out=len(names) - len(weights),
    )


def _spread(count: int, edges: dict[tuple[int, int], float]) -> np.ndarray:
    """A force layout, with each axis replaced by its ranks so that it fills the unit square."""
    import networkx as nx

    graph = nx.empty_graph(count)
    graph.add_edges_from(edges)
    layout = nx.spring_layout(graph, seed=0, iterations=60)
    points = np.array([layout[node] for node in range(count)])
    return (points.argsort(axis=0).argsort(axis=0) + 0.5) / count


def _snap_to_grid(points: np.ndarray) -> tuple[list[tuple[int, int]], list[int]]:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    count = len(points)
    cell = np.array(ROOMY_CELL if count <= MOST_ROOMY else TIGHT_CELL)
    columns = min(MOST_COLUMNS, ceil(sqrt(1.4 * CELLS_A_NODE * count * cell[1] / cell[0])))
    shape = np.array([columns, ceil(CELLS_A_NODE * count / columns)])
    cells = np.indices(shape.tolist()).reshape(2, -1).T + 0.5
    cells[:, 0] += cells[:, 1] // 1 % 2 / 2  # Laid like bricks, so that few edges run behind names.
    size = (shape + np.array([0.5, 0])) * cell
    _, chosen = linear_sum_assignment(cdist(points * size, cells * cell, "sqeuclidean"))
    return [(int(x), int(y)) for x, y in cells[chosen] * cell], size.astype(int).tolist()
