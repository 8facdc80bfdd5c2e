"""The real device against the CPU. These tests run only where there is an NVIDIA GPU."""

import logging
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import graphshot
from graphshot.errors import BadFileError
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.runtime.feeding import start_accelerator
from graphshot.pipeline.video.hardware import CPU_ONLY, Accelerator
from graphshot.pipeline.video.reader import open_video
from graphshot.trainer.papers.episodic.conv4 import train_encoder
from graphshot.trainer.papers.transfer import recipes
from tests.support import media

GPU = "cuda:0"
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU")


@pytest.fixture(autouse=True)
def no_path_is_given_up(caplog):
    yield
    warned = [one for one in caplog.get_records("call") if one.levelno >= logging.WARNING]
    assert not [one.message for one in warned if one.message.startswith("Not using")]


@pytest.fixture(scope="module")
def videos(sample_data):
    ucf, kinetics = (
        sorted((sample_data / name).rglob(pattern))[:4]
        for name, pattern in [("ucf101", "*.avi"), ("kinetics400", "*.mp4")]
    )
    odd = [path for path in (sample_data / "odd-videos").iterdir() if path.suffix != ".mp3"]
    return [*ucf, *kinetics, *odd]


def test_extract_stores_the_cpus_vectors(videos, tmp_path):
    (tmp_path / "videos").mkdir()
    for video in videos:
        shutil.copy(video, tmp_path / "videos")

    def vectors(**options):
        store = tmp_path / options["device"][:3]
        done = graphshot.extract(tmp_path / "videos", store=store, backbone="i3d", **options)
        assert (done.device, done.failed) == (options["device"], [])
        return graphshot.load_features(store=store).vectors

    exact = vectors(device="cpu", precision="float32", clips=2)
    assert media.cosines(vectors(device=GPU, clips=2), exact).min() > 0.999


@pytest.mark.parametrize("backbone", ["i3d", "xclip", "siglip2", "dinov2", "motion", "mover"])
def test_threads_get_the_same_vectors_alone_and_in_batches(videos, backbone):
    encoder, few = Encoder(backbone, device=GPU), videos[:3]
    assert encoder.device == GPU
    exact = Encoder(backbone, device=GPU, precision="float32").encode(few)
    with ThreadPoolExecutor(8) as pool:
        crowded = np.vstack([*pool.map(encoder.encode, few * 8)])
    alone = np.vstack([encoder.encode(video) for video in few])
    assert media.cosines(np.vstack([alone, crowded]), np.tile(exact, (9, 1))).min() > 0.999


def frames_of(path, accelerator):
    try:
        with open_video(path, accelerator=accelerator) as video:
            frames = video.frames(range(len(video.times)))
            return np.stack([frame.to_ndarray(format="rgb24") for frame in frames])
    except BadFileError as error:
        return str(error)


@pytest.mark.parametrize("codec", ["h264", "hevc", "vp9"])
@pytest.mark.parametrize("damaged", [False, True])
def test_the_hardware_decoder_gives_the_cpus_frames_and_verdict(tmp_path, codec, damaged):
    pictures = [np.roll(media.scene(640, 360), 5 * number, 1) for number in range(40)]
    path = media.write_video(tmp_path / "a.mp4", pictures, codec=codec)
    if damaged:
        data = np.fromfile(path, np.uint8)
        data[len(data) // 2 : len(data) * 3 // 4 : 50] ^= 0x55
        data.tofile(path)
    decoder = start_accelerator.__wrapped__(GPU).decoder
    found = frames_of(path, Accelerator(decoder=decoder))
    np.testing.assert_array_equal(found, frames_of(path, CPU_ONLY))
    assert damaged or decoder.decoded == 1


def test_a_crowded_gpu_goes_on_with_smaller_batches(videos, caplog):
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved(GPU) + 1.5e9
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info(GPU)[1], GPU)
    try:
        crowded = Encoder("i3d", device=GPU).encode(videos[:4])
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, GPU)
    assert "Out of GPU memory" in caplog.text
    assert media.cosines(crowded, Encoder("i3d", device=GPU).encode(videos[:4])).min() > 0.9999


def scores(tmp_path, **options):
    trainings = (
        graphshot.train(out=tmp_path / one[:3], device=one, **options) for one in (GPU, "cpu")
    )
    return [[score.mean for score in training.results] for training in trainings]


@pytest.mark.parametrize("method", ["auto", "adaptive-gcn"])
def test_a_citation_network_scores_as_on_the_cpu(sample_data, tmp_path, method):
    root = shutil.copytree(sample_data / "planetoid/Cora", tmp_path / "planetoid/Cora").parent
    on_gpu, on_cpu = scores(tmp_path, dataset="cora", root=root, method=method, seeds=1)
    assert on_gpu == pytest.approx(on_cpu, abs=1)


@pytest.mark.parametrize("network", ["deep", "glcn"])
def test_the_class_graph_scores_as_on_the_cpu(sample_data, tmp_path, monkeypatch, network):
    monkeypatch.setattr(recipes, "PAPER", replace(recipes.PAPER, network=network, epochs=40))
    reference, store = sample_data / "reference/ucf101-i3d.npz", tmp_path / "store"
    graphshot.import_features(reference, store=store, dataset="ucf101", backbone="i3d")
    on_gpu, on_cpu = scores(
        tmp_path, store=store, kg="v-kg", few_shot=True, recipe="paper", seeds=1
    )
    assert on_gpu == pytest.approx(on_cpu, abs=8)  # One of the 84 test clips is 1.2 points.


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_few_shot_gnn_scores_as_on_the_cpu(sample_data, tmp_path, recipe):
    reference, store = sample_data / "reference/mini-imagenet-dinov2.npz", tmp_path / "store"
    graphshot.import_features(reference, store=store, dataset="mini-imagenet", backbone="dinov2")
    on_gpu, on_cpu = scores(tmp_path, store=store, kg="wordnet", recipe=recipe, episodes=1000)
    assert on_gpu == pytest.approx(on_cpu, abs=2)


@pytest.mark.parametrize("end_to_end", [False, True])
def test_conv4_learns_and_its_weights_run_on_the_cpu(sample_data, tmp_path, end_to_end):
    root, weights = tmp_path / "images", tmp_path / "conv4.safetensors"
    with zipfile.ZipFile(sample_data / "mini-imagenet/mini-imagenet-60.zip") as archive:
        archive.extractall(root)
    options = {"dataset": "mini-imagenet", "epochs": 10, "episodes": 500, "device": GPU}
    training = train_encoder(root, out=weights, end_to_end=end_to_end, **options)
    assert min(one.mean for one in training.results if "class-mean" in one.method) > 28
    pictures = [Image.open(path) for path in sorted(root.rglob("*.jpg"))[::500]]
    encoders = (Encoder("conv4", weights=weights, device=one) for one in (GPU, "cpu"))
    assert media.cosines(*(encoder.encode(pictures) for encoder in encoders)).min() > 0.999
