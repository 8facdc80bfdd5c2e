"""A few clips from an hour of video against decoding all of it, and growth with length."""

from pathlib import Path

import av
import numpy as np

import graphshot as api
from benchmarks.commands import agreement, graphshot, scratch
from benchmarks.measure import compare, sample_data, timed
from tests.support.media import write_video

LOOP_FRAMES = 250


def write_loop(path: Path) -> None:
    """Ten seconds of real video, as 720p H.264."""
    with av.open(sample_data() / "kinetics400/val/WkwzsrDd-Ws_000022_000032.mp4") as source:
        frames = [
            f.to_ndarray(width=1280, height=720, format="rgb24") for f in source.decode(video=0)
        ]
    write_video(path, (frames * 2)[:LOOP_FRAMES], options={"preset": "veryfast"})


def repeat(loop: Path, times: int, path: Path) -> None:
    path.parent.mkdir()
    with av.open(loop) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(video := source.streams.video[0])
        for turn in range(times):
            source.seek(0)
            for packet in source.demux(video):
                if packet.size:
                    packet.pts += turn * video.duration
                    packet.dts += turn * video.duration
                    packet.stream = stream
                    output.mux(packet)


def decode_all(path: Path) -> int:
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def main() -> None:
    with scratch() as folder:
        write_loop(loop := folder / "loop.mp4")
        for name, times in {"10 s": 1, "1 min": 6, "10 min": 60, "1 h": 360}.items():
            repeat(loop, times, folder / name / "video.mp4")
        store = folder / "store"

        def extract(name: str, *flags: object):
            return graphshot("extract", "--root", folder / name, "--store", store, "--json", *flags)

        def end_clips(name: str):
            run = extract(name, "--backbone", "i3d", "--clips", 4)
            api.export_features(folder / "out", features=run.json["feature_set"], store=store)
            return run.seconds, np.load(folder / "out/video.npy")[[0, -1]]

        (_, expected), (seconds, found) = end_clips("10 s"), end_clips("1 h")
        plain_seconds, frames = timed(lambda: decode_all(folder / "1 h/video.mp4"))
        matched = f"{frames} frames; first and last clips {agreement(found, expected, 0.9999)}"
        compare(
            "Four I3D clips from an hour", "decoding all of it", plain_seconds, seconds, matched
        )
        extract("10 s", "--backbone", "dinov2")
        for name in ("1 min", "10 min"):
            run = extract(name, "--backbone", "dinov2")
            print(f"All of {name} with dinov2: {run.seconds:.1f} s, {run.megabytes:.0f} MB")
