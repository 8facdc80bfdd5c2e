"""The graph over files: the space that it starts from, its edges, and spreading beliefs over it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, vstack

from graphshot.kg.adjacency import nearest_neighbours
from graphshot.pipeline.collection import chunks, unit_length
from graphshot.trainer.learner.config import Config

FAINT = 0.004
"""Beliefs below this are dropped, so that they stay sparse with any number of classes."""


@dataclass(frozen=True)
class Projection:
    """The principal components of some vectors, in which each backbone weighs by its width."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(
        cls,
        matrix: np.ndarray,
        blocks: list[slice],
        class_count: int = 0,
        rows: np.ndarray | None = None,
    ) -> Self:
        """Of ``rows``, or of all. scikit-learn's PCA takes longer to import than this to run."""
        rows = np.random.default_rng(0).permutation(len(matrix) if rows is None else rows)
        sample = matrix[rows[: max(3000, 20 * class_count)]]
        centre, scale = sample.mean(axis=0), np.ones(matrix.shape[1], dtype=np.float32)
        sample -= centre
        variances = np.einsum("ij,ij->j", sample, sample) / len(sample)
        for block in blocks:
            scale[block] = (variances[block].mean() + 1e-12) ** -0.5
        sample *= scale
        few = len(sample) < len(centre)
        gram = sample @ sample.T if few else sample.T @ sample
        most = 400 if len(rows) < 50_000 else 256  # The rounds keep several copies of the points.
        count = min(len(gram), int(np.clip(4 * class_count, 96, most)))
        axes = scipy.linalg.eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))[1]
        return cls(centre, scale[:, None] * (unit_length(axes.T @ sample).T if few else axes))

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return (matrix - self.centre) @ self.axes


def neighbour_graph(points: np.ndarray, config: Config) -> csr_array:
    """Links each point to its nearest by cosine. Rows add up to one, and ties add no edges."""
    cosines, columns = nearest_neighbours(unit_length(points), config.neighbours)
    count, degree = columns.shape
    weights = np.exp(4 * (cosines - cosines[:, :1])) / np.sqrt(1 + np.arange(degree, dtype="f4"))
    starts = degree * np.arange(count + 1, dtype="i4")
    edges = csr_array((weights.ravel(), columns.ravel().astype("i4"), starts), shape=(count, count))
    edges.sum_duplicates()
    return normalise_rows(edges + edges.T + config.mutual_weight * edges.minimum(edges.T))


def normalise_rows(matrix: csr_array) -> csr_array:
    sums = np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    return csr_array((matrix.data / sums, matrix.indices, matrix.indptr), matrix.shape)


def spread(graph: csr_array, beliefs: csr_array, config: Config) -> csr_array:
    """Two steps of label spreading (Zhou et al.): each file mixes in its neighbours' beliefs."""

    def step(rows: slice, before: csr_array) -> csr_array:
        after = (1 - config.spreading) * beliefs[rows] + config.spreading * (graph[rows] @ before)
        after.data[after.data < FAINT] = 0
        after.eliminate_zeros()
        return after.copy()  # Gives back the memory of what was dropped.

    mixed = beliefs
    for _ in range(2):
        mixed = vstack([step(rows, mixed) for rows in chunks(graph.shape[0], 40)], format="csr")
    return normalise_rows(mixed)
