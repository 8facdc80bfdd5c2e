"""A class that lacks negatives: ranking the pile, and judging where the class ends."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES
from graphshot.trainer.independent.calibration import platt_scaling
from graphshot.trainer.independent.model import sigmoid
from graphshot.trainer.independent.regression import ridge_weights
from graphshot.trainer.independent.space import Space, standardised
from graphshot.trainer.learner.scatter import TINY
from graphshot.trainer.learner.scorer import LinearScorer
from graphshot.trainer.linear import softmax

SPREADING, NAME_WEIGHT, NOISE, RIDGE = 0.8, 1.5, 1.0, 0.1
WHITENING = 0.4
"""The power of its deviation by which a principal component is divided."""
MOST_HELD_OUT, CUTS, MOST_PRESENT = 20, 40, 0.9
SLOPES = np.array([4, 8, 16, 32])
"""The rise in logit from the mean of the files below a cut to the mean of those above."""
CUT_WEIGHTS = np.array([0.74, -1.06, -2.07, -2.27, -0.68, -0.63, -0.9])
"""Of the evidence that ``Cuts`` lists. benchmarks/accuracy/more_like_these.py can refit them."""


@dataclass(frozen=True)
class Cuts:
    """Ways in which the ranking may end: the chance of a score s is sigmoid(slope * (s - cut))."""

    cuts: np.ndarray
    slopes: np.ndarray
    evidence: np.ndarray
    """Of shape (cuts, kinds of evidence)."""
    log_prior: np.ndarray

    @property
    def posterior(self) -> np.ndarray:
        return softmax(self.evidence @ CUT_WEIGHTS + self.log_prior)


def search(
    space: Space, answers: np.ndarray, groups: np.ndarray, name: LinearScorer
) -> tuple[LinearScorer, tuple[int, int]]:
    """Logits for one class, and a 90% interval for how many of the unknown ``answers`` are yes."""
    scorer, cuts = rank(space, answers, groups, name)
    scores = space.scores(scorer)[answers == UNKNOWN]
    posterior, chances, counts = cuts.posterior, np.zeros(scores.shape), []
    for weight, slope, cut in zip(posterior, cuts.slopes, cuts.cuts, strict=True):
        chance = sigmoid(slope * (scores - cut))
        chances += weight * chance
        counts.append(chance.sum())
    low, high = np.quantile(counts, [0.05, 0.95], weights=posterior, method="inverted_cdf")
    step = len(scores) ** (0.5 / CUTS)  # Each cut stands for those nearer to it than to the next.
    rough = scorer.plus(-posterior @ cuts.cuts).times(posterior @ cuts.slopes / 20).plus(0.5)
    slope, bias = platt_scaling(space.scores(rough)[answers == UNKNOWN], chances)
    return rough.times(slope).plus(bias), (
        int(low / step),
        min(len(scores), int(np.ceil(high * step))),
    )


def rank(
    space: Space, answers: np.ndarray, groups: np.ndarray, name: LinearScorer
) -> tuple[LinearScorer, Cuts]:
    """Scores by the examples and by the name, spread over the graph."""
    rows, random = np.flatnonzero(answers != UNKNOWN), np.random.default_rng(0)
    yes, groups = answers[rows] == YES, groups[rows]
    _, first, group, sizes = np.unique(groups, True, True, True)
    held = random.permutation(first)[:MOST_HELD_OUT]
    # The first query has every example. Each of the others leaves out a group, and will score it.
    votes = np.column_stack([np.ones(len(rows)), group[:, None] != group[held]])
    votes /= sizes[group][:, None]
    points = space.points / (space.points.std(axis=0) + TINY) ** WHITENING
    counts, points = yes @ votes, unit_length(space.smooth(points, SPREADING))
    by_name = standardised(space.smooth(space.scores(name), SPREADING))
    # A name such as "keep" says nothing, which shows in how it scores the examples.
    backing = ((by_name[rows].T - 0.5) * yes) @ votes / np.sqrt(np.maximum(counts, 1))
    trust = NAME_WEIGHT * sigmoid(1 + 3 * backing)
    roots = np.sqrt(votes.T)[:, :, None]
    queries = np.hstack([ridge_weights(r * points[rows], r * yes[:, None], NOISE) for r in roots])
    scores = standardised(points @ queries) * np.sqrt(counts + 0.1) + trust * by_name
    scorer = space.distil(space.smooth(scores.astype(np.float32), SPREADING), RIDGE)
    scorer = scorer.around(space.centre).times(1 / (space.scores(scorer).std(axis=0) + TINY))
    unseen = np.diagonal(space.scores(scorer)[rows[held], 1:])
    said = np.where(counts[1:] > 0, answers[rows[held]], UNKNOWN)
    scorer = LinearScorer(scorer.weights[:1], scorer.bias[:1])
    return scorer, _cuts(space, space.scores(scorer)[:, 0], answers == UNKNOWN, unseen, said)


def _cuts(
    space: Space, scores: np.ndarray, in_pile: np.ndarray, unseen: np.ndarray, said: np.ndarray
) -> Cuts:
    """A class tends to end below its ``unseen`` examples, at a gap, and where few edges cross."""
    pile = -np.sort(-scores[in_pile])
    sizes = np.unique(np.geomspace(1, MOST_PRESENT * len(pile), CUTS).astype(int))
    ways = []
    for size, room in zip(sizes, np.gradient(np.log(sizes)), strict=True):
        cut = (pile[size - 1] + pile[size]) / 2
        above = scores > cut
        variance = max(above.var(), TINY)
        gap = max((scores * above).mean() / variance, 0.1)
        conductance = np.log((above * (space.graph @ ~above)).mean() / variance + 0.02)
        within = np.log(max(1 - variance * gap**2, 0.01))  # Otsu's criterion.
        for slope, steepness in zip(SLOPES / gap, np.log(SLOPES / 11), strict=True):
            chances, share = sigmoid(slope * (unseen - cut)), sigmoid(slope * (pile - cut)).mean()
            # Examples are taken as a sample of the class (Elkan and Noto), bar a few mistakes.
            fit = np.log(0.97 * chances[said == YES] / share + 0.03).sum()
            fit += np.log(1.03 - chances[said == NO]).sum()
            shape = steepness, steepness**2, steepness * (conductance + 1.5)
            evidence = fit, np.log(size / len(pile)), conductance, within, *shape
            ways.append((cut, slope, evidence, np.log(room)))
    return Cuts(*map(np.array, zip(*ways, strict=True)))
