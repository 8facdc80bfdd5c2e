"""Each image is compared with the plain picture that it shows."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.pipeline.images import read_image
from graphshot.pipeline.misread import was_misread
from tests.support import media

COLOUR = media.scene()
GREY = COLOUR[..., 0]


def assert_shows(path, picture, levels=3):
    expected = np.dstack([picture] * 3) if picture.ndim == 2 else picture
    assert np.percentile(abs(np.asarray(read_image(path)).astype(int) - expected), 99) <= levels


@pytest.mark.parametrize(
    "dtype, scale, offset, misread",
    [
        ("u2", 257, 0, False),
        ("u2", 256, 0, False),
        ("u2", 1, 0, True),
        ("u2", 4, 0, True),
        ("u2", 16, 0, True),
        ("u2", 64, 0, True),
        ("u2", 6, 29_000, True),
        ("i2", 8, -1000, True),
        ("i1", 1, -128, True),
        ("u4", 2**24, 0, None),
        ("f4", 1 / 255, 0, False),
        ("f4", 2 / 255, -1, True),
        ("f4", 0.1, 273, True),
        ("f4", 1e-9, 0, True),
        ("f8", 1e6, -1e9, None),
    ],
)
def test_numbers_of_any_range_keep_their_contrast(tmp_path, dtype, scale, offset, misread):
    for name, picture in {"grey.tif": GREY, "colour.tif": COLOUR}.items():
        values = (picture * float(scale) + offset).astype(dtype)
        tifffile.imwrite(tmp_path / name, values, photometric="rgb" if picture.ndim == 3 else None)
        assert_shows(tmp_path / name, picture)
    assert misread in (None, was_misread(tmp_path / "grey.tif"))


@pytest.mark.parametrize("scale", [257, 16, 4])
@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_sixteen_bit_png(tmp_path, picture, scale):
    (path := tmp_path / "a.png").write_bytes(imagecodecs.png_encode(picture * np.uint16(scale)))
    assert_shows(path, picture)
    assert was_misread(path) == (scale != 257)


def test_a_dull_picture_in_sixteen_bits_stays_dull(tmp_path):
    dull = 100 + GREY // 16
    assert_shows(media.write_image(tmp_path / "a.png", dull * np.uint16(257)), dull, levels=0)


@pytest.mark.parametrize(
    "dtype, gap", [("f4", np.nan), ("f4", np.inf), ("f4", -3e38), ("i2", -9999), ("u2", 65535)]
)
def test_missing_values_do_not_set_the_range(tmp_path, dtype, gap):
    values = GREY.astype(dtype) * 4
    values[:8] = gap
    tifffile.imwrite(path := tmp_path / "a.tif", values)
    assert abs(np.asarray(read_image(path))[8:, :, 0].astype(int) - GREY[8:]).max() <= 6


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("layout", ["contig", "separate", None])
@pytest.mark.parametrize("bands", [5, 13])
def test_the_first_three_of_many_bands_are_the_colours(tmp_path, dtype, layout, bands):
    values = np.dstack([COLOUR, np.zeros((*GREY.shape, bands - 3))]).astype(dtype)
    values = np.moveaxis(values, 2, 0) if layout == "separate" else values
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, values, photometric="minisblack", planarconfig=layout, compression="lzw")
    assert_shows(path, COLOUR)
    assert len(media.framed(path)) == 1


def test_a_fourth_band_is_not_transparency(tmp_path):
    values = np.dstack([COLOUR, GREY]) * np.uint16(16)
    tifffile.imwrite(path := tmp_path / "a.tif", values, photometric="rgb", extrasamples=[0])
    assert_shows(path, COLOUR)


def test_deep_tiffs_are_turned_and_inverted_as_tagged(tmp_path):
    values, turned = (255 - np.rot90(GREY)) * np.uint16(257), [(274, "H", 1, 6)]
    tifffile.imwrite(path := tmp_path / "a.tif", values, photometric="miniswhite", extratags=turned)
    assert_shows(path, GREY)


@pytest.mark.parametrize("suffix", ["png", "webp", "tif", "gif"])
@pytest.mark.parametrize("ink, ground", [(0, 255), (120, 255), (255, 0)])
def test_a_drawing_on_a_transparent_ground_stays_visible(tmp_path, suffix, ink, ground):
    path = media.write_image(tmp_path / f"a.{suffix}", media.drawing([ink] * 3), lossless=True)
    picture = media.framed(path)[0, 0]
    np.testing.assert_allclose(picture[[1, 16], [1, 16], 0], [ground, ink], atol=2)
    assert was_misread(path) == (ground != 255) or suffix == "gif"


def test_black_and_white_ink_both_stay_visible(tmp_path):
    both = np.hstack([media.drawing([0] * 3), media.drawing([255] * 3)])
    assert media.framed(both)[0, 0, 16, [0, 8, 24], 0].tolist() == [128, 0, 255]


@pytest.mark.parametrize("suffix", ["png", "webp", "tif", "avif"])
def test_animations_and_stacks_are_videos(tmp_path, suffix):
    first, *rest = (Image.fromarray(media.flat(20 * number)) for number in range(6))
    path = tmp_path / f"a.{suffix}"
    first.save(path, save_all=True, append_images=rest, duration=[80] + [40] * 5, lossless=True)
    shown = [0, 20, 40, 60, 80, 100] if suffix == "tif" else [0, 0, 20, 40, 60, 80, 100]
    np.testing.assert_allclose(media.framed(path).mean(axis=(1, 2, 3, 4)), shown, atol=2)
    assert was_misread(path)


def test_previews_are_not_pages(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "pyramid.tif") as file:
        file.write(COLOUR)
        file.write(COLOUR[::2, ::2])
        file.write(COLOUR[::4, ::4], subfiletype=1)
    first, second = Image.fromarray(COLOUR), Image.fromarray(255 - COLOUR)
    first.save(stereo := tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    for one in (path, stereo):
        assert_shows(one, COLOUR, levels=12)
        assert len(media.framed(one)) == 1 and not was_misread(one)


def test_a_stack_that_is_cut_off_fails(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.stack([GREY] * 10))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadFileError, match="cut off"):
        read_image(path)


def exif(*entries):
    table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + table + bytes(4)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    "tags, turns",
    [
        (exif((274, 3, 1, b"\3"), (283, 2, 3, b"96"), (296, 2, 2, b"x")), 2),
        (exif((274, 3, 1, b"\x08"), (34665, 4, 1, b"\xff\xff\xff\x7f")), 3),
        (exif((274, 3, 1, b"\x63")), 0),
        (exif((274, 2, 3, b"up")), 0),
        (b"Exif\0\0nonsense", 0),
    ],
    ids=["wrong types", "wild pointer", "unknown turn", "turn as text", "nonsense"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_odd_exif(tmp_path, suffix, tags, turns):
    path = media.write_image(tmp_path / f"a.{suffix}", np.rot90(COLOUR, turns), exif=tags)
    assert_shows(path, COLOUR, levels=12)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after"])
@pytest.mark.parametrize(
    "damaged",
    [
        chunk(b"tEXt", b"a\0b")[:-4] + bytes(4),
        chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(3_000_000))),
        chunk(b"pHYs", b"\1"),
    ],
    ids=["checksum", "huge note", "short"],
)
def test_damaged_png_metadata(tmp_path, damaged, place):
    data = media.write_image(tmp_path / "a.png", COLOUR).read_bytes()
    assert_shows(data[:place] + damaged + data[place:], COLOUR, levels=0)


def test_damaged_jpeg_metadata(tmp_path):
    data = media.write_image(tmp_path / "a.jpg", COLOUR).read_bytes()
    assert_shows(data[:2] + b"\xff\xe0\0\7JFIF\0" + data[2:], COLOUR, levels=12)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("padded", [False, True])
def test_a_jpeg_may_lack_its_end_but_not_its_half(tmp_path, progressive, padded):
    picture = media.scene(320, 480) // 2 + np.tile(media.noise(1)[0], (10, 5, 1)) // 8
    path = media.write_image(tmp_path / "a.jpg", picture, progressive=progressive, quality=90)
    data, whole = path.read_bytes(), np.asarray(read_image(path)).astype(int)

    def cut(length):
        path.write_bytes(data[:length].ljust(len(data) * padded, b"\0"))
        return np.asarray(read_image(path))

    assert abs(cut(len(data) - 2) - whole).mean() < 0.1
    assert abs(cut(len(data) * 97 // 100) - whole)[:440].mean() < 0.1
    with pytest.raises(BadFileError, match="cut off"):
        cut(len(data) // (4 if progressive else 2))
    assert was_misread(path) or not padded


def test_an_hdr_photo_is_tone_mapped(tmp_path):
    data = imagecodecs.png_encode(media.to_hdr(COLOUR // 2 + 60, "pq"))
    (path := tmp_path / "a.png").write_bytes(
        data[:33] + chunk(b"cICP", b"\x09\x10\0\1") + data[33:]
    )
    assert_shows(path, COLOUR // 2 + 60, levels=8)
    assert was_misread(path)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.heic"])
def test_ordinary_images_were_not_misread(tmp_path, name):
    assert not was_misread(media.write_image(tmp_path / name, COLOUR))
    assert not was_misread(tmp_path / "missing.jpg")
