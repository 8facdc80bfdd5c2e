"""Timing the two stages of extraction apart: decoding, and the networks."""

import math
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from PIL import Image

from graphshot.errors import BadFileError, GraphshotError
from graphshot.pipeline.backbones.registry import default_backbones
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.encoder import MAX_DECODERS, Encoder, PendingClip
from graphshot.pipeline.samples import ClipInputs, is_picture

FILES, CLIPS_A_FILE, STAGE_SECONDS = 16, 4, 2


@dataclass(frozen=True)
class Stages:
    source: str
    device: str
    networks: list[str]
    decoding: float
    """The seconds that one core takes for a clip."""
    computing: float
    """The seconds that the device takes for a clip."""

    def describe(self) -> list[str]:
        cores = min(count_cores(), MAX_DECODERS)
        lines = [
            f"{', '.join(self.networks)}; {self.source}",
            f"one core decodes {1 / self.decoding:.1f} clips a second; "
            f"the networks take {1 / self.computing:.1f}",
        ]
        if self.device == "cpu":
            share = self.decoding / (self.decoding + self.computing * count_cores())
            return [*lines, f"decoding is {share:.0%} of the work, and the networks the rest"]
        needed = math.ceil(self.decoding / self.computing)
        return [
            *lines,
            f"{self.device} needs {needed} cores to stay busy; a worker here has {cores}",
        ]


def time_stages(root: str | Path | None, backbone: str | None, device: str) -> Stages:
    with tempfile.TemporaryDirectory() as folder:
        paths = _spread_of_files(root) if root else [_write_video(Path(folder, "a.mp4"))] * 3
        video = not all(map(is_picture, paths))
        encoder = Encoder(backbone or default_backbones(video), device=device)
        clips, decoding = _decode(encoder, paths)
    source = f"{len(clips)} clips of {'your files' if root else 'a made-up 720p H.264 video'}"
    if decoder := encoder.accelerator.decoder:
        source += f", {decoder.decoded} files through NVDEC"
    networks = [
        f"{b.name} on {r.device or encoder.device}" + (f" in {r.precision}" if r.precision else "")
        for b, r in zip(encoder.backbones, encoder.runners, strict=True)
    ]
    return Stages(source, encoder.device, networks, decoding, _compute(encoder, clips))


def _spread_of_files(root: str | Path) -> list[Path]:
    listing = scan("folder", root)
    items = listing.items[:: max(1, len(listing.items) // FILES)][:FILES]
    return [Path(listing.root, item.path) for item in items]


def _write_video(path: Path) -> Path:
    """A pan across a photograph, as long as one clip."""
    from sklearn.datasets import load_sample_images

    photo = np.asarray(Image.fromarray(load_sample_images().images[0]).resize((1536, 720)))
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", 25, {"preset": "veryfast"}, width=1280, height=720)
        for left in range(0, 256, 4):
            view = np.ascontiguousarray(photo[:, left : left + 1280])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(stream.encode())
    return path


def _decode(encoder: Encoder, paths: list[Path]) -> tuple[list[ClipInputs], float]:
    """Some clips, and the seconds that each took."""
    clips: list[ClipInputs] = []
    start = time.perf_counter()
    for path in paths:
        with suppress(BadFileError, OSError), encoder.open(path, count_cores()) as samples:
            for number, clip in enumerate(samples.read(0), 1):
                clips.append(clip)
                if number == CLIPS_A_FILE:
                    break
        if clips and time.perf_counter() > start + STAGE_SECONDS:
            break
    if not clips:
        raise GraphshotError("None of the files that were tried can be read. `extract` says why.")
    return clips, (time.perf_counter() - start) / len(clips)


def _compute(encoder: Encoder, clips: list[ClipInputs]) -> float:
    next(encoder.submit(clips)).vector()  # Warms the networks up.
    pending: list[PendingClip] = []
    start = time.perf_counter()
    while time.perf_counter() < start + STAGE_SECONDS:
        pending += encoder.submit([clips[len(pending) % len(clips)]])
    for clip in pending:
        clip.vector()
    return (time.perf_counter() - start) / len(pending)
