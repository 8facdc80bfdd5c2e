"""What the examples say: linear discriminants that are fair to classes with few examples.

A mean of n examples lies W/n further from everything than its class does, where W is the variance
within a class. Uncorrected, that hands a rare class's files to the common classes.
"""

import numpy as np

from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import ridge
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.scatter import dots
from graphshot.trainer.learner.scorer import LinearScorer, total


def baseline_scorer(method: str, examples: Examples) -> LinearScorer:
    """Cosines to the class means, or ridge regression, on the rough scale of logits."""
    if method == "ridge":
        rows = 10 * ridge(examples.matrix, examples.label_of_each_row, examples.class_count)
    else:
        rows = 30 / len(examples.blocks) ** 0.5 * unit_length(examples.means)
    return LinearScorer(rows, 0 * rows[:, 0])


def example_scorers(examples: Examples, config: Config) -> list[LinearScorer]:
    """Both discriminants on all backbones together, and one on each alone. They add up to logits.

    A backbone weighs by the part of its variance that lies between the classes, whatever the range
    of its cosines.
    """
    parts = examples.scatters
    variances = np.array([part.variances for part in parts])
    shares = variances[:, 1] / variances.sum(axis=1)
    shares /= shares.sum()
    scales = np.sqrt(shares / variances.sum(axis=1))
    scale = np.repeat(scales, [part.offsets.shape[1] for part in parts]).astype(np.float32)
    whole = examples.scatter.scaled(scale)
    scorers = list(whole.discriminants(config.ridge))
    for part, block, share in zip(parts, examples.blocks, shares, strict=True) if parts[1:] else ():
        standardised = part.scaled((len(parts) * sum(part.variances)) ** -0.5)
        alone, _ = standardised.discriminants(config.ridge / len(parts))
        wide = LinearScorer.on_block(alone.weights, block, len(scale)).plus(alone.bias)
        scorers.append(wide.times(share))
    within, between = whole.variances
    signal = float(np.mean(between / (between + within / examples.counts[examples.seen])))
    factor = config.logit_scale * signal * between / within / min(3, len(scorers))
    return [
        LinearScorer(one.weights * scale, one.bias - one.weights @ (scale * examples.centre)).times(
            factor
        )
        for one in scorers
    ]


def nearness(examples: Examples) -> LinearScorer:
    """About one for a row of the class, and about zero for a row of another class."""
    parts, scorers = examples.scatters, []
    for part, block in zip(parts, examples.blocks, strict=True):
        (within, between), means = part.variances, examples.means[:, block]
        # Rows have unit length, which makes their squared distance from a mean linear.
        usual = within * (1 + 1 / np.maximum(examples.counts, 1))
        scorer = LinearScorer.on_block(means, block, len(examples.centre))
        scorers.append(scorer.plus((usual - 1 - dots(means)) / 2).times(1 / between / len(parts)))
    return total(scorers).plus(1)
