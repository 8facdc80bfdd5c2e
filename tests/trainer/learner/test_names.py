import zipfile

import pytest

import graphshot
from graphshot.errors import GraphshotError
from graphshot.trainer.learner import add_classes, model_from_names
from graphshot.trainer.learner.names import class_texts

GOOSE, CATAMARAN, CANNON = "n01855672", "n02981792", "n02950826"


@pytest.mark.parametrize("name", ["017", "class_3", "Label12", "type-B", "c7"])
def test_a_placeholder_is_no_name_unless_it_is_described(name):
    assert class_texts(name, "", video=False) == []
    assert class_texts(name, "a dent", video=False) == ["a dent"]


def test_a_video_class_need_not_be_a_person():
    assert class_texts("fox", "", video=True) == ["fox", "a video of fox."]


def test_listed_classes_meet_their_folders_however_they_are_spelled():
    listed = {"Brush hair": "a brush", "7": "a dent", "swim": ""}
    assert add_classes(["007", "brush_hair", "run"], listed) == {
        "007": "a dent",
        "brush_hair": "a brush",
        "run": "",
        "swim": "",
    }


def test_siglip_labels_real_photos_by_name_and_doubts_a_stranger(sample_data, workdir):
    with zipfile.ZipFile(sample_data / "mini-imagenet/mini-imagenet-60.zip") as archive:
        for wnid in (GOOSE, CATAMARAN, CANNON):
            for name in [name for name in archive.namelist() if wnid in name][:4]:
                archive.extract(name, "photos")
    graphshot.extract("photos", backbone="siglip2")
    features = graphshot.load_features()
    source = features.settings, features.widths
    classifier = model_from_names(["Goose", "sailing_boat"], *source, video=False)
    # Paths sort by WordNet id: geese, cannons, catamarans.
    answers = classifier.probabilities(features.vectors).argmax(axis=1).reshape(3, 4)
    assert answers[[0, 2]].tolist() == [[0] * 4, [1] * 4]
    unsure = classifier.unsure(features.vectors).reshape(3, 4).sum(axis=1)
    assert unsure[1] >= 3 and unsure[0] + unsure[2] <= 1
    with pytest.raises(GraphshotError, match="'2' means nothing"):
        model_from_names(["goose", "2"], *source, video=False)
