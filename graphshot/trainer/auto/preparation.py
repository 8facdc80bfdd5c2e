"""From labelled vectors to a learner: the one way in for ``train`` and the estimator."""

from collections.abc import Mapping

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.learner import Learner, Method
from graphshot.trainer.auto.names import named_task
from graphshot.trainer.auto.summary import some
from graphshot.trainer.auto.task import Task

MOST_CLASSES = 5000
PLENTY = 100
"""With this many examples in every class, names are not worth loading a text encoder for."""


def make_learner(
    classes: Mapping[str, str],
    examples: Examples,
    unlabelled: Examples | None,
    *,
    settings: tuple[Settings, ...],
    widths: tuple[int, ...],
    video: bool,
    method: Method,
) -> Learner:
    """``classes`` maps each name to its description, in the order of the examples' labels."""
    if len(classes) > MOST_CLASSES:
        raise GraphshotError(
            f"There are {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "Check that the labels name classes and not single files."
        )
    if method != "auto" and unlabelled is not None:
        raise GraphshotError(f"{method} cannot use unlabelled files. Use --method auto.")
    task = Task(tuple(classes), settings, widths)
    if method == "auto" and examples.counts.min() < PLENTY:
        task = named_task(classes, settings, widths, video)
    if lost := np.array(task.classes)[~examples.seen & ~task.named].tolist():
        advice = (
            "Give them names in words, or descriptions with --classes FILE (a CSV with the columns "
            "class and description). Names need features from xclip, siglip or i3d."
            if method == "auto"
            else f"{method} cannot use names: pass --method auto."
        )
        raise GraphshotError(
            f"No example and no usable name for the classes {some(lost)}. {advice}"
        )
    return Learner(task, examples, method, ItemGraph.over(unlabelled) if unlabelled else None)
