"""From a video's clips to labelled segments, through a hidden Markov model over short steps."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.steps import STEPS, resample, step_edges
from graphshot.trainer.independent.model import IndependentModel, sigmoid
from graphshot.trainer.linear import softmax
from graphshot.trainer.model import Model

UNSURE = "unsure"
SWITCH_COST = 0.6
"""In nats. One clip keeps a label of its own if that is about three times as likely."""
LEAST_LIKELY = 1e-4


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    label: str
    score: float
    """The mean probability of its label."""


@dataclass(frozen=True)
class Timeline:
    """What a model makes of one video."""

    edges: np.ndarray
    """The borders of its steps, in seconds."""
    scores: np.ndarray
    """Each class's probability at each step, of shape (steps, classes)."""
    segments: list[Segment]


def label_stretches(
    model: Model, clips: np.ndarray, times: np.ndarray, threshold: float | None = None
) -> Timeline:
    """The timeline of a model that learned from whole files. Its segments cover the video.

    A clip that straddles two actions scores between them, which places their border inside it.
    """
    probabilities, unsure = model.answer(clips)
    unsure = unsure | (probabilities.max(axis=1) < (threshold or 0))
    best = np.where(unsure, -1, probabilities.argmax(axis=1))
    # Only a label that wins some clip may win a step, so that no third one appears at a border.
    states, edges, seconds = np.unique(best), step_edges(times), times.mean(axis=1)
    likelihoods = np.column_stack([probabilities * np.where(unsure, 0.1, 1)[:, None], unsure])
    emissions = resample(np.log(likelihoods[:, states] + LEAST_LIKELY), seconds, edges)
    wins = resample(best[:, None] == states, seconds, edges) > 0
    switches = SWITCH_COST * (np.eye(len(states)) - 1)
    path = states[viterbi(np.where(wins, emissions, np.log(LEAST_LIKELY)) / STEPS, switches)]
    scores = softmax(resample(np.log(probabilities + 1e-12), seconds, edges))
    segments = []
    for state in states:
        own = scores.max(axis=1) if state < 0 else scores[:, state]
        segments += runs(path == state, own, edges, model.classes[state] if state >= 0 else UNSURE)
    return Timeline(edges, scores, in_order(segments))


def label_each_class(
    model: IndependentModel, clips: np.ndarray, times: np.ndarray, threshold: float | None = None
) -> Timeline:
    """Each class is present wherever it passes its threshold, so segments may overlap."""
    edges = step_edges(times)
    scores = sigmoid(resample(model.logits(clips), times.mean(axis=1), edges))
    columns = zip(model.present(scores, threshold).T, scores.T, model.classes, strict=True)
    segments = [one for present, own, name in columns for one in runs(present, own, edges, name)]
    return Timeline(edges, scores, in_order(segments))


def viterbi(emissions: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The likeliest states, from log probabilities (steps, states) and (from state, to state)."""
    sources = np.empty(emissions.shape, np.int32)
    total, states = emissions[0].astype(np.float64), np.arange(emissions.shape[1])
    for step in range(1, len(emissions)):
        ways = total[:, None] + transitions
        sources[step] = ways.argmax(axis=0)
        total = ways[sources[step], states] + emissions[step]
    path = [int(total.argmax())]
    for step in range(len(emissions) - 1, 0, -1):
        path.append(sources[step, path[-1]])
    return np.array(path[::-1])


def runs(present: np.ndarray, scores: np.ndarray, edges: np.ndarray, label: str) -> list[Segment]:
    """A segment for each run of steps at which the label is present."""
    bounds = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
    seconds = edges[bounds].round(3).tolist()
    return [
        Segment(start, end, label, float(scores[first:last].mean()))
        for (start, end), (first, last) in zip(seconds, bounds, strict=True)
    ]


def in_order(segments: list[Segment]) -> list[Segment]:
    return sorted(segments, key=lambda segment: (segment.start, segment.end))
