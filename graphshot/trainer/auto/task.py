"""What is known of the classes before any example is seen."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.collection import block_slices
from graphshot.pipeline.settings import Settings
from graphshot.trainer.auto.evidence import Evidence, total
from graphshot.trainer.linear import LinearModel


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]
    settings: tuple[Settings, ...]
    widths: tuple[int, ...]
    names: tuple[Evidence, ...] = ()
    """Their sum is a logit, which is zero where a name fits no better than a vague phrase."""

    @property
    def blocks(self) -> dict[str, slice]:
        backbones = [one.backbone for one in self.settings]
        return dict(zip(backbones, block_slices(self.widths), strict=True))

    @property
    def named(self) -> np.ndarray:
        """Which classes can be found by name."""
        if not self.names:
            return np.zeros(len(self.classes), dtype=bool)
        return np.asarray(self.names[0].weights.any(axis=1))

    def classifier(
        self, method: str, logits: Evidence, **layers: dict[str, np.ndarray]
    ) -> LinearModel:
        return LinearModel(
            method=method,
            classes=self.classes,
            settings=self.settings,
            widths=self.widths,
            centre=np.zeros_like(logits.weights[0]),
            weights=logits.weights,
            bias=logits.bias,
            **layers,
        )


def fit_names(task: Task) -> LinearModel:
    logits = total(task.names)
    return task.classifier("names", logits, resemblance=logits.layer)
