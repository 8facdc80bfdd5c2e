import json
from dataclasses import asdict, replace

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

import graphshot
from graphshot.api.portable import export_model
from graphshot.api.predictor import Predictor
from graphshot.errors import GraphshotError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.images import frame_image
from graphshot.pipeline.runtime.framed import clip_frames, fit_pictures
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.video.clips import plan_clips
from tests.support import media
from tests.support.models import colour_model
from tests.support.server import serving


@pytest.mark.parametrize("framing", [Framing(20), Framing(20, 23), Framing(20, 20, "bicubic")])
@pytest.mark.parametrize("size", [(1, 1), (9, 14), (20, 20), (97, 61), (33, 200)])
def test_pictures_are_resized_as_extract_does(framing, size):
    picture = np.random.default_rng(0).integers(60, 200, (*size, 3), np.uint8)
    fitted = fit_pictures(torch.tensor(picture[None]), framing)[0]
    np.testing.assert_allclose(fitted, frame_image(Image.fromarray(picture), framing), atol=2)


@pytest.mark.parametrize("options", [{}, {"clips": 1}, {"clips": 3}, {"stride": 5}])
@pytest.mark.parametrize("count", [None, 3])
def test_frames_are_chosen_as_extract_does(options, count):
    settings = Settings("any", clip_frames=8, **options)
    for total in (1, 5, 8, 9, 16, 27):
        clips = plan_clips(np.arange(total), total, settings)
        expected = [clips.frames(clip, count).tolist() for clip in range(len(clips))]
        assert clip_frames(torch.tensor(total), settings, count).tolist() == expected


@pytest.mark.parametrize("backbone", ["small", "small-video+small"])
def test_every_way_to_predict_agrees(workdir, backbone):
    random, video = np.random.default_rng(0), "video" in backbone
    inputs = {}
    for number in range(18):
        size = (3 + number if video else 1, 20 + 2 * number, 50 - 2 * number, 3)
        colour = [media.RED, media.GREEN, media.BLUE][number % 3]
        frames = (random.integers(-20, 20, size) + colour).astype(np.uint8)
        path = workdir / f"{'old' if number < 12 else 'new'}/{number % 3}/{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        first, *rest = map(Image.fromarray, frames)
        first.save(path, save_all=video, append_images=rest, duration=40)
        inputs[path] = frames if video else frames[0]
    graphshot.extract("old", backbone=backbone, precision="float32")
    model, paths = graphshot.train(out="model").model, [*inputs][12:]
    session = onnxruntime.InferenceSession(export_model(model, "a/model.onnx"))
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    with serving(model, "--precision", "float32") as (client, _):
        uploads = [("file", path.read_bytes()) for path in paths]
        served = client.post("/predict", files=uploads).json()["predictions"]
    ways = [
        graphshot.predict(paths, model=model, precision="float32").predictions,
        Predictor(model, precision="float32").predict([inputs[path] for path in paths]),
    ]
    ways = [served, *([asdict(prediction) for prediction in way] for way in ways)]
    for path, *found in zip(paths, *ways, strict=True):
        batch = np.stack([inputs[path], 255 - inputs[path]])
        scores, unsure = session.run(None, {"clips" if video else "pictures": batch})
        assert classes[scores[0].argmax()] == path.parent.name and unsure.shape == (2,)
        for one in found:
            assert (one["labels"][0]["label"], one["unsure"]) == (path.parent.name, unsure[0])
            by_class = {label["label"]: label["score"] for label in one["labels"]}
            np.testing.assert_allclose([by_class[c] for c in classes], scores[0], atol=0.02)


def test_what_cannot_be_exported_is_refused(workdir):
    model = graphshot.load_classifier(colour_model(workdir / "model"))
    (workdir / "mine.onnx").write_text("someone's work")
    for refused, out, message in [
        (model, "mine.onnx", r"mine\.onnx"),
        (model, "m.onnx", "no torch network"),
        (model, "model", r"FILE\.onnx"),
        (replace(model, settings=(Settings("unknown"),)), "m.onnx", "unknown backbone"),
    ]:
        with pytest.raises(GraphshotError, match=message):
            export_model(refused, out)
    assert not (workdir / "m.onnx").exists()
