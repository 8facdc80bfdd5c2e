"""From similarities between nodes to the edges of a graph."""

import numpy as np

from graphshot.pipeline.collection import unit_length

NEIGHBOURS = 5


def cosine_similarity(vectors: np.ndarray) -> np.ndarray:
    unit = unit_length(vectors)
    return unit @ unit.T


def nearest(similarity: np.ndarray, count: int) -> np.ndarray:
    """Each node's ``count`` most similar other nodes, best first.

    Ties go to the nodes that follow it, wrapping round, so that none of many equals is a hub.
    """
    nodes = len(similarity)
    count = min(count, nodes - 1)
    own = np.arange(nodes, dtype=np.int32)[:, None]
    # Rounding lets identical nodes tie on every machine.
    rank = (own.T - own) % nodes - nodes * np.rint(1e5 * similarity).astype(np.int64)
    np.fill_diagonal(rank, np.iinfo(np.int64).max)
    return (own + np.sort(np.partition(rank, count)[:, :count])) % nodes


def sparsify(similarity: np.ndarray, neighbours: int | None = NEIGHBOURS) -> np.ndarray:
    """Keep an edge that either end counts among its nearest, and add self-loops.

    Negative similarities give no edge. With ``neighbours=None`` the graph stays dense.
    """
    adjacency = np.maximum(similarity, 0, dtype=np.float32)
    if neighbours is not None:
        kept = np.zeros(similarity.shape, dtype=bool)
        np.put_along_axis(kept, nearest(similarity, neighbours), True, axis=1)
        adjacency *= kept | kept.T
    np.fill_diagonal(adjacency, 1)
    return adjacency


def normalise(adjacency: np.ndarray) -> np.ndarray:
    """D^-½ A D^-½ (Ghosh et al., eq. 1), for an adjacency that has its self-loops."""
    scale = adjacency.sum(axis=1) ** -0.5
    return scale[:, None] * adjacency * scale


def vectors_with_similarity(similarity: np.ndarray) -> np.ndarray:
    """Node vectors for a graph that has none: their cosines come closest to ``similarity``."""
    values, directions = np.linalg.eigh(similarity)
    return unit_length(directions * np.sqrt(np.maximum(values, 0))).astype(np.float32)
