"""The methods of the transfer protocol. Each gives a linear classifier of the test classes."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import unit_length
from graphshot.trainer import baselines
from graphshot.trainer.linear import softmax
from graphshot.trainer.papers.transfer.clip_graph import ClipGraph
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

if TYPE_CHECKING:
    from graphshot.trainer.papers.transfer.algorithm import AdaptiveGcn

PROPAGATED = "ridge+propagation"
RIVALS = ("eszsl", "dem", "ts-gcn")
HEAD_STEPS, HEAD_BATCH, HEAD_RATE = 200, 256, 10.0
SUPPORT_RIDGE, NAME_WEIGHT = 2.0, 4.0
"""The baselines' settings, chosen on the same frames as the network's."""
FIRST_COUNT = 2
"""How many unlabelled clips a class's first direction counts as, besides its supports."""


@dataclass(frozen=True)
class LinearHead:
    weights: np.ndarray
    bias: np.ndarray
    network: "AdaptiveGcn | None" = None

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights.T + self.bias


@dataclass(frozen=True)
class TransferLearner:
    """One seed's problem, with every row's embedded vector, label in the draw, and group."""

    problem: Problem
    vectors: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    seed: int
    device: str = "cpu"
    whitenings: dict[int, np.ndarray | None] = field(default_factory=dict)
    """By the training rows, since the seeds of a fixed split share them."""
    unlabelled: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    """Rows of the test classes that may be read without their labels."""

    def fit(self, method: str | TransferRecipe) -> LinearHead:
        """The GCN of a recipe, or a baseline or rival by its name."""
        if isinstance(method, TransferRecipe):
            return self._gcn(method)
        problem = self.problem
        if method == PROPAGATED:
            return self._propagated(self.fit("ridge"))
        if method == "names" and problem.names is not None:
            return self._centred(problem.names[problem.known :])
        if method not in ("class-mean", "ridge", *RIVALS):
            raise GraphshotError(f"There is no method {method!r} for these features and graphs.")
        return self._from_graph(method) if problem.examples is None else self._from_supports(method)

    @cached_property
    def training_head(self) -> LinearHead:
        """The classifier of the training classes."""
        return self._head(self._whitened.targets[: self.problem.training])

    def in_space_of(self, network: "AdaptiveGcn", vectors: np.ndarray) -> np.ndarray:
        """The vectors as the network's directions meet them."""
        offsets = vectors - self.problem.centre
        return self._whiten(offsets) if network.problem is self._whitened else offsets

    @cached_property
    def _whitening(self) -> np.ndarray | None:
        from graphshot.trainer.papers.transfer.whitening import fit_whitening

        rows = self._training_rows
        if (key := hash(rows.tobytes())) not in self.whitenings:
            arrays = self.vectors, self.problem.centre, self.labels, self.groups
            self.whitenings[key] = fit_whitening(*arrays, rows)
        return self.whitenings[key]

    @cached_property
    def _whitened(self) -> Problem:
        return self.problem if self._whitening is None else self.problem.mapped(self._whitening)

    def _whiten(self, offsets: np.ndarray) -> np.ndarray:
        return offsets if self._whitening is None else offsets @ self._whitening

    def _head(self, directions: np.ndarray) -> LinearHead:
        """The classifier by cosine to whitened directions."""
        return self._centred(
            directions if self._whitening is None else directions @ self._whitening.T
        )

    @cached_property
    def paper_problem(self) -> Problem:
        """The paper's targets are the rows of a softmax layer fitted on the training classes."""
        problem, rows, random = self.problem, self._training_rows, np.random.default_rng(self.seed)
        head = np.zeros_like(problem.targets[: problem.training])
        for _ in range(HEAD_STEPS):
            batch = random.choice(rows, min(HEAD_BATCH, len(rows)), replace=False)
            inputs = unit_length(self.vectors[batch] - problem.centre)
            errors = softmax(inputs @ head.T)
            errors[np.arange(len(batch)), self.labels[batch]] -= 1
            head -= HEAD_RATE * problem.training / len(batch) * (errors.T @ inputs)
        targets = np.vstack([unit_length(head), problem.targets[problem.training :]])
        return replace(problem, targets=targets)

    @property
    def _training_rows(self) -> np.ndarray:
        return np.flatnonzero((self.labels >= 0) & (self.labels < self.problem.training))

    @cached_property
    def _clips(self) -> ClipGraph:
        points = self._whiten(self.vectors[self.unlabelled] - self.problem.centre)
        return ClipGraph(unit_length(points), len(self.problem.graph.nodes) - self.problem.known)

    def _gcn(self, recipe: TransferRecipe) -> LinearHead:
        from graphshot.trainer.papers.transfer.algorithm import train_network
        from graphshot.trainer.papers.transfer.deep_gcn import DeepGcn
        from graphshot.trainer.papers.transfer.kernel_gcn import train_kernel_gcn
        from graphshot.trainer.papers.transfer.rivals import Glcn

        if recipe.network != "kernel":
            kind = Glcn if recipe.network == "glcn" else DeepGcn
            deep = train_network(kind(self.paper_problem, recipe, self.seed, self.device))
            return replace(self._propagated(self._centred(deep.directions())), network=deep)
        if self.problem.examples is None and not len(self.unlabelled):
            # Predicted directions are too rough to gain from whitening.
            network = train_kernel_gcn(self.problem, recipe, self.seed)
            return replace(self._centred(network.directions()), network=network)
        network = train_kernel_gcn(self._whitened, recipe, self.seed)
        if recipe.update_every and len(self.unlabelled):
            head = self._claimed(self._clips.adapted(network), network.directions())
        else:
            head = self._propagated(self._head(network.directions()))
        return replace(head, network=network)

    def _propagated(self, head: LinearHead) -> LinearHead:
        if not len(self.unlabelled):
            return head
        claims = self._clips.propagated(head.logits(self.vectors[self.unlabelled]))
        return self._claimed(claims, unit_length(self._whiten(head.weights)))

    def _claimed(self, claims: np.ndarray, directions: np.ndarray) -> LinearHead:
        """Each class's mean of the clips that it claims, its supports and its first direction."""
        count = FIRST_COUNT + np.sum(self.labels == self.problem.training, dtype=np.float32)
        return self._head(unit_length(claims.T @ self._clips.points + count * directions))

    def _from_supports(self, method: str) -> LinearHead:
        problem, labels = self.problem, self.labels - self.problem.training
        vectors, labels, classes = self.vectors[labels >= 0], labels[labels >= 0], labels.max() + 1
        if method == "class-mean":
            weights = unit_length(baselines.class_means(vectors, labels, classes))
            return LinearHead(weights, np.zeros(classes, dtype=np.float32))
        vectors = unit_length(vectors - problem.centre)
        if problem.lead:  # What the other graphs predict for a class counts as one more example.
            vectors = np.vstack([vectors, self._from_graph("ridge").weights])
            labels = np.r_[labels, range(classes)]
        return self._centred(baselines.ridge(vectors, labels, classes, SUPPORT_RIDGE))

    @cached_property
    def _class_vectors(self) -> np.ndarray:
        """The network's views but V-KG, each weighed by its agreement with the known targets."""
        problem, known = self.problem, self.problem.known
        views = [
            v for own in problem.graph.branches[: problem.lead or None] for v in own.centred_views
        ]
        wanted = _pattern(problem.targets)
        weights = [max(float(_pattern(view[:known]) @ wanted), 0.01) ** 2 for view in views]
        return unit_length(np.hstack([w * view for w, view in zip(weights, views, strict=True)]))

    def _from_graph(self, method: str) -> LinearHead:
        problem, known = self.problem, self.problem.known
        nodes = self._class_vectors
        if method in RIVALS:
            from graphshot.trainer.papers.transfer import rivals

            rows = self._training_rows
            clips = unit_length(self.vectors[rows] - problem.centre), self.labels[rows]
            weights = rivals.METHODS[method](problem, nodes, *clips, self.seed)
        else:
            regress = baselines.kernel_ridge if method == "ridge" else baselines.borrowed_means
            weights = regress(nodes[:known], problem.targets, nodes[known:])
        if problem.names is not None:
            weights = unit_length(weights + NAME_WEIGHT * problem.names[known:])
        return self._centred(weights)

    def _centred(self, weights: np.ndarray) -> LinearHead:
        return LinearHead(weights, -weights @ self.problem.centre)


def _pattern(vectors: np.ndarray) -> np.ndarray:
    """The inner products of all pairs, such that two patterns' product is their correlation."""
    products = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return unit_length(products - products.mean())
