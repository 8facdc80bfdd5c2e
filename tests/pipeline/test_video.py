import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphshot.errors import BadFileError
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.video import reader
from graphshot.pipeline.video.clips import plan_clips
from graphshot.pipeline.video.container import OPEN
from tests.support import media
from tests.support.plugin import BRIGHTNESS, PIXELS


def clips_of(path, backbone=BRIGHTNESS, **sampling):
    settings = Settings(backbone.name, **{"clip_frames": 8, "fps": 25} | sampling)
    with open_samples(path, [backbone], settings) as samples:
        return [inputs[0][0] for inputs in samples.read(0)], samples.times


def numbers_of(path, **sampling):
    clips, times = clips_of(path, **sampling)
    return [media.frame_numbers(clip.mean(axis=(1, 2, 3))) for clip in clips], times


def corners(path):
    picture = clips_of(path, PIXELS)[0][0]
    return picture[[1, 1, 6, 6], [1, 6, 1, 6]].astype(int)


def decode_all(path):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


UPRIGHT = [media.RED, media.GREEN, media.BLUE, media.WHITE]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_clips_cover_the_video_and_the_last_ends_with_it(tmp_path, suffix):
    numbers, times = numbers_of(media.write_counting(tmp_path / f"a.{suffix}", 20))
    assert numbers == [[*range(0, 8)], [*range(8, 16)], [*range(12, 20)]]
    np.testing.assert_allclose(times, [[0, 0.32], [0.32, 0.64], [0.48, 0.8]], atol=1e-3)


