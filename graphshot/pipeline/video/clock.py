"""When frames are shown, if the clock that stamped them was reset on the way."""

import numpy as np

MAX_GAP_SECONDS = 10  # As in FFmpeg's player.
MAX_REORDERED_FRAMES = 17  # AVI stamps frames in the order of decoding, not of showing.


def find_jumps(stamps: np.ndarray, step: float, resets: bool) -> np.ndarray:
    """The frames before which the clock runs back, or, where it ``resets``, leaps ahead."""
    gaps = np.diff(stamps)
    usual = max(step, float(np.median(abs(gaps)))) if len(gaps) else step
    back = gaps < -MAX_REORDERED_FRAMES * usual
    ahead = resets & (gaps > max(MAX_GAP_SECONDS, 2 * usual))  # A time-lapse has only long gaps.
    return np.flatnonzero(back | ahead) + 1


def frame_times(stamps: np.ndarray, step: float, resets: bool) -> np.ndarray:
    """Seconds from the first frame, given each frame's stamp and the usual time between two."""
    runs, start = [], 0.0
    for run in np.split(stamps, find_jumps(stamps, step, resets)):
        runs.append(np.sort(run) - run.min() + start)
        start = runs[-1][-1] + step
    return np.concatenate(runs)
