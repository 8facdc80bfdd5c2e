import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.images import frame_image, read_image
from tests.support import media


@pytest.mark.parametrize(
    "name, mode",
    [
        ("a.jpg", "CMYK"),
        ("a.png", "P"),
        ("a.png", "RGBA"),
        *((f"a.{suffix}", "RGB") for suffix in ("tiff", "webp", "bmp", "heic", "avif")),
    ],
)
def test_formats_give_the_rgb_picture(tmp_path, name, mode):
    Image.fromarray(media.quadrants()).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / name
    )
    picture = np.asarray(read_image(tmp_path / name))
    np.testing.assert_allclose(picture[8::32, 8::32], media.quadrants()[8::32, 8::32], atol=8)


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
@pytest.mark.parametrize("level", [np.uint8(100), np.uint16(100 * 257)])
def test_grey_of_any_depth(tmp_path, name, level):
    path = media.write_image(tmp_path / name, np.full((4, 4), level))
    assert (np.asarray(read_image(path)) == media.flat(100, side=4)).all()


def test_transparency_shows_white(tmp_path):
    path = media.write_image(tmp_path / "a.png", np.zeros((4, 4, 4), np.uint8))
    assert (np.asarray(read_image(path)) == 255).all()


@pytest.mark.parametrize("orientation, turns", [(3, 2), (6, 1), (8, 3)])
@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.heic", "a.avif"])
def test_exif_rotation(tmp_path, name, orientation, turns):
    exif, upright = Image.Exif(), media.quadrants(640, 480)
    exif[0x0112] = orientation
    path = media.write_image(tmp_path / name, np.rot90(upright, turns), exif=exif.tobytes())
    picture = frame_image(read_image(path, short_side=8), Framing(8, short_side=8))
    np.testing.assert_allclose(picture[1::5, 1::5], upright[::479, ::639], atol=8)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [17_000, 100_000])
def test_an_absurd_size_is_refused_from_the_header(tmp_path, side):
    data = bytearray(media.write_image(tmp_path / "a.png", media.flat(0)).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(BadFileError, match="limit of 250,000,000 pixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_cut_off_image_fails(tmp_path, name):
    path = media.write_image(tmp_path / name, media.noise(1)[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadFileError, match=r"damaged|cut off"):
        read_image(path)


def test_a_letterbox_keeps_the_whole_picture_and_its_shape():
    picture = frame_image(Image.new("RGB", (80, 40), "white"), Framing(8, letterbox=True))
    assert (picture[2:6] == 255).all() and not picture[:2].any() and not picture[6:].any()
