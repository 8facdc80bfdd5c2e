"""From similarities between nodes to the edges of a graph."""

from typing import Any

import numpy as np

from graphshot.pipeline.collection import unit_length

NEIGHBOURS = 5
EXACT_PAIRS = 12_000**2
PROBED_CELLS = 6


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


def nearest_neighbours(
    vectors: np.ndarray, count: int, queries: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The inner products with, and the rows of, each query's nearest vectors, best first.

    Without ``queries`` each vector is one, and is left out of its own list. Large searches are
    approximate: they look only in the nearest cells of a k-means partition.
    """
    import faiss

    own = queries is None
    vectors = np.ascontiguousarray(vectors, dtype=np.float32)
    queries = vectors if queries is None else np.ascontiguousarray(queries, dtype=np.float32)
    count = min(count + own, len(vectors))
    if len(vectors) * len(queries) <= EXACT_PAIRS or len(queries) < len(vectors) ** 0.5:
        products, rows = faiss.knn(queries, vectors, count, faiss.METRIC_INNER_PRODUCT)
    else:
        cells = f"IVF{round(2 * len(vectors) ** 0.5)},Flat"
        index: Any = faiss.index_factory(vectors.shape[1], cells, faiss.METRIC_INNER_PRODUCT)
        index.nprobe, index.cp.niter, index.cp.min_points_per_centroid = PROBED_CELLS, 5, 1
        index.cp.max_points_per_centroid = 40
        index.train(vectors)
        index.add(vectors)
        products, rows = index.search(queries, count)
        products, rows = np.where(rows < 0, 0, products), np.where(rows < 0, rows[:, :1], rows)
    if own:  # Among many copies, a vector need not be in its own list. Then the last one goes.
        others = rows != np.arange(len(rows))[:, None]
        others &= others.cumsum(axis=1) < count
        last = np.argsort(~others, axis=1, kind="stable")[:, : count - 1]
        products, rows = np.take_along_axis(products, last, 1), np.take_along_axis(rows, last, 1)
    return products, rows
