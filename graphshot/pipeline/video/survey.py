"""A quick look at videos: whether their cameras stand still, and whether they are long."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing

LONG_SECONDS = 30
PAIRS = 24
GAP_SECONDS, PATIENCE_SECONDS = 0.5, 60
STEADY_EDGES, STILL_PAIRS = 0.33, 0.8
"""A camera is still if this share of edges stays put, in this share of the pairs of frames."""


class Survey(NamedTuple):
    still: bool
    long: bool


def survey(videos: Sequence[Path]) -> Survey:
    """Judged on a few frames of a few videos, in a process of its own, as a decoder can crash."""
    order = np.random.default_rng(0).permutation(len(videos))[:PAIRS]
    paths = json.dumps([str(videos[number]) for number in order]).encode()
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(command, input=paths, capture_output=True, timeout=PATIENCE_SECONDS)
        printed = done.stdout
    except subprocess.TimeoutExpired as late:
        printed = late.stdout or b""
    seen = [json.loads(line) for line in printed.splitlines()]
    steady = [share >= STEADY_EDGES for _, *shares in seen for share in shares]
    long = sum(seconds > LONG_SECONDS for seconds, *_ in seen) > len(seen) / 2
    return Survey(sum(steady) >= max(1, STILL_PAIRS * len(steady)), long)


def _measure(path: Path, pairs: int) -> Iterator[float]:
    """Its duration and, for pairs of frames, the share of edges that moved under half a pixel."""
    from graphshot.pipeline.video.reader import open_video

    with open_video(path) as video:
        yield video.duration
        gap = min(GAP_SECONDS, video.duration / 2)
        starts = (np.arange(pairs) + 0.5) / pairs * (video.duration - gap)
        numbers = np.searchsorted(video.times, starts[:, None] + [0, gap], side="right") - 1
        wanted, framer = np.unique(numbers).tolist(), video.framer(Framing(160))
        greys = {
            n: framer(f).mean(axis=2) for n, f in zip(wanted, video.frames(wanted), strict=True)
        }
    for first, second in numbers.tolist():
        slopes, change = np.hypot(*np.gradient(greys[first])), greys[second] - greys[first]
        if np.mean(edges := slopes > 4) > 0.005:
            yield float(np.mean((np.abs(change - np.median(change)) < slopes / 2)[edges]))


if __name__ == "__main__":
    listed = json.load(sys.stdin)
    for name in listed:
        with suppress(BadFileError, OSError):
            print(json.dumps([*_measure(Path(name), PAIRS // len(listed))]), flush=True)
