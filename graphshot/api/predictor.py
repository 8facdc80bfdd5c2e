"""A model and its backbones, loaded once."""

import threading
from collections.abc import Sequence
from pathlib import Path

from graphshot.api.answers import Prediction, answer, check_top
from graphshot.api.models import (
    check_choice,
    class_names,
    model_from_names,
    open_model,
    optional_store,
)
from graphshot.pipeline.encoder import Encoder, Inputs, hash_input, named
from graphshot.pipeline.samples import Source, is_picture
from graphshot.pipeline.store.rows import Vectors
from graphshot.trainer.model import Model

INPUTS_AT_ONCE = 1024


class Predictor:
    """Labels videos and pictures in this process. Threads may share one.

    Pass a trained ``model``, or ``labels`` to choose among by their names alone. Without a
    ``backbone``, names are matched by one backbone for pictures and another for videos, and each
    loads when it is first needed.
    """

    def __init__(
        self,
        model: str | Path | Model | None = None,
        *,
        labels: Sequence[str] | None = None,
        backbone: str | None = None,
        weights: str | Path | None = None,
        store: str | Path | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        check_choice(model, labels, backbone, device)
        self._backbone, self._weights = backbone, weights
        self._device, self._precision = device, precision
        self._loading = threading.Lock()
        self._by_names: dict[bool, tuple[Model, Encoder]] = {}
        self._trained: tuple[Model, Encoder] | None = None
        if model is None:
            self.classes = tuple(class_names(labels or ()))
        else:
            opened = open_model(model, weights, optional_store(store), device)
            self.classes, self._trained = opened.classes, self._with_encoder(opened)

    def predict(self, inputs: Inputs, *, top: int = 3) -> list[Prediction]:
        """Answer for each path, bytes, PIL image or uint8 array ([frames,] height, width, 3)."""
        check_top(top)
        pairs = named(inputs)
        rows: dict[bool, list[int]] = {}
        for row, (_, source) in enumerate(pairs):
            rows.setdefault(not self._trained and not is_picture(source), []).append(row)
        found: dict[int, Prediction] = {}
        for video, taken in rows.items():
            for start in range(0, len(taken), INPUTS_AT_ONCE):
                block = taken[start : start + INPUTS_AT_ONCE]
                answers = self._answer([pairs[row] for row in block], video, top)
                found.update(zip(block, answers, strict=True))
        return [found[row] for row in range(len(pairs))]

    def _answer(self, pairs: list[tuple[str, Source]], video: bool, top: int) -> list[Prediction]:
        model, encoder = self._trained or self._from_names(video)
        vectors = Vectors.pool(*zip(*encoder.read_all(pairs), strict=True))
        hashes = [hash_input(source) for _, source in pairs]
        return answer(model, [name for name, _ in pairs], vectors, hashes, top)

    def _from_names(self, video: bool) -> tuple[Model, Encoder]:
        with self._loading:
            if video not in self._by_names:
                _, build = model_from_names([*self.classes], self._backbone, self._weights, video)
                self._by_names[video] = self._with_encoder(build())
            return self._by_names[video]

    def _with_encoder(self, model: Model) -> tuple[Model, Encoder]:
        for _, encoder in self._by_names.values():
            if encoder.settings == model.settings:
                return model, encoder
        return model, Encoder(model.settings, device=self._device, precision=self._precision)
