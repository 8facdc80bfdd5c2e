"""Time inside a clip.

A stepped backbone describes each quarter of a clip, and stores the quarters' cosine transform:
their mean, then how they change. So its vector suits a linear classifier, and can be unfolded.
"""

from typing import Any

import numpy as np

from graphshot.pipeline.namespace import array_namespace

STEPS = 4
STEPPED = ("mover", "motion")
REST_WEIGHT = 0.5
FOLD = np.cos(np.pi * np.outer(np.arange(STEPS), np.arange(STEPS) + 0.5) / STEPS) / STEPS
"""Maps a clip's steps, of shape (STEPS, width), to the parts of its vector."""


def fold(frames: Any) -> Any:
    """A stepped backbone's vectors, from a torch tensor of shape (batch, frames, width)."""
    steps = frames.reshape(-1, STEPS, int(frames.shape[1]) // STEPS, int(frames.shape[2])).mean(2)
    return (steps.new_tensor(FOLD) @ steps).flatten(1)


def unfold(backbone: str, clips: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One backbone's vectors at the finest times it has, and the second at which each stands."""
    if backbone not in STEPPED:
        return clips, times.mean(axis=1)
    steps, seconds = _steps(clips, times)
    return steps, seconds.ravel()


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


def summarise(clips: Any, times: Any) -> Any:
    """A stepped backbone's vector for a whole video, from NumPy or torch (..., clips, width).

    A step counts by how unlike it is to the video's two ends, so that a brief action stands out
    of a long wait. Part of the waiting is then taken away, and with it the person and the room.
    """
    xp, (steps, seconds) = array_namespace(clips), _steps(clips, times)
    # Where clips overlap, the earlier one speaks.
    covered = xp.concat([times[:1, :1], times[:-1, 1:]])
    ends = seconds + (times[:, 1:] - times[:, :1]) / STEPS / 2
    new = xp.reshape(ends > covered + 1e-3, (-1,))
    place = xp.reshape(seconds - times[0, 0], (-1,)) / (times[-1, 1] - times[0, 0])
    first, last = (xp.sum((steps - steps[..., end, None, :]) ** 2, axis=-1) for end in (0, -1))
    action = xp.sin(np.pi * place) * (_peaking(xp.minimum(first, last)) + 1e-3)
    rest = (1 - _peaking(action)) ** 4 + 1e-6

    def mean(weights: Any, signs: Any = 1) -> Any:
        shares = weights * new / xp.sum(weights * new, axis=-1, keepdims=True)
        return xp.sum((shares * signs)[..., None] * steps, axis=-2)

    # Over uneven steps a wave must be centred, or it would pick up what never changes.
    waves = [xp.cos(np.pi * k * place) for k in range(1, STEPS)]
    changes = [mean(xp.ones_like(place), w - xp.sum(w * new) / xp.sum(new)) for w in waves]
    return xp.concat([mean(action) - REST_WEIGHT * mean(rest), *changes], axis=-1)


def _peaking(values: Any) -> Any:
    return values / (array_namespace(values).max(values, axis=-1, keepdims=True) + 1e-12)


def _steps(clips: Any, times: Any) -> tuple[Any, Any]:
    """The steps, of shape (..., clips × STEPS, width), and their seconds (clips, STEPS)."""
    xp, width = array_namespace(clips), int(clips.shape[-1]) // STEPS
    parts = xp.reshape(clips, (*clips.shape[:-1], STEPS, width))
    steps = xp.asarray(np.linalg.inv(FOLD), dtype=clips.dtype) @ parts
    places = xp.asarray((np.arange(STEPS) + 0.5) / STEPS, dtype=times.dtype)
    seconds = times[:, :1] + (times[:, 1:] - times[:, :1]) * places
    return xp.reshape(steps, (*clips.shape[:-2], -1, width)), seconds
