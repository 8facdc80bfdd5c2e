"""From labelled rows, names and a pile to a calibrated model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Labels
from graphshot.pipeline.settings import Settings
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.fitting import Fitting
from graphshot.trainer.learner.labelled import LabelledRows
from graphshot.trainer.learner.names import add_classes, name_scorers
from graphshot.trainer.learner.scorer import total
from graphshot.trainer.linear import LinearModel

Method = Literal["auto", "class-mean", "ridge"]
BASELINES: tuple[Method, ...] = ("class-mean", "ridge")
MOST_CLASSES = 5000
PLENTY = 100
"""With this many examples in every class, names are not worth loading a text encoder for."""


@dataclass(frozen=True)
class Learner:
    method: Method = "auto"
    config: Config = field(default_factory=Config)

    def fit(
        self,
        collection: Collection,
        labels: Labels | np.ndarray,
        classes: Mapping[str, str] | None = None,
        video: bool | None = None,
    ) -> LinearModel:
        """``labels`` names each row's class, or is "" for a row of the unlabelled pile.

        ``classes`` maps further names, or the labels' own, to descriptions. Rows of one of the
        collection's groups are never used to check each other. ``video`` chooses the prompt for
        names, and by default follows the paths.
        """
        labels = labels.names(collection) if isinstance(labels, Labels) else np.asarray(labels)
        classes = add_classes(sorted(set(labels.tolist()) - {""}), classes or {})
        rows = LabelledRows(replace(collection, labels=labels), classes, video=video)
        return self.fit_rows(rows, rows.labelled, np.flatnonzero(rows.labels < 0))

    def fit_rows(self, data: LabelledRows, labelled: np.ndarray, pile: np.ndarray) -> LinearModel:
        """Learn from some of the rows. A class whose every example is left out is left out too."""
        if len(data.classes) > MOST_CLASSES:
            raise GraphshotError(
                f"There are {len(data.classes):,} classes, and the limit is {MOST_CLASSES:,}. "
                "Check that the labels name classes and not single files."
            )
        examples, source = data.examples(np.sort(labelled)), data.collection
        kept = examples.seen | (data.counts(data.labelled) == 0) | (not len(examples))
        classes = dict(compress(data.classes.items(), kept))
        numbers = np.cumsum(kept)[examples.labels] - 1
        examples, names = replace(examples, class_count=len(classes), labels=numbers), []
        if self.method == "auto" and examples.counts.min() < PLENTY:
            names = name_scorers(classes, source.settings, source.widths, data.shows_videos)
        pile = np.sort(pile if self.method == "auto" else pile[:0])
        fitting = Fitting(self.method, self.config, data, (*classes,), examples, pile, names)
        # NumPy, SciPy and Faiss each bring threads, which slow each other down on small matrices.
        with threadpool_limits(1 if len(examples) + len(pile) < 20_000 else None, "blas"):
            return fitting.model()


def model_from_names(
    classes: list[str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> LinearModel:
    """A model that has seen no file."""
    names = name_scorers(dict.fromkeys(classes, ""), settings, widths, video)
    if nameless := [c for n, c in enumerate(classes) if not names or not names[0].scored[n]]:
        raise GraphshotError(f"The label {nameless[0]!r} means nothing. Use names in words.")
    logits = total(names)
    return LinearModel(
        method="names",
        classes=tuple(classes),
        settings=settings,
        widths=widths,
        centre=0 * logits.weights[0],
        resemblance=vars(logits),
        **vars(logits),
    )
