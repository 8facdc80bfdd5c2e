"""Reading an image, an animation or a stack of pages as a viewer shows it."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageSequence

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.metadata import JPEG, hdr_transfer, is_deep_colour_png, strip_metadata
from graphshot.pipeline.sources import CUT_OFF, File, decoder_errors, open_file
from graphshot.pipeline.tones import flatten, from_bands, to_eight_bits, tone_map

MAX_PIXELS = 250_000_000
MAX_MISSING_SHARE = 0.1
FORMATS = (
    *("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000"),
    *("PSD", "QOI", "DDS", "SGI", "PCX", "TGA"),
)
DAMAGED = "damaged image"
TOO_LARGE = f"more than the limit of {MAX_PIXELS:,} pixels; scale it down"
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
HEAD_BYTES = 4096
JPEG_END = b"\xff\xd9"
LAST_BRIGHTNESS_SCAN = re.compile(rb"\xff\xda\0\x08\x01[\0\x01]..\x3f[\0\x10]", re.DOTALL)

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow warns above this, and refuses at twice as much.
warnings.filterwarnings("ignore", module=r"PIL\.")  # Its remarks on metadata name no file.


class Pictures(NamedTuple):
    picture: Callable[[int], Image.Image]
    """The upright RGB picture with this number."""
    length: int = 1
    seconds: Sequence[float] = ()
    """How long an animation shows each."""


@contextmanager
def open_pictures(
    file: File, short_side: int | None = None, pulse: Callable[[], None] = lambda: None
) -> Iterator[Pictures]:
    """Raises ``BadFileError``. Given the ``short_side`` needed, a large JPEG decodes smaller."""
    with decoder_errors(DAMAGED):
        stream = open_file(file)
    with stream:
        with decoder_errors(DAMAGED):
            pictures = _find_pictures(stream, short_side, pulse)
        yield pictures._replace(picture=decoder_errors(DAMAGED)(pictures.picture))


def read_image(file: File, short_side: int | None = None) -> Image.Image:
    """The upright RGB picture; of several, the middle one."""
    with open_pictures(file, short_side) as pictures:
        return pictures.picture(pictures.length // 2)


def as_shown(image: Image.Image) -> Image.Image:
    """The upright RGB form of a Pillow image, which is left as it is."""
    image.load()
    turn = None
    with suppress(BadFileError), decoder_errors(DAMAGED):  # Viewers ignore unreadable metadata.
        turn = UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them.
        image = Image.fromarray(to_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = flatten(image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image if turn is None else image.transpose(turn)


def frame_image(image: Image.Image, framing: Framing) -> np.ndarray:
    """The network's view of an image: uint8 of shape (side, side, 3)."""
    width, height = framing.scaled(*image.size)
    resampling = Image.Resampling[framing.interpolation.upper()]
    if framing.letterbox:
        return framing.square(np.asarray(image.resize((width, height), resampling)))
    left, top = framing.corner(width, height)
    across, down, side = image.width / width, image.height / height, framing.side
    right, bottom = min((left + side) * across, image.width), min((top + side) * down, image.height)
    box = (left * across, top * down, right, bottom)
    return np.asarray(image.resize((side, side), resampling, box=box))


def _find_pictures(stream: BinaryIO, short_side: int | None, pulse: Callable[[], None]) -> Pictures:
    head = stream.read(HEAD_BYTES)
    if head.startswith(JPEG):
        return Pictures(lambda _: _read_jpeg(head + stream.read(), short_side))
    if head.startswith((b"II", b"MM")):
        return _pages(stream, pulse)
    image = _open(stream)
    if image.format in ("PNG", "WEBP", "AVIF", "GIF") and getattr(image, "n_frames", 1) > 1:
        return _animation(image, pulse)
    if transfer := hdr_transfer(head):
        signal = np.asarray(as_shown(image)) * np.uint16(257)
        return Pictures(lambda _: Image.fromarray(tone_map(signal, transfer)))
    if is_deep_colour_png(head):
        import imagecodecs

        stream.seek(0)
        bands = imagecodecs.png_decode(stream.read())
        deep = from_bands(bands, alpha=bands.shape[2] in (2, 4))
        deep.info = {"exif": image.info["exif"]} if "exif" in image.info else {}
        image = deep
    return Pictures(lambda _: as_shown(image))


def _open(stream: BinaryIO) -> Image.Image:
    try:
        image = Image.open(stream, formats=FORMATS)
        check_size(image.width, image.height)
        if image.format == "PNG":  # Its metadata may follow the pixels.
            image.load()
    except Image.DecompressionBombError:
        raise BadFileError(TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError):
        stream.seek(0)
        data = stream.read()
        if len(plain := strip_metadata(data)) < len(data):
            return _open(io.BytesIO(plain))
        raise BadFileError("damaged, or not an image in a supported format") from None
    return image


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadFileError(TOO_LARGE)
    if not width * height:
        raise BadFileError("the image has no pixels")


def _read_jpeg(data: bytes, short_side: int | None) -> Image.Image:
    def decode(data: bytes) -> Image.Image:
        image = _open(io.BytesIO(data))
        if short_side:
            image.draft(None, (2 * short_side, 2 * short_side))
        image.load()
        return image

    data = data.rstrip(b"\0")  # Decoders take the zeros of an unfinished copy for pixels.
    with suppress(OSError):
        return as_shown(decode(data))
    image = decode(data + JPEG_END)  # What is missing now comes out mid-grey, or blurred.
    if image.info.get("progressive"):
        enough = bool(LAST_BRIGHTNESS_SCAN.search(data))
    else:
        rows = np.asarray(image)[-1 - int(image.height * MAX_MISSING_SHARE) :]
        enough = not np.isin(rows[:, -1], (127, 128)).all()
    if not enough:
        raise BadFileError(CUT_OFF)
    return as_shown(image)


def _animation(image: Image.Image, pulse: Callable[[], None]) -> Pictures:
    first = int(image.info.get("default_image", 0))  # A PNG's poster is no part of its animation.
    seconds = []
    for frame in islice(ImageSequence.Iterator(image), first, None):
        frame.load()
        milliseconds = frame.info.get("duration", 0)
        seconds.append(milliseconds / 1000 if milliseconds > 10 else 0.1)  # As browsers do.
        pulse()

    def picture(number: int) -> Image.Image:
        image.seek(first + number)
        return as_shown(image).copy()

    return Pictures(picture, len(seconds), seconds)


def _pages(stream: BinaryIO, pulse: Callable[[], None]) -> Pictures:
    from graphshot.pipeline import tiff

    pages = tiff.find_pages(stream, pulse)
    for page in pages:
        check_size(page.imagewidth, page.imagelength)
    opened = cache(lambda: _open(stream))

    def picture(number: int) -> Image.Image:
        if pages and tiff.has_bands(pages[number]):
            return as_shown(tiff.read_bands(pages[number]))
        opened().seek(pages[number].index if pages else 0)
        return as_shown(opened()).copy()

    return Pictures(picture, len(pages) or 1)
