"""A classifier of moments: linear scores for each step, joined by a hidden Markov model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.collection import block_slices, unit_length
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.steps import resample, step_edges, unfold
from graphshot.trainer.independent.model import IndependentModel
from graphshot.trainer.linear import softmax
from graphshot.trainer.model import Model
from graphshot.trainer.timeline import (
    Timeline,
    in_order,
    label_each_class,
    label_stretches,
    runs,
    viterbi,
)

BACKGROUND = "background"
CONTEXT = ((0, 0), (-1, 1), (1, 1), (-2, 4), (2, 4))
"""Windows of steps, as (nearest, farthest): now, just before and after, and further out."""


@dataclass(frozen=True, kw_only=True)
class EventModel(Model):
    """State 0 is the background. The others are the start, middle and end of each kind of event."""

    kind = "events"
    centres: dict[str, np.ndarray]
    projections: dict[str, np.ndarray]
    """By backbone, from its centred steps to a few columns."""
    weights: np.ndarray
    bias: np.ndarray
    """With ``weights``, each state's log likelihood."""
    priors: np.ndarray
    transitions: np.ndarray
    """Log probabilities of each state, and of going from one to another."""
    members: np.ndarray
    """Of shape (states, classes): which classes are present in each state."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The scale, and the background's shift, that turn log likelihoods into honest scores."""

    def timeline(
        self, clips: np.ndarray, times: np.ndarray, threshold: float | None = None
    ) -> Timeline:
        """The events in one video. A ``threshold`` below a half also brings out fainter ones."""
        edges, emissions = step_edges(times), self.emissions(clips, times)
        scores = softmax(calibrated(emissions, self.priors, *self.calibration)) @ self.members
        if threshold is not None and threshold < 0.5:
            emissions[:, 0] += np.log((threshold + 1e-6) / (1 - threshold))
        emissions[0] += self.priors
        present = self.members[viterbi(emissions, self.transitions)]
        events = [
            event
            for column, name in enumerate(self.classes)
            for event in runs(present[:, column], scores[:, column], edges, name)
            if event.score >= (threshold or 0)
        ]
        return Timeline(edges, scores, in_order(events))

    def emissions(self, clips: np.ndarray, times: np.ndarray) -> np.ndarray:
        blocks = block_steps(self.settings, self.widths, clips, times)
        steps = describe(blocks, step_edges(times), self.centres, self.projections)
        return steps @ self.weights.T + self.bias

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """Each vector is taken as a video of one clip. A class's score is that of its best step."""
        times = np.array([[0.0, 1.0]])
        return np.array([self.timeline(clip[None], times).scores.max(axis=0) for clip in vectors])


def calibrated(emissions: np.ndarray, priors: np.ndarray, scale: float, shift: float) -> np.ndarray:
    return scale * emissions + priors + shift * (np.arange(len(priors)) == 0)


Block = tuple[str, np.ndarray, np.ndarray]
"""A backbone's name, its vectors through one video, and the second at which each stands."""


def block_steps(
    settings: Sequence[Settings], widths: tuple[int, ...], clips: np.ndarray, times: np.ndarray
) -> Iterator[Block]:
    for number, (one, columns) in enumerate(zip(settings, block_slices(widths), strict=True)):
        vectors, seconds = unfold(one.backbone, clips[:, columns], times)
        # The length of a motion vector says how much moves. That of an embedding says little.
        yield str(number), vectors if one.backbone == "motion" else unit_length(vectors), seconds


def describe(
    blocks: Iterator[Block],
    edges: np.ndarray,
    centres: dict[str, np.ndarray],
    projections: dict[str, np.ndarray],
) -> np.ndarray:
    """Each step beside what comes before and after, which tells sitting down from getting up."""
    steps = np.hstack(
        [resample((x - centres[key]) @ projections[key], at, edges) for key, x, at in blocks]
    )
    numbers, windows = np.arange(len(steps)), []
    for near, far in CONTEXT:
        lags = np.arange(abs(near), far + 1) * np.sign(near)
        windows.append(sum(steps.take(numbers + lag, 0, mode="clip") for lag in lags) / len(lags))
    return np.hstack(windows, dtype=np.float32)


def find_timeline(
    model: Model, clips: np.ndarray, times: np.ndarray, threshold: float | None = None
) -> Timeline:
    """Each class's score through one video, and its segments, for any kind of model."""
    if isinstance(model, EventModel):
        return model.timeline(clips, times, threshold)
    if isinstance(model, IndependentModel):
        return label_each_class(model, clips, times, threshold)
    return label_stretches(model, clips, times, threshold)
