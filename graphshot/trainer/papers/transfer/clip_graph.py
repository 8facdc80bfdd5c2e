"""Unlabelled clips as nodes beside the classes: linked to each other, and claimed by classes."""

from typing import TYPE_CHECKING

import numpy as np

from graphshot.kg.adjacency import cosine_similarity
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.file_graph import Projection, neighbour_graph
from graphshot.trainer.learner.transduction import transduce
from graphshot.trainer.linear import softmax

if TYPE_CHECKING:
    from graphshot.trainer.papers.transfer.kernel_gcn import KernelGcn

NEIGHBOURS, SPREADING, SPREADING_STEPS = 15, 0.9, 15
ROUNDS, UPDATE_EVERY = 20, 5
BALANCING_STEPS = 8
"""More steps gain little where the classes are of equal size, and lose where they are not."""
LOGIT_SCALES = (1.0, 4.0)
"""Of standardised scores, in the first round and the last: early claims are tentative."""
NAME_SCALE = 2.0
"""Makes standardised scores about as sharp as the logits of a name."""
ENOUGH_A_CLASS = 8
"""With fewer clips, a metric cannot be learned from them."""
OWN_WEIGHT = 0.2
"""Of a class's own clips beside what the other classes predict for it, by the last round."""
FIRST_WEIGHT = 0.3
"""Of the scores from before any clip was read, which keep the rounds from drifting."""


def claim(logits: np.ndarray) -> np.ndarray:
    """Each clip's shares among the classes, moved towards equal classes by Sinkhorn's steps.

    Without them a few classes take most of the clips.
    """
    shares, scale = softmax(logits) + 1e-20, np.ones(logits.shape[1], dtype=np.float32)
    for _ in range(BALANCING_STEPS):
        scale = 1 / (1 / (shares @ scale) @ shares)
        scale /= scale.max()
    return shares * scale / (shares @ scale)[:, None]


def standardise(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(axis=1, keepdims=True)
    return centred / (centred.std() + 1e-12)


class ClipGraph:
    """``points`` are the clips' unit-length directions, of shape (clips, width)."""

    def __init__(self, points: np.ndarray, classes: int) -> None:
        # A clip has no more neighbours in its class than the class has clips.
        self.points, self.neighbours = points, min(NEIGHBOURS, len(points) // classes // 2)
        config = Config(neighbours=self.neighbours, mutual_weight=0)
        self.edges = neighbour_graph(points, config) if self.neighbours else None
        self.smoothed = unit_length(self.spread(points))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Label propagation (Zhou et al.), of any values with a row for each clip."""
        mixed = values
        for _ in range(0 if self.edges is None else SPREADING_STEPS):
            mixed = (1 - SPREADING) * values + SPREADING * (self.edges @ mixed)
        return mixed.astype(np.float32)

    def propagated(self, scores: np.ndarray) -> np.ndarray:
        """The claims on a fixed graph, from a classifier's scores (clips, classes)."""
        return claim(LOGIT_SCALES[1] * standardise(self.spread(scores)))

    def adapted(self, network: "KernelGcn") -> np.ndarray:
        """The claims when they, the class means and the class graphs are updated in turn.

        Each class's clips give it a mean, so the test classes come to predict one another as the
        known classes do. Clips that look alike then move together to the name that fits them best.
        """
        clips, targets = self.smoothed, network.problem.targets
        start = network.directions()
        first = standardise(clips @ start.T)
        claims = claim(LOGIT_SCALES[0] * first)
        for number, scale in enumerate(np.linspace(*LOGIT_SCALES, ROUNDS).tolist()):
            means = unit_length(claims.T @ clips)
            if number % UPDATE_EVERY == 0:
                if number:
                    network.update_graphs([cosine_similarity(np.vstack([targets, means]))])
                linked = network.linked_directions()
            alike = clips @ means.T
            scores = _predicted(clips, alike, claims, linked, first)
            scores += OWN_WEIGHT * (number + 1) / ROUNDS * standardise(alike)
            claims = (claims + claim(scale * scores)) / 2
        if len(points := self.points) < ENOUGH_A_CLASS * claims.shape[1]:
            return claims
        alike = points @ unit_length(claims.T @ points).T
        scores = _predicted(points, alike, claims, linked, standardise(points @ start.T))
        return self._refined(scores)

    def _refined(self, scores: np.ndarray) -> np.ndarray:
        """The learner over files draws the borders: it relinks the clips as it learns a metric.

        It also finds the classes' sizes, which the rounds before it took to be equal.
        """
        projection = Projection.fit(self.points, [slice(None)], scores.shape[1])
        points, logits = unit_length(projection(self.points)), NAME_SCALE * standardise(scores)
        config = Config(neighbours=min(Config.neighbours, self.neighbours))
        means, unknown = logits.mean(axis=0), np.full(len(points), -1)
        found = transduce(points, unknown, logits - means, means, config)
        return softmax(found.logits(slice(None)))


def _predicted(
    clips: np.ndarray,
    alike: np.ndarray,
    claims: np.ndarray,
    linked: tuple[np.ndarray, np.ndarray],
    first: np.ndarray,
) -> np.ndarray:
    """The clips' scores for each class as the other classes predict it."""
    # A clip is left out of its own class's mean, or similar names would swap their clips.
    scores = clips @ linked[0].T + (alike * (1 - claims)) @ linked[1].T
    return (1 - FIRST_WEIGHT) * standardise(scores) + FIRST_WEIGHT * first
