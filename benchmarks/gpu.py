"""I3D extraction on a GPU: ``python -m benchmarks.gpu [DEVICE] [VIDEOS] [FOLDER]``.

It reports the whole command's rate, how busy the GPU is, the cosine to the CPU's float32
features, and the gain over video_features if GRAPHSHOT_VIDEO_FEATURES names a checkout of it.
FOLDER holds UCF101; a fast card needs thousands of videos. ``cpu 2`` tries the script out.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import numpy as np
import torch

import graphshot as api
from benchmarks import plain
from benchmarks.commands import graphshot, scratch
from benchmarks.i3d import video_features
from benchmarks.measure import compare, require, sample_data, timed
from tests.support.media import cosines

CHECKED, PEERS = 16, 200  # The videos that the CPU and the peers are given.
EXTRACT = ["extract", "--backbone", "i3d", "--fps", "native", "--json"]


@contextmanager
def utilisation(device: str, after: float) -> Iterator[list[int]]:
    """What nvidia-smi reports from ``after`` seconds on, in per cent."""
    samples, stop, start = [], Event(), time.monotonic()

    def watch() -> None:
        card = f"--id=GPU-{torch.cuda.get_device_properties(device).uuid}"
        query = ["nvidia-smi", card, "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
        while not stop.wait(0.2):
            if time.monotonic() > start + after:
                samples.append(int(subprocess.check_output(query)))

    if device.startswith("cuda"):
        Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        stop.set()


def link(videos: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for video in videos:
        (folder / video.name).symlink_to(video.resolve())
    return folder


def spread(videos: list[Path], count: int) -> list[Path]:
    return videos[:: max(1, len(videos) // count)][:count]


def main(device: str = "cuda:0", count: str = "13320", root: str = "") -> None:
    videos = spread(sorted(Path(root or sample_data() / "ucf101").rglob("*.avi")), int(count))
    checked, few = spread(videos, CHECKED), spread(videos, PEERS)
    with scratch() as folder:

        def extract(name: str, files: list[Path], *flags: str):
            place = ["--root", link(files, folder / name), "--store", folder / f"{name}.zarr"]
            return graphshot(*EXTRACT, *place, *flags)

        def vectors(name: str) -> np.ndarray:
            features = api.load_features(store=folder / f"{name}.zarr")
            return features.vectors[[[*features.paths].index(video.name) for video in checked]]

        extract("cpu", checked, "--device", "cpu", "--precision", "float32")
        start_up = extract("one", videos[:1], "--device", device).seconds
        with utilisation(device, after=start_up) as busy:
            run = extract("all", videos, "--device", device)
        clips, work = run.json["clips"], f"I3D on {run.json['device']}, for a clip"
        print(
            f"{clips} clips at {clips / run.seconds:.1f} a second, start-up ({start_up:.0f} s) too"
        )
        print(f"GPU busy after start-up: {f'{np.mean(busy):.0f}%' if busy else 'not measured'}")
        matched = (
            f"cosine {(cosine := cosines(vectors('all'), vectors('cpu')).min()):.4f} to the CPU"
        )
        require(cosine >= 0.999, matched)

        (recipe := plain.i3d())(few[:1])
        seconds = timed(lambda: recipe(few))[0] / len(few) * len(videos) / clips
        compare(work, "the plain recipe's loop", seconds, run.seconds / clips, matched)
        if checkout := os.environ.get("GRAPHSHOT_VIDEO_FEATURES"):
            seconds, features = video_features(checkout, few, folder / "peer")
            theirs = seconds / sum(map(len, features))
            compare(work, "video_features", theirs, run.seconds / clips, matched)
        else:
            print("video_features: not measured; set GRAPHSHOT_VIDEO_FEATURES")


if __name__ == "__main__":
    main(*sys.argv[1:])
