"""All that a method may learn from. It holds nothing of the queries."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.kg.graph import PRETRAINING, Branch, Graph
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import class_means
from graphshot.trainer.papers.transfer.splits import Split


@dataclass(frozen=True)
class Problem:
    """Nodes come in this order: training classes, pretraining classes, test classes.

    An offset is a class's mean vector less ``centre``.
    """

    graph: Graph
    training: int
    """How many training classes there are."""
    centre: np.ndarray
    radius: float
    """The mean length of the training classes' offsets."""
    targets: np.ndarray
    """Unit-length offsets of the training classes, then the pretraining classifier's rows."""
    examples: np.ndarray | None = None
    """By test class, the offset of its supports. None at zero shots."""
    shots: int = 0
    names: np.ndarray | None = None
    """By node, its name as the backbone's own text encoder reads it, if it has one."""

    @property
    def known(self) -> int:
        """How many nodes have a target."""
        return len(self.targets)

    @property
    def lead_branch(self) -> Branch:
        """V-KG, which comes last, or at zero shots the first branch."""
        return self.graph.branches[-1 if self.shots else 0]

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
            names=None if self.names is None else self.names[rows],
        )


def pose_problem(
    graph: Graph,
    split: Split,
    vectors: np.ndarray,
    labels: np.ndarray,
    pretraining: dict[str, np.ndarray],
    names: dict[str, np.ndarray],
) -> Problem:
    """``vectors`` are the rows' embedded features, and ``labels`` those of a draw."""
    training, zeros = len(split.train), np.zeros_like(vectors[0])
    extra = graph.nodes[training : -len(split.test)]
    rows = [pretraining[node.removeprefix(PRETRAINING)] for node in extra]
    means = class_means(vectors, labels, len(split.classes))
    centre = means[:training].mean(axis=0)
    offsets, shots = means - centre, int(np.sum(labels == training))
    return Problem(
        graph=graph,
        training=training,
        centre=centre,
        radius=float(np.linalg.norm(offsets[:training], axis=1).mean()),
        targets=np.vstack([unit_length(offsets[:training]), *rows]),
        examples=offsets[training:] if shots else None,
        shots=shots,
        names=np.stack([names.get(node, zeros) for node in graph.nodes]) if names else None,
    )
