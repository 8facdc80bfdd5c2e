"""Running whole commands on sample files, as a user would."""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.measure import require, sample_data
from tests.support.media import cosines

# A fresh parent, since a child's peak memory starts at that of the process that forked it.
PEAK = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "code = subprocess.call(sys.argv[1:]); seconds = time.perf_counter() - start;"
    "print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of its largest process."""
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def python(*arguments: object, **options: Any) -> Run:
    command = [sys.executable, "-c", PEAK, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(done.stderr)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    seconds, kilobytes = map(float, last.split())
    return Run(seconds, kilobytes / 1024, output)


def graphshot(*arguments: object) -> Run:
    return python("-m", "graphshot", *arguments)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def copy_videos(folder: Path, count: int, offset: int = 0) -> list[Path]:
    """UCF101 videos from across the classes, in their class folders."""
    videos = sorted((sample_data() / "ucf101").rglob("*.avi"))
    chosen = videos[offset :: len(videos) // count][:count]
    for video in chosen:
        (folder / video.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(video, folder / video.parent.name)
    return sorted(folder.rglob("*.avi"))


def copy_images(folder: Path, count: int, offset: int = 0) -> list[Path]:
    with zipfile.ZipFile(sample_data() / "mini-imagenet/mini-imagenet-60.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        archive.extractall(folder, names[offset :: len(names) // count][:count])
    return sorted(folder.rglob("*.jpg"))


def agreement(ours: np.ndarray, theirs: np.ndarray, floor: float) -> str:
    similarity = cosines(ours, theirs)
    text = f"cosine {similarity.mean():.4f} on average, {similarity.min():.4f} at least"
    require(similarity.mean() >= floor, text)
    return text
