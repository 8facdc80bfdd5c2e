"""Labelling a pile with a graph that is rebuilt as the metric is learned (after Ghosh et al.).

Each round spreads the beliefs over the graph, fits a Gaussian to each class, and scores every file
by those, by the class names and by the classes' proportions. Every fourth round links the files
anew, in the metric of the Gaussians.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array, vstack

from graphshot.pipeline.collection import chunks, unit_length
from graphshot.trainer.learner.class_prior import ClassPrior
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.file_graph import FAINT, neighbour_graph, spread
from graphshot.trainer.learner.scatter import TINY, dots
from graphshot.trainer.linear import softmax

CANDIDATES = 16
"""The classes that a file keeps a belief in."""
SETTLED = 0.002
"""The rounds end early once the average belief changes by less."""


@dataclass(frozen=True)
class Clusters:
    """A Gaussian for each class. They share one covariance, which ``whitening`` undoes."""

    whitening: np.ndarray
    points: np.ndarray
    means: np.ndarray
    """Whitened, like ``points``."""
    memberships: csr_array
    """Each point's part in each mean."""

    @classmethod
    def fit(cls, points: np.ndarray, beliefs: csr_array, config: Config) -> Self:
        sizes, width = beliefs.sum(axis=0), points.shape[1]
        memberships = csr_array(beliefs / (sizes + 2))
        means = memberships.T @ points
        weighted = points * np.sqrt(beliefs.sum(axis=1))[:, None]
        covariance = (weighted.T @ weighted - (means.T * sizes) @ means) / (sizes.sum() + TINY)
        covariance[np.diag_indices(width)] += config.shrinkage / width
        lower = scipy.linalg.cholesky(covariance, lower=True)
        whitening = scipy.linalg.solve_triangular(lower, np.eye(width, dtype="f4"), lower=True).T
        points = np.matmul(points, whitening, out=weighted)
        length = np.sqrt(dots(points).mean() + TINY)
        whitening /= length
        points /= length
        return cls(whitening, points, means @ whitening, memberships)

    @cached_property
    def squares(self) -> np.ndarray:
        return dots(self.means)

    def scores(self, rows: slice | np.ndarray) -> np.ndarray:
        """By angle and by distance. A point is left out of the means, or it would back itself."""
        points, own = self.points[rows], self.memberships[rows].tocoo()
        squares, products = dots(points), points @ self.means.T
        products[own.row, own.col] -= own.data * squares[own.row]
        products += products * (squares[:, None] + TINY) ** -0.5 * (self.squares + TINY) ** -0.5
        products -= self.squares / 2
        return products

    @property
    def directions(self) -> np.ndarray:
        """The linear form of :meth:`scores`, for points of the usual length before whitening."""
        return (self.means + unit_length(self.means)) @ self.whitening.T

    def embed(self, points: np.ndarray) -> np.ndarray:
        """The points in the learned metric, which stretches the directions of the class means."""
        directions = unit_length(self.means)
        identity = np.eye(len(self.whitening), dtype="f4")
        metric = self.whitening @ (identity + 0.75 * directions.T @ directions) @ self.whitening.T
        return points @ np.linalg.cholesky(metric + 0.35 * identity)


@dataclass(frozen=True)
class Transduction:
    """A file's logits are ``name_weight * names + cluster_weight * clusters + bias``."""

    names: np.ndarray
    name_weight: float
    clusters: Clusters
    cluster_weight: float
    bias: np.ndarray
    overall_bias: np.ndarray
    """For new files, which are taken to be like the pile and the examples together."""
    graph: csr_array | None

    def logits(self, rows: slice | np.ndarray) -> np.ndarray:
        by_name = self.name_weight * self.names[rows].astype(np.float32)
        return by_name + self.cluster_weight * self.clusters.scores(rows) + self.bias


def transduce(
    points: np.ndarray,
    labels: np.ndarray,
    names: np.ndarray,
    name_means: np.ndarray,
    config: Config,
    strangers: np.ndarray | None = None,
    guesses: np.ndarray | None = None,
) -> Transduction:
    """``points`` have length one, and a label of -1 marks the pile. ``strangers`` join no class.

    ``names`` (points, classes) are the names' logits less ``name_means``, their means over the
    points. Rows and columns both average to zero. :class:`ClassPrior` explains ``guesses``.
    """
    classes = len(name_means)
    in_pile = (labels < 0) & (True if strangers is None else ~strangers)
    examples = np.flatnonzero(labels >= 0)
    known = csr_array((np.ones(len(examples), "f4"), (examples, labels[examples])), names.shape)
    seen, parts = known.sum(axis=0) > 0, chunks(len(points), classes)
    graph = None if config.graph == "none" else neighbour_graph(points, config)

    share = min(1, config.pile_rows_a_class * classes / max(1, in_pile.sum())) if seen.any() else 1
    votes = np.where(in_pile, share, 1).astype(np.float32)

    def clamp(beliefs: csr_array) -> csr_array:
        return csr_array(beliefs * in_pile[:, None]) + known

    prior, anchors = (
        ClassPrior(names, name_means, seen, guesses, config),
        unit_length(known.T @ points),
    )
    logits: Iterable[np.ndarray] = (prior.start(p) + 0.3 * points[p] @ anchors.T for p in parts)
    earlier = known
    for number in range(config.rounds):
        beliefs = clamp(vstack([_beliefs(part) for part in logits], format="csr"))
        if graph is not None:
            beliefs = clamp(spread(graph, beliefs, config))
        clusters = Clusters.fit(points, csr_array(beliefs * votes[:, None]), config)
        if config.graph == "adaptive" and number % 4 == 1:
            graph = neighbour_graph(clusters.embed(points), config)
        name_weight, bias = prior.update(beliefs, in_pile)
        result = Transduction(
            names, name_weight, clusters, config.cluster_weight, bias, bias, graph
        )
        logits = map(result.logits, parts)
        if number > 1 and abs(beliefs - earlier).sum() < SETTLED * len(points):
            break
        earlier = beliefs
    return replace(result, overall_bias=prior.update(beliefs, in_pile | (labels >= 0))[1])


def candidates(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's few best classes, in no order, and their scores."""
    count = min(CANDIDATES, scores.shape[1])
    columns = np.argpartition(scores, -count)[:, -count:].astype("i4")
    return columns, np.take_along_axis(scores, columns, axis=1).astype(np.float32)


def _beliefs(logits: np.ndarray) -> csr_array:
    columns, best = candidates(logits)
    shares = softmax(best)
    shares[shares < FAINT] = 0
    starts = columns.shape[1] * np.arange(len(logits) + 1, dtype="i4")
    beliefs = csr_array((shares.ravel(), columns.ravel(), starts), logits.shape)
    beliefs.eliminate_zeros()
    return beliefs
