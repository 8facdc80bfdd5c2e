"""What the class names alone say about an item."""

from collections.abc import Sequence

import numpy as np

from graphshot.kg.names import class_phrase
from graphshot.pipeline.backbones import text_vectors
from graphshot.pipeline.settings import Settings
from graphshot.trainer.linear import LinearClassifier


def classifier_from_names(
    classes: Sequence[str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> LinearClassifier:
    """A classifier that has seen no example."""
    phrases = [f"a {'video' if video else 'photo'} of {class_phrase(name)}." for name in classes]
    return LinearClassifier(
        method="names",
        classes=tuple(classes),
        settings=settings,
        widths=widths,
        centre=np.zeros(sum(widths), np.float32),
        weights=100 / len(settings) * np.hstack([text_vectors(one, phrases) for one in settings]),
        bias=np.zeros(len(classes), np.float32),
    )
