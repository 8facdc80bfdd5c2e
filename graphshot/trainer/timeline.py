"""Labelled segments of a long video."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from graphshot.trainer.model import Model

UNSURE = "unsure"
NEIGHBOUR_WEIGHT = 0.2


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    label: str
    score: float
    """The mean probability of its clips' best classes."""


def find_segments(classifier: Model, clips: np.ndarray, times: np.ndarray) -> list[Segment]:
    """Label each clip, steadied by its two neighbours, and join the runs of one label."""
    padded = np.pad(clips, ((1, 1), (0, 0)), mode="edge")
    steadied = clips + NEIGHBOUR_WEIGHT * (padded[:-2] + padded[2:] - 2 * clips)
    probabilities = classifier.probabilities(steadied)
    best = np.where(classifier.unsure(steadied), -1, probabilities.argmax(axis=1))
    # Where two clips overlap, the border is halfway through what they share.
    borders = np.r_[times[0, 0], (times[:-1, 1] + times[1:, 0]) / 2, times[-1, 1]].round(3).tolist()
    segments, first = [], 0
    for index, run in groupby(best.tolist()):
        last = first + len(list(run))
        label = UNSURE if index < 0 else classifier.classes[index]
        score = float(probabilities[first:last].max(axis=1).mean())
        segments.append(Segment(borders[first], borders[last], label, score))
        first = last
    return segments
