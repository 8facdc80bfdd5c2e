"""Time inside a clip.

A stepped backbone describes each quarter of a clip, and stores the quarters' cosine transform:
their mean, then how they change. So its vector suits a linear classifier, and can be unfolded.
"""

from typing import Any

import numpy as np

STEPS = 4
STEPPED = ("mover", "motion")
REST_WEIGHT = 0.5
FOLD = np.cos(np.pi * np.outer(np.arange(STEPS), np.arange(STEPS) + 0.5) / STEPS) / STEPS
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


def summarise(backbone: str, clips: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A stepped backbone's vector for a whole video."""
    steps = resample(*unfold(backbone, clips, times), step_edges(times))
    return (_summary(steps) @ steps).ravel()


def _summary(steps: np.ndarray) -> np.ndarray:
    """Weights of shape (STEPS, steps) that fold a whole video as ``FOLD`` does a clip.

    A step counts by how unlike it is to the video's two ends, so that a brief action stands out
    of a long wait. Part of the waiting is then taken away, and with it the person and the room.
    """
    place = (np.arange(len(steps)) + 0.5) / len(steps)
    novelty = np.min([np.square(steps - end).sum(axis=1) for end in steps[[0, -1]]], axis=0)
    action = np.sin(np.pi * place) * (novelty / (novelty.max() + 1e-12) + 1e-3)
    rest = (1 - action / action.max()) ** 4 + 1e-6
    action, rest = action / action.sum(), rest / rest.sum()
    changes = np.cos(np.pi * np.outer(np.arange(1, STEPS), place)) / len(steps)
    return np.vstack([action - REST_WEIGHT * rest, changes])
