"""All that a network may learn from. It holds nothing of the queries."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.kg.graph import PRETRAINING, Graph
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import class_means
from graphshot.trainer.papers.transfer.draws import Draw
from graphshot.trainer.papers.transfer.splits import Split


@dataclass(frozen=True)
class Problem:
    """Nodes come in this order: training classes, pretraining classes, test classes.

    A direction is a class's mean vector less ``centre``, scaled to unit length.
    """

    graph: Graph
    training: int
    """How many training classes there are."""
    centre: np.ndarray
    targets: np.ndarray
    """The directions of the training classes, then the pretraining classifier's rows."""
    examples: np.ndarray | None = None
    """By node, the direction of its examples in V-KG. None at zero shots."""
    names: np.ndarray | None = None
    """By node, its name as the backbone's own text encoder reads it, if it has one."""

    @property
    def known(self) -> int:
        """How many nodes have a target."""
        return len(self.targets)

    @property
    def lead(self) -> int:
        """The branch that the paper fuses over: V-KG, which comes last, or else the first."""
        return 0 if self.examples is None else len(self.graph.branches) - 1

    def mapped(self, matrix: np.ndarray) -> Self:
        """The problem with its directions in another metric."""
        arrays = {name: getattr(self, name) for name in ("targets", "examples", "names")}
        mapped = {
            name: unit_length(own @ matrix) for name, own in arrays.items() if own is not None
        }
        return replace(self, **mapped)  # type: ignore[arg-type]

    def sample(self, count: int, seed: int) -> Self:
        """The problem on at most ``count`` known nodes, half or more of them training classes."""
        random = np.random.default_rng(seed)
        training = random.permutation(self.training)
        pretraining = self.training + random.permutation(self.known - self.training)
        training = training[: max(count // 2, count - len(pretraining))]
        rows = np.concatenate([training, pretraining])[:count]
        return replace(
            self,
            graph=self.graph.over([self.graph.nodes[row] for row in rows]),
            training=len(training),
            targets=self.targets[rows],
            examples=None if self.examples is None else self.examples[rows],
            names=None if self.names is None else self.names[rows],
        )


def pose_problem(
    graph: Graph,
    split: Split,
    vectors: np.ndarray,
    draw: Draw,
    pretraining: dict[str, np.ndarray],
    names: np.ndarray | None,
) -> Problem:
    """``vectors`` are the rows' embedded features. ``names`` has a row for each class."""
    training, classes = len(split.train), len(split.classes)
    extra = graph.nodes[training : -len(split.test)]
    rows = [pretraining[node.removeprefix(PRETRAINING)] for node in extra]
    means = class_means(vectors, draw.labels, classes)[:training]
    centre = means.mean(axis=0)

    def by_node(by_class: np.ndarray) -> np.ndarray:
        return np.insert(by_class, [training] * len(extra), 0, axis=0)

    examples = None
    if len(draw.examples):
        examples = class_means(vectors[draw.examples], draw.labels[draw.examples], classes)
        examples = by_node(unit_length(examples - centre))
    targets = np.vstack([unit_length(means - centre), *rows])
    names = None if names is None else by_node(names)
    return Problem(graph, training, centre, targets, examples, names)
