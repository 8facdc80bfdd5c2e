"""Items that belong to no class with examples: to a class that has only a name, or to none."""

from collections.abc import Sequence

import numpy as np

from graphshot.trainer.auto.discriminant import nearness
from graphshot.trainer.auto.evidence import Evidence, total
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.task import Task

NEVER = -1e4
GATE_NEARNESS, NAMELESS_NEARNESS, NEUTRAL_NEARNESS = 2.5, 8.0, 0.4
UNSURE_NEARNESS, LEAST_NEARNESS = 6.0, 0.25
FALSE_ALARMS = 0.04
"""The share of the known classes' items that may come back unsure."""
MOST_SLACK = 0.2
"""How far the threshold may come down, as a share of the way to another class."""


def gate(
    task: Task, examples: Examples, trust: float, guesses: Sequence[Evidence]
) -> dict[str, np.ndarray]:
    """Logits for all the classes, in which examples count against a class as readily as for it.

    A discriminant cannot serve: it only tells the classes with examples from each other.
    """
    seen = examples.seen
    belief = np.where(seen, trust, 1) * task.named
    sharpness = seen * (GATE_NEARNESS + NAMELESS_NEARNESS * (1 - belief))
    near = nearness(examples, task.blocks).plus(-NEUTRAL_NEARNESS).times(sharpness)
    logits = total([near, *(one.times(belief) for one in task.names), *guesses])
    return logits.plus(NEVER * ~(seen | task.named)).layer | {"seen": seen}


def familiarity(task: Task, examples: Examples, trust: float) -> Evidence:
    """How well an item fits each class that has examples, whatever the other classes are."""
    near = nearness(examples, task.blocks).times(UNSURE_NEARNESS)
    return total([near, *(one.times(trust) for one in task.names)]).plus(NEVER * ~examples.seen)


def resemblance(
    task: Task, examples: Examples, trust: float, held_out: tuple[np.ndarray, np.ndarray] | None
) -> dict[str, np.ndarray]:
    """Familiarity less its threshold. ``held_out`` holds other items' familiarities and labels."""
    scores = familiarity(task, examples, trust)
    scores = scores.plus(-_threshold(task, examples, trust, held_out))
    by_name = task.named & ~examples.seen
    return total([scores.times(~by_name), *(one.times(by_name) for one in task.names)]).layer


def _threshold(
    task: Task, examples: Examples, trust: float, held_out: tuple[np.ndarray, np.ndarray] | None
) -> float:
    guess = UNSURE_NEARNESS * LEAST_NEARNESS
    if task.names:
        logits = total(task.names).scores(examples.sample(1000).vectors)[:, examples.seen]
        guess += trust * float(np.quantile(logits.max(axis=1), FALSE_ALARMS))
    if held_out is None:
        return guess
    scores, labels = held_out
    best = scores.max(axis=1)
    if FALSE_ALARMS * (len(best) + 1) < 1:
        return min(guess, float(best.min()))
    known = float(np.quantile(best, FALSE_ALARMS, method="weibull"))
    if examples.seen.sum() < 2:
        return known
    # Without its own class, an item stands in for a stranger. Where those stay far below, the
    # threshold can come down and raise fewer false alarms.
    rivals = np.where(np.arange(scores.shape[1]) == labels[:, None], NEVER, scores).max(axis=1)
    halfway = (known - float(np.quantile(rivals, 1 - FALSE_ALARMS))) / 2
    return known - float(np.clip(halfway, 0, UNSURE_NEARNESS * MOST_SLACK))
