from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

import graphshot
from graphshot.api.predictor import Predictor
from graphshot.errors import GraphshotError
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.items import content_hash
from graphshot.pipeline.thumbnails import thumbnail
from graphshot.trainer.linear import LinearModel
from tests.support import media
from tests.support.models import colour_model


def test_one_input_or_many_get_predicts_answers(workdir):
    model = colour_model(workdir / "model")
    video = media.write_video(workdir / "a.mp4", [media.flat(media.BLUE)] * 9)
    predictor = Predictor(model)
    assert predictor.predict(video) == graphshot.predict(video, model=model).predictions
    found = predictor.predict([media.flat(media.RED), video.read_bytes(), media.flat(90)], top=1)
    assert [(p.path, p.answer, len(p.labels)) for p in found] == [
        ("input 0", "red", 1),
        ("input 1", "blue", 1),
        ("input 2", "unsure", 1),
    ]
    assert predictor.predict([]) == []
    with pytest.raises(GraphshotError, match="input 1: "):
        predictor.predict([video, b"not a video"])
    with pytest.raises(GraphshotError, match="use Predictor"):
        graphshot.predict([media.flat(1)], model=model)


def test_a_file_of_the_pile_gets_trainings_answer(workdir):
    known = media.write_image(workdir / "known.png", media.flat(media.RED))
    other = media.write_image(workdir / "other.png", media.flat((231, 20, 20)))

    @dataclass(frozen=True, kw_only=True)
    class Remembering(LinearModel):
        def answer(self, vectors, hashes=None):
            scores, unsure = super().answer(vectors)
            return np.where((hashes == content_hash(known))[:, None], [0, 0, 1], scores), unsure

    model = Remembering(**vars(graphshot.load_classifier(colour_model(workdir / "model"))))
    found = Predictor(model).predict([known, known.read_bytes(), Image.open(known), other])
    found += graphshot.predict([known, other], model=model).predictions
    assert [p.answer for p in found] == ["blue", "blue", "blue", "red", "blue", "red"]


def test_names_alone_label_pictures_and_videos(sample_data):
    classes = ["Archery", "PlayingPiano", "Surfing"]
    videos = [min((sample_data / "ucf101/UCF-101" / name).iterdir()) for name in classes]
    inputs = [videos[0], np.asarray(thumbnail(videos[1], 224)), videos[2].read_bytes()]
    found = Predictor(labels=classes, backbone="xclip").predict(inputs)
    assert [p.labels[0].label for p in found] == classes
    encoder = Encoder("xclip")
    cosines = encoder.encode(videos) @ encoder.encode_text(["archery", "piano", "surfing"]).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]
