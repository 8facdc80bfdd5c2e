"""Small videos and images whose contents are known."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.settings import Settings

RED, GREEN, BLUE, WHITE = (230, 20, 20), (20, 230, 20), (20, 20, 230), (235, 235, 235)


def quadrants(width=64, height=64):
    picture = np.empty((height, width, 3), np.uint8)
    picture[: height // 2, : width // 2], picture[: height // 2, width // 2 :] = RED, GREEN
    picture[height // 2 :, : width // 2], picture[height // 2 :, width // 2 :] = BLUE, WHITE
    return picture


def flat(colour, side=32):
    return np.full((side, side, 3), colour, np.uint8)


def counting(frames):
    """Frame n has the grey level 2n, for up to 128 frames."""
    return [flat(2 * number % 256) for number in range(frames)]


def frame_numbers(brightness):
    return np.round(np.asarray(brightness) / 2).astype(int).tolist()


def noise(frames, seed=0):
    return list(np.random.default_rng(seed).integers(0, 256, (frames, 48, 64, 3), np.uint8))


def write_video(
    path, pictures, fps=25, codec="h264", pix_fmt="yuv420p", times=None, options=None,
    configure=None, **container_options,
):  # fmt: skip
    """``times`` gives each frame's start in seconds. ``configure`` may change the stream."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", **container_options) as container:
        stream = container.add_stream(codec, fps, options=options or {})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        tick = Fraction(1, fps) if times is None else Fraction(1, 1000)
        stream.codec_context.time_base = tick
        if configure:
            configure(stream)
        for number, picture in enumerate(pictures):
            layout = "rgba" if picture.shape[2] == 4 else "rgb24"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout)
            frame.pts = number if times is None else round(times[number] * 1000)
            frame.time_base = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_counting(path, frames, **options):
    """Lossless, so that each frame's number can be read back."""
    lossless = {"codec": "libx264rgb", "pix_fmt": "rgb24", "options": {"qp": "0", "g": "10"}}
    return write_video(path, counting(frames), **lossless | options)


def write_image(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, **options)
    return path


def write_shades(root, count, classes=("dark", "light")):
    """Images whose grey level is in their name. Returns the level by relative path."""
    levels = {f"{classes[n * len(classes) // count]}/{n:03}.png": n for n in range(count)}
    for path, level in levels.items():
        write_image(root / path, flat(level, side=8))
    return levels


def stored_levels(features):
    assert len(set(features.paths)) == len(features)
    return dict(zip(features.paths.tolist(), features.vectors.mean(axis=1).tolist(), strict=True))


def cosines(first, second):
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return (first * second).sum(axis=-1) / lengths


def scene(width=96, height=64):
    """A smooth picture whose colours differ, and each span most of the range."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return (np.dstack([x, y, np.sin(3 * x * y + x) ** 2]) * 255).round().astype(np.uint8)


def drawing(ink, side=64):
    """RGBA: a square of one colour on a transparent ground that hides the same colour."""
    picture = np.full((side, side, 4), (*ink, 0), np.uint8)
    picture[side // 4 : -side // 4, side // 4 : -side // 4, 3] = 255
    return picture


def framed(source, side=32, frames=1, **sampling):
    """The frames of each clip as a network gets them, of shape (clips, frames, side, side, 3)."""
    backbone = Backbone(
        name="", width=1, weights=None, load=None, framing=Framing(side), temporal=True, frames=None
    )
    settings = Settings("", **{"clip_frames": frames, "fps": 25} | sampling)
    with open_samples(source, [backbone], settings) as samples:
        return np.array([inputs[0][0] for inputs in samples.read(0)], dtype=int)


def to_hdr(picture, curve):
    """The same colours as 16-bit BT.2020 in PQ or HLG, with white at 203 nits."""
    primaries = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * (picture / 255) ** 2.4 @ np.transpose(primaries)
    if curve == "pq":
        y = (nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 2413 * 32 * y) / (4096 + 2392 * 32 * y)) ** (2523 / 32)
    else:
        luminance = (nits / 1000 @ [0.2627, 0.678, 0.0593])[..., None]
        light = nits / 1000 * luminance ** (-1 / 6)
        upper = 0.17883277 * np.log((12 * light - 0.28466892).clip(1e-9)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    return (signal * 65535).round().astype(np.uint16)
