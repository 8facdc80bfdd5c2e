"""All that a method may learn from. It holds nothing of the queries."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.kg.graph import PRETRAINING, Branch, Graph
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import class_means
from graphshot.trainer.papers.transfer.draws import Draw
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


def in_problem_order(graph: Graph, split: Split) -> Graph:
    pretraining = [node for node in graph.nodes if node.startswith(PRETRAINING)]
    return graph.over([*split.train, *pretraining, *split.test])


def pose_problem(
    graph: Graph,
    vectors: np.ndarray,
    draw: Draw,
    pretraining: dict[str, np.ndarray],
    names: dict[str, np.ndarray],
) -> Problem:
    """``graph`` is in a problem's order, and ``vectors`` are the items' embedded features."""
    nodes = graph.nodes
    extra = nodes[len(draw.training) : -len(draw.queries)]
    rows = [pretraining[node.removeprefix(PRETRAINING)] for node in extra]
    means = mean_vectors(vectors, draw.training)
    centre = means.mean(axis=0)
    problem = Problem(
        graph=graph,
        training=len(means),
        centre=centre,
        radius=float(np.linalg.norm(means - centre, axis=1).mean()),
        targets=np.vstack([unit_length(means - centre), *rows]),
        names=_by_node(nodes, names) if names else None,
    )
    if not draw.examples:
        return problem
    examples = mean_vectors(vectors, draw.supports) - centre
    return replace(problem, examples=examples, shots=len(draw.examples[nodes[-1]]))


def labelled_rows(rows: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All the classes' rows in one array, and the number of each one's class."""
    sizes = [len(own) for own in rows.values()]
    return np.concatenate(list(rows.values())), np.repeat(np.arange(len(rows)), sizes)


def mean_vectors(vectors: np.ndarray, rows: dict[str, np.ndarray]) -> np.ndarray:
    members, own = labelled_rows(rows)
    labels = np.full(len(vectors), -1)
    labels[members] = own
    return class_means(vectors, labels, len(rows))


def _by_node(nodes: tuple[str, ...], rows: dict[str, np.ndarray]) -> np.ndarray:
    zeros = np.zeros_like(next(iter(rows.values())))
    return np.stack([rows.get(node, zeros) for node in nodes])
