"""Shortest paths between classes (Shen, section 5.2)."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphshot.kg.synsets import is_named, lineage, noun_graph
from graphshot.kg.wordnet.senses import choose_senses

SOURCES_AT_ONCE = 64


def class_distances(
    classes: Sequence[str], senses: Mapping[str, str] | None = None, first: int | None = None
) -> np.ndarray:
    """Edges on the shortest undirected hypernym path, of shape (classes, classes).

    Classes are ids or plain names. ``senses`` overrides the sense of some of them. With
    ``first``, only that many classes get a row.
    """
    from scipy.sparse.csgraph import dijkstra

    graph = noun_graph()
    nodes = [graph.nodes[_kind(sense.wnid)] for sense in choose_senses(classes, senses)]
    edges = graph.edges + graph.edges.T
    sources = nodes[:first]
    distances = np.empty((len(sources), len(nodes)), dtype=np.int16)
    for start in range(0, len(sources), SOURCES_AT_ONCE):
        rows = slice(start, start + SOURCES_AT_ONCE)
        distances[rows] = dijkstra(edges, indices=sources[rows])[:, nodes]
    return distances


def _kind(wnid: str) -> str:
    """Named things hang outside the hypernym graph, so their kind stands in for them."""
    return next(sense for sense in [wnid, *lineage(wnid)] if not is_named(sense))


def affinity(distances: np.ndarray) -> np.ndarray:
    """Distances as similarities: exp(-d / 4)."""
    return np.exp(-distances.astype(np.float32) / 4)
