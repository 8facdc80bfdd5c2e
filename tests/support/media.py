"""Small videos and images whose contents are known."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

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
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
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
