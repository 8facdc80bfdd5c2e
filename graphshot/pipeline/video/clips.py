"""Which frames make up each clip of a video."""

from dataclasses import dataclass

import numpy as np

from graphshot.pipeline.settings import Settings

ROUNDING = 1e-3  # Matroska keeps times in whole milliseconds.


@dataclass(frozen=True)
class Clips:
    """Windows over a video that was sampled at the chosen rate."""

    shown: np.ndarray
    """The number of the frame shown at each sample."""
    starts: np.ndarray
    length: int
    sliding: bool
    times: np.ndarray
    """Each clip's start and end in seconds, of shape (clips, 2)."""

    def __len__(self) -> int:
        return len(self.starts)

    def frames(self, clip: int, count: int | None) -> np.ndarray:
        """Frame numbers: ``count`` spread over the clip, or all of it when None."""
        samples = len(self.shown)
        if count is None:
            offsets = np.arange(self.length)
        else:
            span = self.length if self.sliding else min(self.length, samples)
            offsets = (2 * np.arange(count) + 1) * span // (2 * count)
        positions = self.starts[clip] + offsets
        # A sliding window holds the end frames, to stay centred. A short video loops.
        return self.shown[positions.clip(0, samples - 1) if self.sliding else positions % samples]


def plan_clips(frame_times: np.ndarray, duration: float, settings: Settings) -> Clips:
    if settings.fps is None:
        sample_times, shown = frame_times, np.arange(len(frame_times))
    else:
        sample_times = np.arange(max(1, round(duration * settings.fps))) / settings.fps
        shown = np.searchsorted(frame_times, sample_times + ROUNDING) - 1
    length = settings.clip_frames or 1
    last = max(0, len(shown) - length)
    if settings.stride:
        starts = np.arange(0, len(shown), settings.stride) - length // 2
    elif settings.clips is None:
        starts = np.append(np.arange(0, last, length), last)
    elif settings.clips == 1:
        starts = np.array([last // 2])
    else:
        starts = np.linspace(0, last, settings.clips).round().astype(int)
    bounds = np.stack([starts, starts + length], axis=1).clip(0, len(shown))
    times = np.append(sample_times, duration)[bounds]
    return Clips(shown, starts, length, sliding=bool(settings.stride), times=times)
