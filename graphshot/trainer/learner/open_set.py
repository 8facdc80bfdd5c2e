"""Files that belong to no class with examples: to a class that has only a name, or to none."""

from statistics import NormalDist

import numpy as np

from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.discriminant import nearness
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.scatter import dots
from graphshot.trainer.learner.scorer import LinearScorer, total
from graphshot.trainer.linear import NEVER

BACKGROUND, NAME_WEIGHT = 0.85, 0.05
"""The share of the distance from the centre that is forgiven, and what a name's logit adds."""
PRIOR_DEVIATION, PRIOR_COUNT = 0.1, 8
"""Of a known file's familiarity, until held-out examples say otherwise."""
UNTESTED_THRESHOLD = -0.38


def gate(examples: Examples, names: LinearScorer, trust: float) -> LinearScorer:
    """Logits for all the classes, in which examples count against a class as readily as for it.

    A discriminant cannot serve: it only tells the classes with examples from each other.
    """
    seen = examples.seen
    belief = np.where(seen, trust, 1) * names.scored
    near = nearness(examples).plus(-0.4).times(seen * (2.5 + 8 * (1 - belief)))
    return total([near, names.times(belief)])


def familiarity(examples: Examples, names: LinearScorer, config: Config) -> LinearScorer:
    """How well a file fits each class that has examples.

    This is the relative Mahalanobis distance (Ren et al.), negated and in linear form: most of a
    file's distance from the centre of all classes is forgiven, since odd lighting or framing moves
    it away from every class alike. ``names`` add to it as far as they are trusted.
    """
    counts, width, scorers = examples.counts, len(examples.centre), []
    for part, block in zip(examples.scatters, examples.blocks, strict=True):
        within, variance, centre = part.variances[0], sum(part.variances), examples.centre[block]
        ridge = config.ridge * variance
        directions = ridge * part.whitened(ridge)[0]
        bias = -directions @ centre - dots(directions, part.offsets) / 2
        bias -= (1 - BACKGROUND) * (1 + centre @ centre) / 2
        # Undoing only part of a mean's error keeps the folds, which have fewer examples, cautious.
        bias += 0.2 * within / np.maximum(counts, 1)
        # A class whose examples are far apart gets more room.
        scatter, freedom = counts * (1 - dots(examples.means[:, block])), np.maximum(counts - 1, 0)
        bias += 0.25 * (scatter - freedom * scatter.sum() / max(1, freedom.sum())) / (freedom + 3)
        scorer = LinearScorer.on_block(directions + (1 - BACKGROUND) * centre, block, width)
        scorers.append(scorer.plus(bias).times(len(centre) / width / variance))
    # A name counts from halfway to what its class's examples score.
    halfway = (dots(names.weights, examples.means) + names.bias) / 2
    return total([*scorers, names.plus(-halfway).times(NAME_WEIGHT)]).plus(NEVER * ~examples.seen)


def threshold(scores: np.ndarray, labels: np.ndarray, config: Config) -> float:
    """The familiarity below which a file is unsure, from held-out examples' scores by class."""
    count = len(labels)
    if count < 4:
        return UNTESTED_THRESHOLD
    # A few scores give a steadier quantile by their mean and variance than by their ranks. The
    # first way errs low and the second high, hence the two factors.
    best = scores.max(axis=1)
    own = max(float(best.std()), 0.6 * PRIOR_DEVIATION)  # A few examples can be alike by luck.
    variance = (count * own**2 + PRIOR_COUNT * PRIOR_DEVIATION**2) / (count - 1 + PRIOR_COUNT)
    normal = NormalDist(float(best.mean()), float(np.sqrt(variance * (1 + 1 / count))))
    by_moments = normal.inv_cdf(1.65 * config.false_alarms)
    by_ranks = float(np.quantile(best, 0.7 * config.false_alarms, method="weibull"))
    known = (count * by_ranks + 50 * by_moments) / (count + 50)
    # Without its own class, an example stands in for a stranger. Where those stay far below, the
    # threshold can come down and raise fewer false alarms.
    rivals = np.where(np.arange(scores.shape[1]) == labels[:, None], NEVER, scores).max(axis=1)
    halfway = (known - float(np.quantile(rivals, 1 - config.false_alarms))) / 2
    return known - float(np.clip(halfway - PRIOR_DEVIATION, 0, 2 * PRIOR_DEVIATION))
