"""The GPU's code on CPU tensors, against the CPU's own path. Faults are simulated."""

import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import av
import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.backbones.registry import plug_in_code
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.runtime import cpu, gpu, start
from graphshot.pipeline.runtime.feeding import scale
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.sampling import choose_settings
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.video import reader
from graphshot.pipeline.video.hardware import CPU_ONLY, Accelerator, HardwareDecoder
from tests.support import media

CPU = torch.device("cpu")
INPUTS = [np.array([n, 100, 7], np.uint8) for n in (3, 250)]
SCALER = partial(scale, CPU, None)


class Network(torch.nn.Module):
    """``fault`` changes its output, given whether this is a device's copy in float16."""

    def __init__(self, fault):
        super().__init__()
        self.register_buffer("one", torch.ones(1))
        self.fault, self.original = fault, id(self)

    def forward(self, pixels):
        vectors = (pixels * self.one).float()
        half = self.one.dtype == torch.float16
        return vectors if id(self) == self.original else self.fault(vectors, half)


def fail(message):
    raise RuntimeError(message)


@pytest.fixture
def said(monkeypatch):
    lines = []
    for module in (gpu, start):
        monkeypatch.setattr(
            module.log, "warning", lambda text, *values: lines.append(text % values)
        )
    return lines


@pytest.mark.parametrize(
    "fault, precision",
    [
        (lambda v, half: v, "float16"),
        (lambda v, half: v * torch.inf if half else v, "float32"),
        (lambda v, half: v * 2 if half else v, "float32"),
        (lambda v, half: v.roll(1, 0) if half else v, "float32"),
        (lambda v, half: fail("not implemented for 'Half'") if half else v, "float32"),
        (lambda v, half: v.flip(1), None),
    ],
)
def test_a_path_that_disagrees_gives_way_to_the_next_safer(said, fault, precision):
    runner = gpu.gpu_runner(Network(fault), INPUTS, "cpu", half=True)
    assert (runner and runner.precision) == precision
    assert len(said) == ["float16", "float32", None].index(precision)
    if runner:
        np.testing.assert_array_equal(runner.run(INPUTS), INPUTS)


def test_the_cpu_takes_over_when_no_path_agrees(monkeypatch):
    (settings,) = choose_settings([get_backbone("small")])
    monkeypatch.setattr(gpu, "gpu_runner", lambda *_: None)
    assert start.start_runner(settings, "mps", True).device == "cpu"


