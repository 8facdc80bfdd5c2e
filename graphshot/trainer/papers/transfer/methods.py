"""The methods of the transfer protocol. Each gives a linear classifier of the test classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphshot.pipeline.collection import unit_length
from graphshot.trainer import baselines
from graphshot.trainer.linear import softmax
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

if TYPE_CHECKING:
    from graphshot.trainer.papers.transfer.algorithm import TrainedGcn

HEAD_STEPS, HEAD_BATCH, HEAD_RATE = 200, 256, 10.0
MARGIN = 12.0
REFINEMENTS = 10


@dataclass(frozen=True)
class LinearHead:
    weights: np.ndarray
    bias: np.ndarray
    trained: "TrainedGcn | None" = None

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights.T + self.bias

    def sharpened(self) -> "LinearHead":
        """Scaled so that the softmax is about as sure however close the classes' rows lie."""
        spread = np.square(self.weights - self.weights.mean(axis=0)).sum(axis=1).mean()
        scale = np.float32(MARGIN * np.linalg.norm(self.weights, axis=1).mean() / max(spread, 1e-6))
        return replace(self, weights=scale * self.weights, bias=scale * self.bias)


@dataclass(frozen=True)
class TransferLearner:
    """One seed's problem, with every row's embedded vector and the labels of its draw."""

    problem: Problem
    vectors: np.ndarray
    labels: np.ndarray
    seed: int
    device: str = "cpu"

    def fit(self, method: str | TransferRecipe) -> LinearHead:
        """``class-mean``, ``ridge``, ``names``, or the GCN of a recipe."""
        if isinstance(method, TransferRecipe):
            return self._gcn(method)
        problem = self.problem
        if method == "names" and problem.names is not None:
            return self._centred(problem.names[problem.known :])
        return self._from_supports(method) if problem.shots else self._from_graph(method)

    def _gcn(self, recipe: TransferRecipe) -> LinearHead:
        from graphshot.trainer.papers.transfer.algorithm import train_network
        from graphshot.trainer.papers.transfer.deep_gcn import DeepGcn
        from graphshot.trainer.papers.transfer.kernel_gcn import train_kernel_gcn

        if recipe.network == "kernel":
            trained = train_kernel_gcn(self.problem, recipe, self.seed)
        else:
            trained = train_network(DeepGcn(self.paper_problem, recipe, self.seed, self.device))
        return LinearHead(*trained.network.classifiers(), trained)

    @cached_property
    def paper_problem(self) -> Problem:
        """The paper's targets are the rows of a softmax layer fitted on the training classes."""
        problem, random = self.problem, np.random.default_rng(self.seed)
        rows = np.flatnonzero((self.labels >= 0) & (self.labels < problem.training))
        labels = self.labels[rows]
        head = np.zeros_like(problem.targets[: problem.training])
        for _ in range(HEAD_STEPS):
            batch = random.choice(len(rows), min(HEAD_BATCH, len(rows)), replace=False)
            inputs = unit_length(self.vectors[rows[batch]] - problem.centre)
            errors = softmax(inputs @ head.T)
            errors[np.arange(len(batch)), labels[batch]] -= 1
            head -= HEAD_RATE * problem.training / len(batch) * (errors.T @ inputs)
        targets = np.vstack([unit_length(head), problem.targets[problem.training :]])
        return replace(problem, targets=targets)

    def _from_supports(self, method: str) -> LinearHead:
        labels = self.labels - self.problem.training
        supports = (self.vectors[labels >= 0], labels[labels >= 0], labels.max() + 1)
        if method == "ridge":
            weights = baselines.ridge(*supports)
        else:
            weights = unit_length(baselines.class_means(*supports))
        return LinearHead(weights, np.zeros(len(weights), dtype=np.float32))

    def _from_graph(self, method: str) -> LinearHead:
        """These read the first vectors of the first graph: for A-KG, the sentence vectors."""
        problem, branches = self.problem, self.problem.graph.branches
        first = branches[:2] if branches[0].name == "verbs" else branches[:1]
        nodes = unit_length(np.hstack([branch.views[0] for branch in first]))
        regress = baselines.kernel_ridge if method == "ridge" else baselines.borrowed_means
        return self._centred(
            regress(nodes[: problem.known], problem.targets, nodes[problem.known :])
        )

    def _centred(self, weights: np.ndarray) -> LinearHead:
        return LinearHead(weights, -weights @ self.problem.centre)


def refine_on_queries(fit: LinearHead, queries: np.ndarray) -> LinearHead:
    """Pass labels back and forth between the classes and the unlabelled queries.

    Each class moves to the mean of the queries that it claims, and then claims again.
    """
    for _ in range(REFINEMENTS):
        claims = softmax(fit.sharpened().logits(queries))
        fit = LinearHead(unit_length(claims.T @ queries), np.zeros_like(fit.bias))
    return fit
