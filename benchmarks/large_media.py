"""Where the time goes for 12-megapixel photos, 1080p video and overlapping windows.

The times are processor seconds, so they mean much the same on a busy machine.
"""

import resource
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.commands import graphshot, scratch
from benchmarks.measure import compare, require, sample_data
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.images import frame_image
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.settings import Settings
from tests.support.media import write_video

FOOTAGE = "kinetics400/val/0xTPF7ePX5c_000074_000084.mp4"
FRAMES = 64
SAMPLING = Settings("", clip_frames=64, fps=25)
H264 = {"options": {"preset": "veryfast", "b": "8M", "colorspace": "bt709"}}
VIDEOS = {
    "H.264.mp4": H264,
    "H.264.ts": H264,
    "MJPEG.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p", "options": {"b": "40M"}},
}


def footage(width: int, height: int, count: int) -> list[np.ndarray]:
    """Real frames, enlarged, with a sensor's grain so that they compress as a camera's do."""
    grain = np.random.default_rng(0).integers(0, 8, (height + count, width, 1), np.uint8)
    with av.open(sample_data() / FOOTAGE) as source:
        return [
            frame.to_ndarray(width=width, height=height, format="rgb24").clip(0, 247)
            + grain[number : number + height]
            for number, frame in enumerate(islice(source.decode(video=0), count))
        ]


def cost(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    seconds = []
    for _ in range(3):
        start, result = time.process_time(), work()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def against_plain(path: Path, names: str, peer: str, plain: Callable[[], np.ndarray]) -> None:
    """``plain`` gives the first backbone's first picture."""

    def ours() -> np.ndarray:
        with open_samples(path, [*map(get_backbone, names.split("+"))], SAMPLING) as samples:
            first, *_ = samples.read(0)
        return first[0].reshape(-1, 224, 224, 3)[0]

    (seconds, found), (plain_seconds, expected) = cost(ours), cost(plain)
    difference = abs(found.astype(int) - expected).mean()
    require(difference < 2, matched := f"pixels differ by {difference:.2f} levels")
    compare(f"Decoding {path.name}", peer, plain_seconds, seconds, matched)


def decode_all(path: Path) -> np.ndarray:
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        frames = [
            frame.reformat(398, 224, "rgb24", threads=1).to_ndarray()
            for frame in container.decode(video=0)
        ]
    return frames[4][:, 87:311]


def extraction_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    graphshot("extract", *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with scratch() as folder:
        Image.fromarray(footage(4000, 3000, 1)[0]).save(photo := folder / "12 MP.jpg", quality=92)
        framing = get_backbone("siglip").framing
        plain = lambda: frame_image(Image.open(photo), framing)  # noqa: E731
        against_plain(photo, "siglip+dinov2", "Pillow at full size", plain)

        frames = footage(1920, 1080, FRAMES)
        for name, options in VIDEOS.items():
            path = write_video(folder / f"1080p {name}", frames, **options)
            against_plain(path, "xclip+siglip", "every frame", lambda path=path: decode_all(path))

        write_video(folder / "windows/a.mp4", footage(454, 256, 200))
        common = "--root", folder / "windows", "--store", folder / "store", "--backbone", "dinov2"
        start_up = extraction_seconds(*common, "--clips", 1)
        seconds = extraction_seconds(*common, "--stride", 1) - start_up
        print(f"A window on each of 200 frames with dinov2: {seconds:.2f} s after start-up")