@pytest.mark.parametrize("frames, expected", [(1, [0] * 8), (3, [0, 1, 2, 0, 1, 2, 0, 1])])
def test_a_short_video_loops(tmp_path, frames, expected):
    assert numbers_of(media.write_counting(tmp_path / "a.mp4", frames))[0] == [expected]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_few_clips_are_spread_evenly(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(reader, "KEPT_PIXELS", 0)
    path = media.write_counting(tmp_path / f"a.{suffix}", 120)
    assert numbers_of(path, clips=3)[0] == [[*range(n, n + 8)] for n in (0, 56, 112)]
    assert numbers_of(path, clips=1)[0] == [[*range(56, 64)]]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv", "avi"])
@pytest.mark.parametrize("gop", ["open-gop=0", "open-gop=1"])
def test_seeking_gives_the_frames_that_plain_decoding_gives(tmp_path, suffix, gop):
    pictures = [np.roll(media.quadrants(), shift, axis=1) for shift in range(200)]
    options = {"x264-params": f"keyint=24:bframes=3:b-adapt=0:scenecut=0:{gop}"}
    path = media.write_video(tmp_path / f"a.{suffix}", pictures, options=options)
    plain = decode_all(path)
    wanted = [1, 47, 48, 95, 96, 143, 170, 199]
    with reader.open_video(path) as video:
        for number, frame in zip(wanted, video.frames(wanted), strict=True):
            np.testing.assert_array_equal(frame.to_ndarray(format="rgb24"), plain[number])


@pytest.mark.parametrize(
    "name, codec, pix_fmt, most",
    [
        ("a.ts", "h264", "yuv420p", 40),
        ("a.avi", "mjpeg", "yuvj420p", 2),
        ("a.mov", "prores", "yuv422p10le", 2),
    ],
)
def test_no_more_is_decoded_than_needed(tmp_path, monkeypatch, name, codec, pix_fmt, most):
    monkeypatch.setattr(reader, "KEPT_PIXELS", 0)
    path = media.write_video(tmp_path / name, media.counting(100), 25, codec, pix_fmt)
    with reader.open_video(path) as video:
        found = [frame.to_ndarray(format="rgb24") for frame in video.frames([10, 25])]
        assert video._decoded <= most and len(video.times) == 100
    np.testing.assert_array_equal(found, decode_all(path)[[10, 25]])


def test_a_broadcast_may_start_between_key_frames(tmp_path):
    options = {"qp": "0", "x264-params": "keyint=10:scenecut=0"}
    data = media.write_counting(tmp_path / "a.ts", 40, options=options).read_bytes()
    (path := tmp_path / "late.ts").write_bytes(data[188 * 9 :])
    assert numbers_of(path)[0][0] == [*range(10, 18)]


def test_stride_one_centres_a_clip_on_each_frame(tmp_path):
    numbers, _ = numbers_of(media.write_counting(tmp_path / "a.mp4", 12), stride=1, clip_frames=5)
    assert [clip[2] for clip in numbers] == [*range(12)]
    assert numbers[0] == [0, 0, 0, 1, 2] and numbers[6] == [4, 5, 6, 7, 8]


@pytest.mark.parametrize("fps", [60, 240])
def test_fast_video_is_sampled_by_time(tmp_path, fps):
    path = media.write_counting(tmp_path / "a.mp4", 120, fps=fps)
    assert numbers_of(path)[0][0] == [int((k / 25 + 1e-3) * fps) for k in range(8)]
    assert numbers_of(path, fps=None)[0][0] == [*range(8)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_variable_rate_and_late_start(tmp_path, suffix):
    times = 5 + np.array([0, 0.04, 0.2, 0.24, 0.28, 0.32, 0.56, 0.6])
    numbers, clip_times = numbers_of(media.write_counting(tmp_path / f"a.{suffix}", 8, times=times))
    assert numbers[0] == [0, 1, 1, 1, 1, 2, 3, 4]
    np.testing.assert_allclose(clip_times[0], [0, 0.32], atol=1e-3)


@pytest.mark.parametrize("claimed", [0, 5, 500])
def test_a_wrong_frame_count_in_the_header_is_ignored(tmp_path, claimed):
    path = media.write_counting(tmp_path / "a.avi", 16)
    data = bytearray(path.read_bytes())
    for offset in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[offset : offset + 4] = claimed.to_bytes(4, "little")
    path.write_bytes(data)
    assert numbers_of(path)[0] == [[*range(8)], [*range(8, 16)]]


def test_a_stream_without_timestamps_is_counted(tmp_path):
    numbers, _ = numbers_of(media.write_counting(tmp_path / "a.h264", 16))
    assert numbers == [[*range(8)], [*range(8, 16)]]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_is_applied(tmp_path, degrees):
    stored = np.rot90(media.quadrants(64, 48), -degrees // 90)
    path = media.write_video(
        tmp_path / "a.mp4", [stored] * 3, configure=lambda s: s.set_display_rotation(degrees)
    )
    np.testing.assert_allclose(corners(path), UPRIGHT, atol=25)


def test_non_square_pixels_are_stretched(tmp_path):
    shown = np.concatenate([media.flat(0, 64), media.quadrants(), media.flat(0, 64)], axis=1)

    def configure(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3)

    path = media.write_video(tmp_path / "a.mp4", [shown[:, ::3]] * 3, configure=configure)
    np.testing.assert_allclose(corners(path), UPRIGHT, atol=40)


@pytest.mark.parametrize(
    "name, codec, pix_fmt, size",
    [
        ("a.webm", "libvpx", "yuv420p", 64),
        ("a.webm", "libvpx-vp9", "yuv420p", 63),
        ("a.mkv", "libsvtav1", "yuv420p", 64),
        ("a.mp4", "libx265", "yuv420p10le", 64),
        ("a.mp4", "h264", "yuv444p", 63),
        ("a.ts", "mpeg2video", "yuv420p", 64),
        ("a.gif", "gif", "rgb8", 64),
    ],
)
def test_codecs(tmp_path, name, codec, pix_fmt, size):
    video = tmp_path / name, [media.quadrants(size, size)] * 9, 25, codec, pix_fmt
    # As root, SVT-AV1 makes its caller real-time. Later processes would inherit that and hang.
    with ThreadPoolExecutor(1) as thread:
        path = thread.submit(media.write_video, *video).result()
    np.testing.assert_allclose(corners(path), UPRIGHT, atol=30)


def test_grey_video(tmp_path):
    path = media.write_counting(tmp_path / "a.mkv", 8, codec="ffv1", pix_fmt="gray", options={})
    assert numbers_of(path)[0] == [[*range(8)]]


def test_size_changing_midway(tmp_path):
    small = media.write_video(tmp_path / "small.h264", [media.flat(40, 32)] * 8)
    large = media.write_video(tmp_path / "large.h264", [media.flat(200, 96)] * 8)
    (path := tmp_path / "both.h264").write_bytes(small.read_bytes() + large.read_bytes())
    np.testing.assert_allclose([clip.mean() for clip in clips_of(path)[0]], [40, 200], atol=3)


def test_tags_that_are_not_utf8(tmp_path):
    def configure(stream):
        stream.container.metadata["title"] = "cafe"

    path = media.write_counting(tmp_path / "a.avi", 8, configure=configure)
    assert b"cafe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert numbers_of(path)[0] == [[*range(8)]]


def test_4k(tmp_path):
    pictures, options = [media.quadrants(3840, 2160)] * 2, {"preset": "ultrafast"}
    path = media.write_video(tmp_path / "a.mp4", pictures, options=options)
    np.testing.assert_allclose(corners(path), UPRIGHT, atol=40)


def test_frames_do_not_pile_up(tmp_path):
    from graphshot.pipeline.backbones import get_backbone

    def peak(frames):
        path = media.write_counting(tmp_path / f"{frames}.mp4", frames)
        tracemalloc.start()
        with open_samples(path, [get_backbone("i3d")], Settings("", clip_frames=16)) as samples:
            alive = [
                len(av_frames()) for n, _ in enumerate(samples.read(0)) if n == frames // 16 - 1
            ]
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size, alive[0]

    def av_frames():
        import gc

        return [item for item in gc.get_objects() if type(item) is av.VideoFrame]

    (short_bytes, short_frames), (long_bytes, long_frames) = peak(64), peak(640)
    assert long_bytes < 1.2 * short_bytes and 0 < long_frames <= short_frames


@pytest.mark.parametrize(
    "contents, reason", [(b"", "empty"), (b"<!DOCTYPE html><p>Not found", "not a readable video")]
)
def test_files_that_are_no_video(tmp_path, contents, reason):
    (path := tmp_path / "a.mp4").write_bytes(contents)
    with pytest.raises(BadFileError, match=reason):
        clips_of(path)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    "name, options",
    [
        ("index-last.mp4", {}),
        ("index-first.mp4", {"container_options": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.flv", {"codec": "flv"}),
        ("a.ts", {}),
        ("a.mpg", {"codec": "mpeg2video"}),
        ("a.gif", {"codec": "gif", "pix_fmt": "rgb8"}),
    ],
)
def test_a_file_cut_off_partway_fails(tmp_path, name, options, share):
    path = media.write_video(tmp_path / name, media.noise(60), **options)
    assert clips_of(path, clips=1)[0]
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) + 1])
    with pytest.raises(BadFileError, match="cut off"):
        clips_of(path, clips=1)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, text):
    media.write_video(tmp_path / "real.ts", media.noise(8))
    (path := tmp_path / "list.mp4").write_text(text)
    with pytest.raises(BadFileError, match="not a readable video"):
        clips_of(path)


def test_the_odd_videos(sample_data):
    for path in sorted((sample_data / "odd-videos").iterdir()):
        if path.suffix == ".mp3":
            with pytest.raises(BadFileError, match="no video stream"):
                clips_of(path)
            continue
        with av.open(path, **OPEN) as container:
            frames = sum(1 for _ in container.decode(video=0))
        clips, _ = clips_of(path, fps=None)
        assert len(clips) == -(-frames // 8), path.name


@given(st.integers(1, 300), st.integers(1, 70), st.sampled_from([None, 10.0, 25.0, 50.0]))
def test_clips_cover_every_moment(frames, length, fps):
    clips = plan_clips(
        np.arange(frames) / 25, frames / 25, Settings("", clip_frames=length, fps=fps)
    )
    assert clips.times[0, 0] == 0 and clips.times[-1, 1] == frames / 25
    assert (clips.times[1:, 0] <= clips.times[:-1, 1]).all()
    used = np.concatenate([clips.frames(clip, None) for clip in range(len(clips))])
    assert len(used) == length * len(clips) and set(used) == set(clips.shown)
