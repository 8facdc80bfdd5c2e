"""Inputs from memory, recognition by content, and whose fault an error is."""

import random
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.pipeline import images
from graphshot.pipeline.media import holds_media, is_media, why_unsupported
from graphshot.pipeline.misread import was_misread
from graphshot.pipeline.samples import is_picture
from graphshot.pipeline.video import framer
from tests.support import media
from tests.support.media import framed


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "heic", "avif", "gif"])
def test_bytes_and_pillow_images_give_the_pixels_of_their_file(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = media.write_image(tmp_path / f"a.{suffix}", media.scene(320, 256), exif=exif.tobytes())
    expected = framed(path)
    for source in (str(path), path.read_bytes(), bytearray(path.read_bytes())):
        np.testing.assert_array_equal(framed(source), expected)
    with Image.open(path) as image:
        np.testing.assert_array_equal(framed(image), expected)
        image.load()
        size = image.size
        assert abs(framed(image) - expected).mean() <= {"jpg": 1, "gif": 3}.get(suffix, 0)
        assert image.size == size


def test_an_edited_pillow_image_is_not_taken_for_its_file(tmp_path):
    with Image.open(media.write_image(tmp_path / "a.png", media.flat(10))) as image:
        image.paste((200, 200, 200), (0, 0, 32, 32))
        assert (framed(image) == 200).all()


def test_arrays_are_pictures_or_frames(tmp_path):
    path = media.write_image(tmp_path / "a.png", media.scene())
    np.testing.assert_array_equal(framed(media.scene()), framed(path))
    np.testing.assert_array_equal(framed(media.scene()[:, ::-1]), framed(path)[..., ::-1, :])
    video = media.write_counting(tmp_path / "a.mp4", 20)
    for frames in (np.array(media.counting(20)), media.counting(20), video.read_bytes()):
        np.testing.assert_array_equal(framed(frames, frames=8), framed(video, frames=8))
        assert not is_picture(frames)
    assert is_picture(media.scene()) and is_picture(path.read_bytes())


@pytest.mark.parametrize(
    "source, reason",
    [
        (np.zeros((8, 8, 3), np.float32), "float32"),
        (np.zeros((3, 8, 8), np.uint8), r"\(3, 8, 8\)"),
        (np.zeros((2, 2, 8, 8, 3), np.uint8), "no picture"),
        (np.zeros((0, 8, 3), np.uint8), "no pixels"),
        (np.zeros((0, 8, 8, 3), np.uint8), "no frames"),
        (None, "NoneType"),
        (b"", "empty"),
        (b"some words", "not a readable"),
        ("nowhere.jpg", "No such file"),
    ],
)
def test_wrong_input_is_explained(source, reason):
    with pytest.raises(BadFileError, match=reason):
        framed(source)


def test_the_content_decides_and_not_the_ending(tmp_path):
    picture = media.write_image(tmp_path / "a.png", media.scene())
    for path in (picture, media.write_counting(tmp_path / "a.mp4", 4)):
        for name in ("b.jpg", "b.mov", "b", "b.bin"):
            (copy := tmp_path / name).write_bytes(path.read_bytes())
            assert holds_media(copy)
            np.testing.assert_array_equal(framed(copy), framed(path))
    (tmp_path / "notes").write_text("Good morning\n" * 200)
    assert not holds_media(tmp_path / "notes")


@pytest.mark.parametrize(
    "name, codec, pix_fmt, container",
    [
        ("camcorder.MOD", "mpeg2video", "yuv420p", "vob"),
        ("recording", "mpeg2video", "yuv420p", "mpegts"),
        ("a.265", "libx265", "yuv420p", "hevc"),
        ("a.mjpeg", "mjpeg", "yuvj420p", "mjpeg"),
    ],
)
def test_less_common_endings_are_read(tmp_path, name, codec, pix_fmt, container):
    pictures = [media.scene()] * 10
    path = media.write_video(tmp_path / name, pictures, 25, codec, pix_fmt, format=container)
    assert is_media(name) or holds_media(path)
    assert len(framed(path)) == 10 and abs(framed(path) - framed(media.scene())).mean() < 5


def test_camera_raw_is_refused_and_not_read_by_its_preview(tmp_path):
    assert "camera raw" in why_unsupported("IMG_1.NEF") and not why_unsupported("a.jpg")
    tifffile.imwrite(tmp_path / "a", media.scene(), extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with pytest.raises(BadFileError, match="camera raw"):
        framed((tmp_path / "a").read_bytes())


def test_a_bug_of_ours_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "as_shown", lambda image: [][0])
    monkeypatch.setattr(framer, "is_hdr", lambda frame: [][0])
    picture = media.write_image(tmp_path / "a.png", media.scene())
    for path in (picture, media.write_counting(tmp_path / "a.mp4", 2)):
        with pytest.raises(IndexError):
            framed(path)


def write_samples(folder):
    frames = [Image.fromarray(picture[:16, :16]) for picture in media.noise(3)]
    for suffix in ("jpg", "png", "webp", "tif", "bmp", "avif"):
        frames[0].save(folder / f"still.{suffix}")
    for suffix in ("png", "webp", "tif", "gif"):
        frames[0].save(folder / f"moving.{suffix}", save_all=True, append_images=frames[1:])
    deep = np.random.default_rng(0).normal(size=(2, 5, 8, 8)).astype(np.float32)
    tifffile.imwrite(folder / "bands.tif", deep, photometric="minisblack", planarconfig="separate")
    for suffix, codec in {"mp4": "h264", "mkv": "h264", "avi": "mpeg4", "wmv": "wmv2"}.items():
        media.write_video(folder / f"a.{suffix}", [media.flat(9)] * 3, codec=codec)
    return sorted(folder.iterdir())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_bytes_raise_nothing_but_bad_file_errors(tmp_path):
    chance, rounds, read = random.Random(0), 20, 0
    for path in write_samples(tmp_path):
        whole = path.read_bytes()
        for _ in range(rounds):
            data = bytearray(whole[: chance.choice([None, None, chance.randrange(len(whole))])])
            for _ in range(3 if data else 0):
                data[chance.randrange(min(len(data), 600))] = chance.choice([0, 1, 2, 3, 17, 255])
            path.write_bytes(data)
            assert was_misread(path) in (True, False)
            with suppress(BadFileError):
                read += framed(path, clips=2).shape[1:] == (1, 32, 32, 3)
    assert read > rounds
