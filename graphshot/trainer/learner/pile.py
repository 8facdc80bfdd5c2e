"""An unlabelled pile as one more source of scores, for its own files and for new ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.pipeline.collection import chunks, unit_length
from graphshot.trainer.learner.calibration import scale_by_agreement
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.file_graph import Projection
from graphshot.trainer.learner.scatter import TINY, dots
from graphshot.trainer.learner.scorer import LinearScorer, total
from graphshot.trainer.learner.transduction import Transduction, transduce
from graphshot.trainer.linear import softmax

ENOUGH_A_CLASS = 10


@dataclass(frozen=True)
class Pile:
    transduction: Transduction
    nodes: np.ndarray
    """The node of each row of the pile. Copies share one."""
    scorer: LinearScorer
    """The transduction's logits, in the linear form that new files get."""
    scale: float
    """The rounds run on sharp logits. This factor calibrates them."""
    inductive_weight: float
    """Of the logits that did not learn from the pile, beside these."""
    familiarity: np.ndarray
    """Of each row, mixed with its neighbours', since strangers lie among strangers."""

    @classmethod
    def fit(
        cls,
        examples: Examples,
        rows: np.ndarray,
        projection: Projection,
        names: LinearScorer,
        inductive: LinearScorer,
        open_set: LinearScorer,
        config: Config,
    ) -> Self:
        """``inductive`` gives logits without the pile. A row that ``open_set`` scores below zero
        for every class is a stranger.
        """
        matrix = examples.matrix
        points = np.vstack([projection(matrix[rows[part]]) for part in chunks(len(rows))])
        ends = points[:, -4:].round(5) + 0.0  # Adding zero turns -0.0 into 0.0.
        _, first, nodes = np.unique(ends, axis=0, return_index=True, return_inverse=True)
        points = np.vstack([points[first], projection(examples.vectors)])
        length, points = np.sqrt(dots(points).mean() + TINY), unit_length(points)
        rows, labels = np.r_[rows[first], examples.rows], np.r_[0 * first - 1, examples.labels]

        # Only differences between classes matter. A class without a name gets the average.
        named = names.scored
        average = LinearScorer(*(a.sum(axis=0) / max(1, named.sum()) for a in vars(names).values()))
        names = LinearScorer(names.weights - average.weights, names.bias - average.bias).times(
            named
        )
        name_means, names = names(projection.centre), names.around(projection.centre)
        by_name = np.empty((len(rows), len(named)), np.float16)
        familiarity = np.empty(len(rows), np.float32)
        for part in chunks(len(rows)):
            vectors = matrix[rows[part]]
            by_name[part], familiarity[part] = names(vectors), open_set(vectors).max(axis=1)

        sample = np.arange(0, len(first), 1 + len(first) // max(1000, 5 * len(named)))
        alone = inductive(matrix[rows[sample]])
        guesses = softmax(alone) if len(examples) else None
        found = transduce(points, labels, by_name, name_means, config, familiarity < 0, guesses)
        if found.graph is not None:
            familiarity += config.spreading * (found.graph @ familiarity - familiarity)
        clusters = found.clusters
        weights = config.cluster_weight / length * clusters.directions @ projection.axes.T
        by_cluster = LinearScorer(weights, -weights @ projection.centre)
        bias = found.overall_bias - config.cluster_weight * clusters.squares / 2
        scorer = total([by_cluster.plus(bias), names.times(found.name_weight)])

        # A pile adds little if it is small beside the examples, or has few files for each class.
        weight = 2 * len(examples) / (len(first) / 2 + len(examples))
        weight += max(0, ENOUGH_A_CLASS * len(named) / len(first) - 1) ** 2
        scale = scale_by_agreement(found.logits(sample) + weight * alone, alone)
        return cls(found, nodes, scorer.times(scale), scale, scale * weight, familiarity[nodes])

    def plus(self, bias: np.ndarray) -> Self:
        """Shifted, and with the same biases for the pile as for new files."""
        shifted = replace(
            self.transduction, bias=self.transduction.overall_bias + bias / self.scale
        )
        return replace(self, transduction=shifted, scorer=self.scorer.plus(bias))

    def logits(self, part: slice) -> np.ndarray:
        return self.scale * self.transduction.logits(self.nodes[part])
