"""The TIFFs of science and mapping: stacks of pages, many bands, and any type of number."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, Literal

import numpy as np
from PIL import ExifTags, Image
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from graphshot.errors import BadFileError
from graphshot.pipeline.media import CAMERA_RAW
from graphshot.pipeline.sources import CUT_OFF, decoder_errors
from graphshot.pipeline.tones import from_bands

MAX_BYTES = 2**32
MAX_BANDS_AS_WIDTH = 16
ORDERS: dict[str, Literal["little", "big"]] = {"<": "little", ">": "big"}
MISMATCH = "damaged image (its tags do not match its pixels)"
ALPHA = ((1,), (2,))

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # Its remarks on tags name no file.


def find_pages(stream: BinaryIO, pulse: Callable[[], None]) -> list[TiffPage]:
    """The full-size pages, without previews and masks. None, if the tags are too odd to parse."""
    stream.seek(0)
    pages: list[TiffPage] = []
    with suppress(BadFileError), decoder_errors(""):
        for page in TiffFile(stream).pages:
            pages.append(page.aspage())
            pulse()
    pages = [page for page in pages if _is_sound(page) and not page.is_mask]
    if not pages:
        return []
    first, file = pages[0], pages[0].parent
    if first.is_dng or (first.is_reduced and first.subifds):
        raise BadFileError(CAMERA_RAW)
    stream.seek(file.pages.next_page_offset or 0)
    following = int.from_bytes(stream.read(file.tiff.offsetsize), ORDERS[file.byteorder])
    if following >= file.filehandle.size and (len(pages) > 1 or first.is_shaped or first.is_imagej):
        raise BadFileError(CUT_OFF)  # The stack goes on past the end of the file.
    pages = [page for page in pages if not page.is_reduced] or pages
    largest = max(page.imagewidth * page.imagelength for page in pages)
    pages = [page for page in pages if 2 * page.imagewidth * page.imagelength >= largest]
    return pages[:1] if _is_sliced(first) else pages


def has_bands(page: TiffPage) -> bool:
    """Whether it holds more bits or bands than Pillow reads."""
    known = (3 if page.photometric == PHOTOMETRIC.RGB else 1) + (tuple(page.extrasamples) in ALPHA)
    plain = page.bitspersample <= 8 and page.sampleformat == 1 and not _is_sliced(page)
    return page.photometric <= PHOTOMETRIC.RGB and not (plain and page.samplesperpixel == known)


def read_bands(page: TiffPage) -> Image.Image:
    if page.dtype is None or not page.nbytes:
        raise BadFileError("its type of number is not supported; save it with 8 or 16 bits")
    if page.nbytes > MAX_BYTES:
        raise BadFileError(f"a page holds more than the limit of {MAX_BYTES:,} bytes; crop it")
    if len(page.dataoffsets) < math.prod(page.chunked):
        raise BadFileError(MISMATCH)
    if _is_sliced(page):
        bands = page.parent.series[0].asarray(maxworkers=1)
    else:
        planes = page.asarray(squeeze=False, maxworkers=1)  # Planes, depth, height, width, bands.
        bands = np.dstack(list(planes[:, planes.shape[1] // 2])) if planes.size else planes
    if bands.ndim != 3 or not bands.size:
        raise BadFileError(MISMATCH)
    if bands.dtype.kind == "c":
        bands = np.abs(bands)
    if page.nodata and bands.dtype.kind == "f":
        bands[bands == page.nodata] = np.nan
    alpha = tuple(page.extrasamples) in ALPHA and bands.shape[2] in (2, 4)
    image = from_bands(bands, alpha)
    if page.photometric == PHOTOMETRIC.MINISWHITE and image.mode == "L":
        image = image.point(lambda level: 255 - level)
    image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
    return image


def _is_sound(page: TiffPage) -> bool:
    fields = page.imagewidth, page.imagelength, page.photometric, page.bitspersample
    return all(isinstance(field, int) for field in (*fields, page.subfiletype))


def _is_sliced(page: TiffPage) -> bool:
    """scikit-image and tifffile save height, width and bands as one narrow page for each row."""
    narrow = page.imagewidth <= MAX_BANDS_AS_WIDTH < page.imagelength
    return narrow and page.is_shaped and page.samplesperpixel == 1 and len(page.parent.pages) > 1
