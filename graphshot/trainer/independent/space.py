"""What all the files show without their labels: a metric, a graph and a covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

from graphshot.pipeline.collection import Collection, block_slices, embed, unit_length
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.file_graph import Projection, neighbour_graph
from graphshot.trainer.learner.scatter import TINY
from graphshot.trainer.learner.scorer import LinearScorer


@dataclass(frozen=True)
class Space:
    centre: np.ndarray
    matrix: np.ndarray
    """The embedded vectors, less their ``centre``."""
    points: np.ndarray
    graph: csr_array
    gram: np.ndarray

    @classmethod
    def of(cls, collection: Collection) -> Self:
        matrix = embed(collection.vectors.astype(np.float32, copy=False), collection.widths)
        points = unit_length(Projection.fit(matrix, block_slices(collection.widths))(matrix))
        graph, centre = neighbour_graph(points, Config()), matrix.mean(axis=0)
        matrix -= centre
        return cls(centre, matrix, points, graph, matrix.T @ matrix)

    def smooth(self, values: np.ndarray, spreading: float) -> np.ndarray:
        """Two steps of label spreading, for values of any sign."""
        own = (1 - spreading) * values
        return own + spreading * (self.graph @ (own + spreading * (self.graph @ values)))

    def scores(self, scorer: LinearScorer) -> np.ndarray:
        return self.matrix @ scorer.weights.T + scorer(self.centre)

    def distil(
        self, scores: np.ndarray, ridge: float, hidden: np.ndarray | None = None
    ) -> LinearScorer:
        """The linear form of ``scores`` (rows, classes), learned without the ``hidden`` rows.

        New files need it, and it also takes out some noise. ``ridge`` counts in a row's variance.
        """
        kept = np.ones(len(scores), bool) if hidden is None else ~hidden
        mean, left_out = scores[kept].mean(axis=0), self.matrix[~kept]
        shift = -left_out.sum(axis=0) / int(kept.sum())  # The mean of the rows that are kept.
        gram = self.gram - left_out.T @ left_out - int(kept.sum()) * np.outer(shift, shift)
        gram[np.diag_indices_from(gram)] += ridge * self.gram.trace() / len(kept) + 1e-4
        products = self.matrix.T @ ((scores - mean) * kept[:, None]).astype(np.float32)
        weights = scipy.linalg.lu_solve(scipy.linalg.lu_factor(gram), products).T
        return LinearScorer(weights, mean).around(self.centre + shift).plus(mean)


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + TINY)