def test_bfloat16_is_checked_once_and_dropped_if_it_differs(said, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHSHOT_CACHE", str(tmp_path))
    small = replace(get_backbone("small"), bfloat16=True)
    monkeypatch.setattr(start, "get_backbone", lambda _: small)
    monkeypatch.setattr(cpu, "has_bfloat16", lambda: True)
    (settings,) = choose_settings([small])
    for verdict, precision in [(False, "float32"), (True, "bfloat16"), (False, "bfloat16")]:
        monkeypatch.setattr(start, "agrees", lambda *_, verdict=verdict: verdict)
        assert start.start_runner(settings, "cpu", True).precision == precision
    assert len(said) == 1


def test_a_conversion_depends_on_a_plug_ins_code(tmp_path, monkeypatch):
    (about := tmp_path / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[graphshot.backbones]\nmine = my_nets:BACKBONE\n")
    (tmp_path / "my_nets").mkdir()
    (tmp_path / "my_nets/layers.py").write_text("WIDTH = 1")
    monkeypatch.syspath_prepend(tmp_path)
    before = plug_in_code("mine")
    (tmp_path / "my_nets/layers.py").write_text("WIDTH = 2")
    assert plug_in_code("mine") != before and plug_in_code("i3d") == []


@pytest.mark.parametrize(
    "message",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "GET was unable to find an engine to execute this computation",
    ],
)
def test_batches_halve_when_memory_runs_out(message):
    samples = [np.array([n], np.uint8) for n in range(11)]
    batches = gpu.Batches(lambda x: fail(message) if len(x) > 3 else x.float(), CPU, limit=16)
    assert batches(samples).ravel().tolist() == [*range(11)] and batches.limit == 2
    with pytest.raises(GraphshotError, match="out of memory"):
        gpu.Batches(lambda _: fail(message), CPU, limit=16)(samples)


def test_a_sticky_error_is_the_devices_fault(monkeypatch):
    network = Network(lambda *_: fail("CUDA error: an illegal memory access\nFor debugging…"))
    monkeypatch.setattr(torch, "ones", lambda *_, **__: fail("CUDA error"))
    with pytest.raises(GraphshotError, match=r"failed \(CUDA error: an illegal memory access\)"):
        gpu.gpu_runner(network, INPUTS, "cpu", half=True)


@pytest.mark.parametrize("graph", ["sound", "stale", "unrecordable"])
def test_a_graph_is_checked_before_it_is_used(said, monkeypatch, graph):
    def record(network, example, device):
        if graph == "unrecordable":
            fail("operation not permitted when stream is capturing")
        return lambda samples: np.float32([example] if graph == "stale" else samples)

    monkeypatch.setattr(gpu, "record_graph", record)
    alone = gpu.Alone(gpu.Batches(torch.Tensor.float, CPU, 4), INPUTS, np.float32(INPUTS))
    np.testing.assert_array_equal([alone([one])[0] for one in INPUTS], INPUTS)
    assert len(said) == (graph != "sound")


def write_pan(path, size=(320, 240), frames=8, **options):
    photo = np.asarray(Image.fromarray(load_sample_images().images[0]).resize(size))
    return media.write_video(path, [np.roll(photo, 3 * n, 1) for n in range(frames)], **options)


def clips_of(path, accelerator, framing=Framing(48, 56)):  # noqa: B008
    backbone = replace(get_backbone("brightness"), framing=framing)
    sampling = Settings("", clip_frames=8, fps=25)
    with open_samples(path, [backbone], sampling, accelerator=accelerator) as samples:
        return np.array([clip[0][0] for clip in samples.read(0)], dtype=int)


def tag(**tags):
    return lambda stream: [setattr(stream.codec_context, *pair) for pair in tags.items()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": (96, 128)},
        {"size": (1280, 720), "options": {"preset": "ultrafast"}},
        {"size": (341, 255), "codec": "vp9", "options": {"deadline": "realtime"}},
        {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
        {"configure": tag(colorspace=1, color_range=2)},
        {"configure": lambda stream: stream.set_display_rotation(90)},
    ],
    ids=["plain", "enlarged", "untagged HD", "odd", "JPEG", "full BT.709", "rotated"],
)
def test_the_device_resizes_and_converts_as_ffmpeg_does(tmp_path, options):
    path = write_pan(tmp_path / "a.mkv", **options)
    for framing in (Framing(224, 256), Framing(224, 224), Framing(224, None, "bicubic")):
        fast, usual = (clips_of(path, one, framing) for one in (Accelerator(SCALER), CPU_ONLY))
        assert 0 < np.abs(fast - usual).mean() < 0.05  # Not 0, or FFmpeg made both.


def test_the_whole_device_path_gives_the_cpus_vectors(sample_data):
    (settings,) = choose_settings([backbone := get_backbone("i3d")], clips=1, clip_frames=9)
    path = sample_data / "ucf101/UCF-101/Archery/v_Archery_g01_c06.avi"
    with open_samples(path, [backbone], settings, accelerator=Accelerator(SCALER)) as samples:
        pixels = next(samples.read(0))[0][0]
    vector = gpu.Batches(start.torch_network(settings), CPU, 1)([pixels])
    usual = Encoder([settings], device="cpu", precision="float32").encode(path)
    assert media.cosines(vector, usual) > 0.9999


@pytest.mark.parametrize(
    "scaler", [lambda *job: SCALER(*job)[..., ::-1], lambda *_: fail("CUDA out of memory")]
)
def test_ffmpeg_takes_over_from_a_device_that_resizes_wrongly(tmp_path, scaler):
    path = write_pan(tmp_path / "a.mp4", frames=20)
    np.testing.assert_array_equal(clips_of(path, Accelerator(scaler)), clips_of(path, CPU_ONLY))


def test_a_backbone_that_needs_exact_pixels_gets_ffmpegs(tmp_path):
    (settings,) = choose_settings([mover := get_backbone("mover")])
    accelerator = Accelerator(lambda *_: pytest.fail("resized on the device"))
    path = write_pan(tmp_path / "a.mp4")
    with open_samples(path, [mover], settings, accelerator=accelerator) as samples:
        assert len([*samples.read(0)]) == 1


@pytest.fixture
def nvdec(monkeypatch):
    """Makes a decoder that gives NV12 frames as the hardware does, through ``fault``."""
    real_open, real_decode = reader.open_container, reader.Video._decode

    def make(fault):
        opened = []
        monkeypatch.setattr(
            reader, "open_container", lambda file, hw=None: opened.append(hw) or real_open(file)
        )

        def decode(video, wanted=None):
            frames = real_decode(video, wanted)
            return fault(f.reformat(format="nv12") for f in frames) if opened[-1] else frames

        monkeypatch.setattr(reader.Video, "_decode", decode)
        return HardwareDecoder(lambda: nullcontext("hardware"))

    return make


def breaks_off(frames):
    yield from (next(frames) for _ in range(11))
    raise av.FFmpegError(5, "the decoder failed")


def darkens(frames):
    for frame in frames:
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        yield frame


@pytest.mark.parametrize(
    "fault, whole",
    [
        (iter, 1),
        (breaks_off, 0),
        (darkens, 0),
        (lambda frames: (frame for n, frame in enumerate(frames) if n != 5), 0),
        (lambda frames: iter(()), 0),
    ],
)
def test_a_hardware_decoder_never_changes_a_frame(tmp_path, nvdec, fault, whole):
    path = write_pan(tmp_path / "a.mp4", (1280, 96), frames=20)  # Untagged HD.
    expected, decoder = clips_of(path, CPU_ONLY), nvdec(fault)
    np.testing.assert_array_equal(clips_of(path, Accelerator(decoder=decoder)), expected)
    assert decoder.decoded == whole


def test_without_a_driver_the_cpu_decodes(tmp_path):
    path = write_pan(tmp_path / "a.mp4")
    decoder = HardwareDecoder(lambda: nullcontext(av.codec.hwaccel.HWAccel("cuda", "99")))
    found = clips_of(path, Accelerator(decoder=decoder))
    assert (found == clips_of(path, CPU_ONLY)).all() and not decoder.decoded


def test_each_kind_of_video_goes_to_its_faster_decoder(monkeypatch):
    clock, frame = [0], av.VideoFrame.from_ndarray(media.flat(9))
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def decode(seconds, numbers, hardware):
        for _ in numbers:
            clock[0] += seconds if hardware else 10
            yield frame

    decoder = HardwareDecoder(lambda: nullcontext("hardware"))
    for kind, seconds, total in [("small", 50, 1), ("large", 2, 10)]:
        for _ in range(10):
            assert len([*decoder.frames(kind, range(20), partial(decode, seconds))]) == 20
        assert decoder.decoded == total
