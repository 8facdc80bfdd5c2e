"""Each video is compared with what a player shows."""

import av
import numpy as np
import pytest

from graphshot.errors import BadFileError
from graphshot.pipeline.misread import was_misread
from tests.support import media
from tests.support.media import framed


def write_yuv(path, rgb, red, blue, **tags):
    """``rgb`` in 0 to 1 as lossless 10-bit video, with these shares of red and blue in its luma."""
    luma = rgb @ [red, 1 - red - blue, blue]
    chroma = (rgb[..., 2] - luma) / (2 - 2 * blue), (rgb[..., 0] - luma) / (2 - 2 * red)
    planes = np.dstack([64 + 876 * luma, *(512 + 896 * plane for plane in chroma)])
    frame = av.VideoFrame(*luma.shape[::-1], "yuv444p10le")
    for index, plane in enumerate(frame.planes):
        rows = np.frombuffer(plane, np.uint16).reshape(frame.height, -1)
        rows[:, : frame.width] = planes[..., index].round()
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=frame.width, height=frame.height)
        stream.codec_context.pix_fmt = "yuv444p10le"
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize("curve, transfer", [("pq", 16), ("hlg", 18)])
def test_hdr_is_tone_mapped(tmp_path, curve, transfer):
    picture = media.scene() // 2 + 60
    signal, tags = media.to_hdr(picture, curve) / 65535, {"colorspace": 9, "color_primaries": 9}
    path = write_yuv(tmp_path / "a.mkv", signal, 0.2627, 0.0593, color_trc=transfer, **tags)
    assert abs(framed(path) - framed(picture)).mean() < 2.5
    assert was_misread(path)


@pytest.mark.parametrize(
    "size, red, blue, tags, misread",
    [
        ((1280, 720), 0.2126, 0.0722, {}, True),
        ((720, 1280), 0.2126, 0.0722, {}, True),
        ((480, 640), 0.299, 0.114, {}, False),
        ((1280, 720), 0.299, 0.114, {"colorspace": 6}, False),
        ((64, 64), 0.2126, 0.0722, {"colorspace": 1}, False),
    ],
)
def test_untagged_colour_follows_the_size(tmp_path, size, red, blue, tags, misread):
    path = write_yuv(tmp_path / "a.mkv", media.quadrants(*size) / 255, red, blue, **tags)
    np.testing.assert_allclose(framed(path)[0, 0, 8, [8, 24]], [media.RED, media.GREEN], atol=3)
    assert was_misread(path) == misread


@pytest.mark.parametrize("ink, ground", [(0, 255), (255, 0)])
@pytest.mark.parametrize(
    "name, codec, pix_fmt", [("a.mov", "qtrle", "argb"), ("a.webm", "libvpx-vp9", "yuva420p")]
)
def test_transparent_video_stays_visible(tmp_path, name, codec, pix_fmt, ink, ground):
    path = media.write_video(tmp_path / name, [media.drawing([ink] * 3)] * 3, 25, codec, pix_fmt)
    np.testing.assert_allclose(framed(path)[:, 0, [1, 16], [1, 16], 0], [[ground, ink]] * 3, atol=4)
    assert was_misread(path)


def test_an_unused_channel_for_transparency_was_not_misread(tmp_path):
    opaque = [np.full((32, 32, 4), 255, np.uint8)] * 3
    assert not was_misread(
        media.write_video(tmp_path / "a.webm", opaque, 25, "libvpx-vp9", "yuva420p")
    )


@pytest.mark.parametrize("scale, offset", [(257, 0), (16, 0), (5, 29_000)])
def test_sixteen_bit_grey_video_keeps_its_contrast(tmp_path, scale, offset):
    grey = media.scene()[..., 0]
    frame = av.VideoFrame.from_ndarray(grey * np.uint16(scale) + np.uint16(offset), "gray16le")
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=frame.width, height=frame.height)
        stream.codec_context.pix_fmt = "gray16le"
        container.mux([*stream.encode(frame), *stream.encode()])
    assert abs(framed(path) - framed(grey)).max() <= 5 and was_misread(path) == (scale != 257)


