"""From a collection and its labels to a model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.media import mostly_videos
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.learner import BASELINES, Method
from graphshot.trainer.auto.names import add_classes
from graphshot.trainer.auto.preparation import make_learner
from graphshot.trainer.linear import LinearModel

__all__ = ["BASELINES", "Learner", "Method", "add_classes"]


@dataclass(frozen=True)
class Learner:
    method: Method = "auto"

    def fit(
        self, collection: Collection, labels: np.ndarray, classes: Mapping[str, str] | None = None
    ) -> LinearModel:
        """``labels`` names each row's class, or is "" for a row of the unlabelled pile.

        ``classes`` maps further names, or the labels' own, to descriptions.
        """
        classes = add_classes(sorted(set(labels.tolist()) - {""}), classes or {})
        numbers = {name: number for number, name in enumerate(classes)}
        targets = np.array([numbers.get(label, -1) for label in labels.tolist()], dtype=int)
        vectors = embed(collection.vectors, collection.widths)
        items = Examples.of(vectors, targets, collection.groups, len(classes))
        return (
            make_learner(
                classes,
                items.select(targets >= 0),
                items.select(targets < 0) if self.method == "auto" else None,
                settings=collection.settings,
                widths=collection.widths,
                video=mostly_videos(collection.paths.tolist()),
                method=self.method,
            )
            .fit()
            .classifier
        )
