"""I3D extraction: the whole command, against the plain recipe and against video_features.

GRAPHSHOT_VIDEO_FEATURES names a working checkout of v-iashin/video_features, with its weights.
"""

import os
from pathlib import Path

import numpy as np
import torch

import graphshot as api
from benchmarks import plain
from benchmarks.commands import agreement, copy_videos, graphshot, python, scratch
from benchmarks.measure import compare, sample_data, timed

VIDEOS = 25
CLIP_GFLOP = 222
FLOORS = {"float32": 0.998, "auto": 0.998, "int8": 0.97}


def matmul_gflops() -> float:
    """The best float32 rate of NumPy, PyTorch and oneDNN on all the cores."""
    matrix = torch.rand(2048, 2048)
    array, blocked = matrix.numpy(), matrix.to_mkldnn()
    ways = [lambda: matrix @ matrix, lambda: array @ array]
    ways.append(lambda: torch.nn.functional.linear(blocked, blocked))
    return 2 * 2048**3 / 1e9 / min(timed(way, repeats=10)[0] for way in ways)


def video_features(checkout: str, videos: list[Path], out: Path) -> tuple[float, list[np.ndarray]]:
    (listed := out.with_suffix(".txt")).write_text("\n".join(map(str, videos)))
    device = "cuda:0" if plain.DEVICE == "cuda" else "cpu"
    flags = f"feature_type=i3d streams=rgb device={device} on_extraction=save_numpy".split()
    run = python(
        "main.py", *flags, f"output_path={out}", f"file_with_video_paths={listed}", cwd=checkout
    )
    clips = [np.load(out / "i3d" / f"{video.stem}_rgb.npy").reshape(-1, 1024) for video in videos]
    return run.seconds, clips


def main() -> None:
    with scratch() as folder:
        videos = copy_videos(folder / "videos", VIDEOS, offset=5)
        recipe = plain.i3d()
        recipe(videos[:1])
        plain_seconds, expected = timed(lambda: recipe(videos))
        checkout = os.environ.get("GRAPHSHOT_VIDEO_FEATURES")
        peer = checkout and video_features(checkout, videos, folder / "peer")
        for precision, floor in FLOORS.items():
            store = folder / precision
            command = ["extract", "--backbone", "i3d", "--fps", "native", "--precision", precision]
            command += ["--store", store, "--json", "--root"]
            # Converts the network, and calibrates int8 on other videos than those timed.
            graphshot(*command, sample_data() / "hmdb51", "--clips", 1)
            run = graphshot(*command, folder / "videos", "--name", "timed")
            clips, work = run.json["clips"], f"I3D, {precision}, {run.json['device']}"
            print(f"{work}: {clips / run.seconds:.2f} clips a second, {run.megabytes:.0f} MB")
            matched = agreement(api.load_features("timed", store=store).vectors, expected, floor)
            compare(work, "the plain recipe's loop", plain_seconds, run.seconds, matched)
            if peer:  # It drops the last, partial clip of each video, so compare time for a clip.
                api.export_features(
                    out := folder / f"{precision}-clips", features="timed", store=store
                )
                files = (out / video.parent.name / f"{video.stem}.npy" for video in videos)
                ours = [
                    np.load(file)[: len(theirs)]
                    for file, theirs in zip(files, peer[1], strict=True)
                ]
                matched = agreement(np.vstack(ours), np.vstack(peer[1]), floor)
                compare(
                    work,
                    "video_features",
                    peer[0] / sum(map(len, ours)),
                    run.seconds / clips,
                    matched,
                )
            if precision == "float32" and plain.DEVICE == "cpu":
                rate, limit = CLIP_GFLOP * clips / run.seconds, matmul_gflops()
                print(f"{work}: {rate:.0f} GFLOP/s, {rate / limit:.0%} of the matrix-multiply rate")