@pytest.mark.parametrize(
    "starts", [(0, 100), (100, 0), (0, 0), (30, 5000, 2), (0, 90_000), (0, 0.1)]
)
def test_a_clock_that_jumps_leaves_no_gap(tmp_path, starts):
    with (path := tmp_path / "joined.ts").open("wb") as joined:
        for number, start in enumerate(starts):
            pictures, times = [media.flat(50 + 60 * number)] * 30, start + np.arange(30) / 25
            part = media.write_video(tmp_path / "a.ts", pictures, times=times, options={"bf": "0"})
            joined.write(part.read_bytes())
    levels = np.repeat(50 + 60 * np.arange(len(starts)), 30)
    np.testing.assert_allclose(framed(path).mean(axis=(1, 2, 3, 4)), levels, atol=3)
    assert was_misread(path) == (starts != (0, 0))


@pytest.mark.parametrize("name, times", [("a.mp4", [0, 1, 2, 40]), ("a.ts", [0, 15, 30, 45])])
def test_a_held_frame_and_a_time_lapse_keep_their_times(tmp_path, name, times):
    path = media.write_video(tmp_path / name, media.counting(4), times=times)
    assert len(framed(path, fps=1)) >= times[-1] and not was_misread(path)


@pytest.mark.parametrize("name, default, level", [("a.ts", None, 200), ("a.mkv", 2, 120)])
def test_the_default_or_largest_stream_is_read(tmp_path, name, default, level):
    sides = {40: 32, 200: 96, 120: 64}
    with av.open(path := tmp_path / name, "w") as container:
        streams = [container.add_stream("h264", 25, width=n, height=n) for n in sides.values()]
        if default:
            streams[default].disposition = av.stream.Disposition.default
        for stream, shade in zip(streams, sides, strict=True):
            for _ in range(5):
                frame = av.VideoFrame.from_ndarray(media.flat(shade, sides[shade]), "rgb24")
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    assert abs(framed(path) - level).max() <= 3 and was_misread(path)


CONTAINERS = {
    "index-first.mp4": {"container_options": {"movflags": "faststart"}},
    "index-last.mp4": {},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "a.mkv": {},
    "a.avi": {"codec": "mpeg4"},
    "a.wmv": {"codec": "wmv2"},
    "a.flv": {"codec": "flv"},
    "a.ts": {},
    "a.mpg": {"codec": "mpeg2video"},
    "a.mxf": {"codec": "mpeg2video"},
    "a.ogv": {"codec": "libvpx"},
    "a.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_an_unfinished_copy_fails_with_or_without_zeros(tmp_path, name):
    path = media.write_video(tmp_path / name, media.noise(60), **CONTAINERS[name])
    data, whole = path.read_bytes(), framed(path, clips=2)
    assert not was_misread(path)
    np.testing.assert_array_equal(
        framed(data + bytes(5000 if name == "a.ogv" else 99_000), clips=2), whole
    )
    for share in (0.31, 0.62, 0.77):
        for size in (0, len(data)):
            path.write_bytes(data[: int(share * len(data))].ljust(size, b"\0"))
            with pytest.raises(BadFileError, match="cut off"):
                framed(path, clips=1)
            assert was_misread(path)


@pytest.mark.parametrize("name, packet", [("a.ts", 188), ("a.mpg", 2048)])
def test_zeros_betray_a_stream_that_was_cut_between_packets(tmp_path, name, packet):
    data = media.write_video(tmp_path / name, media.noise(60), **CONTAINERS[name]).read_bytes()
    with pytest.raises(BadFileError, match="cut off"):
        framed(data[: len(data) // 2 // packet * packet].ljust(len(data), b"\0"))


def test_black_frames_at_the_end_are_not_padding(tmp_path):
    pictures, first = [media.flat(90), *[media.flat(0)] * 9], {"movflags": "faststart"}
    path = tmp_path / "a.mov"
    media.write_video(path, pictures, 25, "rawvideo", "rgb24", container_options=first)
    assert not any(path.read_bytes()[-5000:]) and len(framed(path)) == 10


def test_ordinary_videos_were_not_misread(sample_data):
    paths = sorted((sample_data / "ucf101").rglob("*.avi"))[::30]
    paths += [
        *(sample_data / "hmdb51").rglob("*.avi"),
        *(sample_data / "kinetics400").rglob("*.mp4"),
    ]
    paths += [path for path in (sample_data / "odd-videos").iterdir() if path.suffix != ".mp3"]
    assert paths and not [path.name for path in paths if was_misread(path)]
