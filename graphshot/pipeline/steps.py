"""Time inside a clip.

A stepped backbone describes each quarter of a clip, and stores the quarters' cosine transform:
their mean, then how they change. So its vector suits a linear classifier, and can be unfolded.
"""

from typing import Any

import numpy as np

STEPS = 4
STEPPED = ("mover", "motion")
CHANGE_WEIGHT = 0.5
FOLD = np.cos(np.pi * np.outer(np.arange(STEPS), np.arange(STEPS) + 0.5) / STEPS) / STEPS
FOLD[1:] *= CHANGE_WEIGHT
"""Maps a clip's steps, of shape (STEPS, width), to the parts of its vector."""


def fold(frames: Any) -> Any:
    """A stepped backbone's vectors, from a torch tensor of shape (batch, frames, width)."""
    steps = frames.unflatten(1, (STEPS, -1)).mean(2)
    return (steps.new_tensor(FOLD) @ steps).flatten(1)


def unfold(backbone: str, clips: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One backbone's vectors at the finest times it has, and the second at which each stands."""
    if backbone not in STEPPED:
        return clips, times.mean(axis=1)
    steps = np.linalg.inv(FOLD).astype(np.float32) @ clips.reshape(len(clips), STEPS, -1)
    seconds = times[:, :1] + np.diff(times) * (np.arange(STEPS) + 0.5) / STEPS
    return steps.reshape(seconds.size, -1), seconds.ravel()


def step_edges(times: np.ndarray) -> np.ndarray:
    """The borders, in seconds, of even steps through a video. A picture is one empty step."""
    start, end, step = times.min(), times.max(), np.diff(times).max() / STEPS
    return np.linspace(start, end, 1 + (round((end - start) / step) if step else 1))


def resample(vectors: np.ndarray, seconds: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Interpolate vectors to the middle of each step between ``edges``."""
    order = np.argsort(seconds, kind="stable")
    places = np.interp((edges[:-1] + edges[1:]) / 2, seconds[order], np.arange(len(order)))
    before, after = order[places.astype(int)], order[np.ceil(places).astype(int)]
    share = (places % 1).astype(np.float32)[:, None]
    return vectors[before] * (1 - share) + vectors[after] * share
