"""Small pictures of items, for reports."""

from pathlib import Path

from PIL import Image

from graphshot.pipeline.framing import Framing
from graphshot.pipeline.images import frame_image, read_image
from graphshot.pipeline.sources import holds_image


def thumbnail(path: Path, side: int) -> Image.Image:
    """The central square of an image, or of a video's middle frame. Raises ``BadFileError``."""
    framing = Framing(side, short_side=side)
    if holds_image(path):
        return Image.fromarray(frame_image(read_image(path, side), framing))
    from graphshot.pipeline.video.reader import open_video

    with open_video(path) as video:
        frame = next(video.frames([len(video.times) // 2]))
        return Image.fromarray(video.framer(framing)(frame))
