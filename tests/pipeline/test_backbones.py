import http.server
import os
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image

import graphshot
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import get_backbone, pretraining_head, text_vectors
from graphshot.pipeline.cache import download, file_hash
from graphshot.pipeline.runtime.gpu import Batches
from graphshot.pipeline.runtime.start import start_runner, torch_network
from graphshot.pipeline.samples import open_samples
from graphshot.pipeline.sampling import choose_settings
from tests.support import media

CLIP = "ucf101/UCF-101/Archery/v_Archery_g01_c06.avi"


def link_videos(sample_data, root, paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(sample_data / "ucf101/UCF-101" / path)
    return root


def test_i3d_matches_the_reference(sample_data, workdir):
    reference = np.load(sample_data / "reference/ucf101-i3d.npz")
    rows = np.unique([*range(0, 300, 37), reference["frame_counts"].argmin()])
    root = link_videos(sample_data, workdir / "ucf", reference["paths"][rows])
    graphshot.extract(root, dataset="ucf101", clips=1, fps="native")
    features = graphshot.load_features()
    assert features.paths.tolist() == reference["paths"][rows].tolist()
    assert media.cosines(features.vectors, reference["features"][rows]).min() >= 0.995


def test_i3d_names_half_of_the_kinetics_sample(sample_data, workdir):
    graphshot.extract(sample_data / "kinetics400", dataset="kinetics400", clips=1, fps="native")
    features = graphshot.load_features()
    head = pretraining_head(features.settings[0])
    assert [*head.names] == (sample_data / "kinetics400/label_map.txt").read_text().splitlines()
    guesses = np.array(head.names)[(features.vectors @ head.rows.T + head.bias).argmax(axis=1)]
    assert len(features) == 20 and (guesses == features.labels).sum() >= 10


@pytest.mark.parametrize(
    "name, clip_frames",
    [("i3d", 9), ("xclip", 64), ("siglip", 64), ("dinov2", 64), ("timm:resnet18.a1_in1k", 64)],
)
def test_every_runtime_agrees_with_pytorch(sample_data, name, clip_frames):
    backbone = get_backbone(name)
    (settings,) = choose_settings([backbone], clips=1, clip_frames=clip_frames)
    with open_samples(sample_data / CLIP, [backbone], settings) as samples:
        pixels = next(samples.read(0))[0][0]
    expected = Batches(torch_network(settings), torch.device("cpu"), 1)([pixels])[0]
    assert backbone.width in (None, len(expected))
    for half, agreement in [(False, 0.99999), (True, 0.999)]:
        assert (
            media.cosines(start_runner(settings, "cpu", half).run([pixels])[0], expected)
            > agreement
        )


def test_i3d_r50_gives_the_input_of_pytorchvideos_classifier(tmp_path):
    """With an untrained network in the published file's layout."""
    from pytorchvideo.models.hub import i3d_r50

    torch.manual_seed(0)
    model = i3d_r50().eval()
    torch.save({"model_state": model.state_dict()}, tmp_path / "r50.pyth")
    (settings,) = choose_settings([get_backbone("i3d-r50")], weights=tmp_path / "r50.pyth")
    pixels = np.stack([media.quadrants(256, 256)] * 8)
    vector, head = start_runner(settings, "cpu", True).run([pixels])[0], pretraining_head(settings)
    with torch.no_grad():
        logits = model(((torch.tensor(pixels) / 255 - 0.45) / 0.225).permute(3, 0, 1, 2)[None])
    np.testing.assert_allclose(head.rows @ vector + head.bias, logits[0], atol=1e-3)


def test_dinov2_matches_the_reference(sample_data, workdir):
    import zipfile

    reference = np.load(sample_data / "reference/mini-imagenet-dinov2.npz")
    with zipfile.ZipFile(sample_data / "mini-imagenet/mini-imagenet-60.zip") as archive:
        archive.extractall("mini", reference["paths"][::600].tolist())
    graphshot.extract("mini", dataset="mini-imagenet")
    expected = reference["features"][::600][reference["paths"][::600].argsort()].astype(np.float32)
    assert media.cosines(graphshot.load_features().vectors, expected).min() > 0.999


def test_siglip_matches_its_model_card(sample_data):
    from transformers import AutoModel, AutoProcessor

    from graphshot.pipeline.backbones.weights import locate_weights
    from graphshot.pipeline.images import frame_image

    backbone, phrases = get_backbone("siglip"), ["four coloured squares", "a dog"]
    (settings,) = choose_settings([backbone])
    image, folder = Image.fromarray(media.quadrants(300, 200)), locate_weights(settings)
    inputs = AutoProcessor.from_pretrained(folder)(
        text=phrases, images=image, padding="max_length", return_tensors="pt"
    )
    with torch.no_grad():
        expected = AutoModel.from_pretrained(folder)(**inputs)
    vector = start_runner(settings, "cpu", False).run([frame_image(image, backbone.framing)])
    assert media.cosines(vector, expected.image_embeds.numpy()) > 0.999
    np.testing.assert_allclose(text_vectors(settings, phrases), expected.text_embeds, atol=1e-4)


def test_int8_is_its_own_set_and_stays_close(sample_data, workdir):
    paths = np.load(sample_data / "reference/ucf101-i3d.npz")["paths"][::50]
    options = {
        "root": link_videos(sample_data, workdir / "v", paths),
        "backbone": "i3d",
        "clips": 1,
    }
    names = [
        graphshot.extract(**options, clip_frames=9, precision=p).feature_set
        for p in ("auto", "int8")
    ]
    exact, quantised = map(graphshot.load_features, names)
    assert 0.95 < media.cosines(exact.vectors, quantised.vectors).min() < 0.9999
    assert graphshot.extract(**options, clip_frames=9, precision="int8").extracted == 0


def test_a_window_too_short_names_the_minimum():
    with pytest.raises(GraphshotError, match="--clip-frames 9 or more"):
        choose_settings([get_backbone("i3d")], clip_frames=8)


def test_other_weights_are_never_used_in_their_place():
    (settings,) = choose_settings([get_backbone("i3d")])
    with pytest.raises(GraphshotError, match="other i3d weights"):
        pretraining_head(replace(settings, weights="0" * 64))


def test_a_download_is_checked_and_happens_once(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHSHOT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "w.pt").write_bytes(b"hello\n")
    checksum = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # git hash-object of that file
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/w.pt"
        with pytest.raises(GraphshotError, match="expected hash"):
            download(url, "sha256:00")
        assert not list((tmp_path / "cache/downloads").iterdir())
        path = download(url, checksum)
        server.shutdown()
    assert download(url, checksum) == path and file_hash(path) == file_hash(tmp_path / "w.pt")


TELEMETRY = """
import socket, sys, threading
attempts = []
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect", "urllib.Request"):
        attempts.append(arguments)
        raise OSError("no network in this test")
sys.addaudithook(refuse)
import numpy, torch
from graphshot.pipeline.runtime import cpu
import nncf, openvino_telemetry
from openvino_telemetry.utils.sender import TelemetrySender
TelemetrySender.send = lambda *arguments: attempts.append(arguments)
class Tiny(torch.nn.Linear):
    def forward(self, x):
        return super().forward(x.float())
model = cpu.convert(Tiny(4, 2), (4,))
nncf.quantize(model, nncf.Dataset([numpy.ones((1, 4), "uint8")]), subset_size=1)
sys.exit(repr(attempts) if attempts or openvino_telemetry.Telemetry().consent else 0)
"""


def test_openvino_sends_no_telemetry(tmp_path):
    hidden = ("CI", "OPENVINO_TELEMETRY_OPTOUT", "TF_BUILD", "JENKINS_URL")
    environment = {k: v for k, v in os.environ.items() if k not in hidden} | {"HOME": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", TELEMETRY], env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def test_a_model_downloads_with_a_mirrors_endless_timeout(tmp_path):
    fresh = {"HF_HOME": str(tmp_path), "GRAPHSHOT_CACHE": str(tmp_path)}
    code = "from graphshot.pipeline.cache import *; hub_snapshot('facebook/dinov2-small')"
    environment = os.environ | fresh | {"HF_HUB_ETAG_TIMEOUT": "1500000000"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert len([*tmp_path.rglob("model.safetensors")]) == 1
