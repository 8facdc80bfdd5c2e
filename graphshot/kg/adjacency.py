"""From similarities between nodes to the edges of a graph."""

import numpy as np

from graphshot.pipeline.collection import chunks, rows_by_number, unit_length
from graphshot.pipeline.devices import MOST_THREADS, count_cores, on_each_core

NEIGHBOURS = 5
EXACT_PAIRS = 12_000**2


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
    vectors: np.ndarray, count: int, queries: np.ndarray | None = None, probes: int = 6
) -> tuple[np.ndarray, np.ndarray]:
    """The inner products with, and the rows of, each query's nearest vectors, best first.

    Without ``queries`` each vector is one, and is left out of its own list. Large searches are
    approximate: they look only in the ``probes`` nearest cells of a k-means partition.
    """
    import faiss

    own = queries is None
    vectors = np.ascontiguousarray(vectors, dtype=np.float32)
    queries = vectors if queries is None else np.ascontiguousarray(queries, dtype=np.float32)
    count = min(count + own, len(vectors))

    def exactly(asking: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return faiss.knn(asking, vectors, count, faiss.METRIC_INNER_PRODUCT)

    if len(vectors) * len(queries) <= EXACT_PAIRS or len(queries) < len(vectors) ** 0.5:
        products, rows = exactly(queries)
    else:
        products, rows = _search_cells(vectors, queries, count, probes)
        if len(short := np.flatnonzero(rows[:, -1] < 0)):  # Their cells hold too few.
            products[short], rows[short] = exactly(queries[short])
    if own:  # Among many copies, a vector need not be in its own list. Then the last one goes.
        others = rows != np.arange(len(rows))[:, None]
        others &= others.cumsum(axis=1) < count
        last = np.argsort(~others, axis=1, kind="stable")[:, : count - 1]
        products, rows = np.take_along_axis(products, last, 1), np.take_along_axis(rows, last, 1)
    return products, rows


def _search_cells(
    vectors: np.ndarray, queries: np.ndarray, count: int, probes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Faiss's inverted file, but with one matrix product for each cell: three times as fast."""
    import faiss

    size = round(2 * len(vectors) ** 0.5)
    sampling = {"min_points_per_centroid": 1, "max_points_per_centroid": 30}
    cells = faiss.Kmeans(vectors.shape[1], size, niter=5, spherical=True, **sampling)
    cells.train(vectors)
    probed = cells.index.search(queries, min(probes, size))[1]
    homes = probed if queries is vectors else cells.index.search(vectors, 1)[1]
    members = rows_by_number(homes[:, 0])

    def search(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best = faiss.ResultHeap(len(part), count, keep_max=True)
        for own, places in zip(members, rows_by_number(probed[part].ravel()), strict=False):
            inside = vectors[own].T
            for run in chunks(len(places), len(own)) if len(own) else ():  # Copies crowd one cell.
                asking = places[run] // probed.shape[1]
                best.add_result_subset(asking, queries[part[asking]] @ inside, own)
        best.finalize()
        return best.D, best.I

    parts = np.array_split(np.arange(len(queries)), min(count_cores(), MOST_THREADS))
    products, rows = zip(*on_each_core(search, parts), strict=True)
    return np.vstack(products), np.vstack(rows)
