import pytest

from graphshot import GraphshotError
from graphshot.kg.kinetics_twins import KINETICS_TWINS
from graphshot.kg.names import as_spelled, class_phrase, read_classes
from graphshot.kg.pretraining import twins
from graphshot.kg.words import node_words, verb_and_noun
from graphshot.pipeline.lists import read_lines


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("ApplyEyeMakeup", "apply eye makeup"),
        ("brush_hair", "brush hair"),
        ("03-ride bike", "ride bike"),
        ("007 ride bike", "ride bike"),
        ("001.Black_footed_Albatross", "black footed albatross"),
        ("n01532829", "house finch"),
        ("BMXRacing", "bmx racing"),
        ("100 metres", "100 metres"),
        ("Cafe\u0301", "café"),
        ("猫", "猫"),
    ],
)
def test_names_become_words(name, phrase):
    assert class_phrase(name) == phrase


@pytest.mark.parametrize("name", ["17", "0_1", "c3", "--"])
def test_a_name_without_a_word_is_named(name):
    with pytest.raises(GraphshotError, match=f"'{name}' has no usable word"):
        class_phrase(name)


def test_descriptions():
    assert node_words("17", "a red fox") == ("a red fox", "a red fox")
    assert node_words("Fox", "a wild dog") == ("fox", "fox: a wild dog")
    assert "finch originally of the western" in node_words("n01532829")[1]


@pytest.mark.parametrize(
    ("phrase", "lemmas"),
    [
        ("playing drums", ("play", "drum")),
        ("rock climbing", ("climb", "rock")),
        ("ride a bike", ("ride", "bike")),
        ("archery", ("do", "archery")),
        ("biking", ("bike", "something")),
    ],
)
def test_verbs_and_nouns(phrase, lemmas):
    assert verb_and_noun(phrase) == lemmas


@pytest.mark.parametrize(
    "text",
    [
        "class,description\ncat,small pet\nred fox,\n",
        "\ufeffMy classes\r\n\r\nDescription;Name\r\nsmall pet;cat\r\n;\r\n;red fox\r\n",
        '"Class Name"\t"Description"\n"cat"\t"small pet"\nred fox\n',
    ],
)
def test_class_tables(tmp_path, text):
    (tmp_path / "classes").write_bytes(text.encode())
    assert read_classes(tmp_path / "classes") == {"cat": "small pet", "red fox": ""}


def test_class_lists(tmp_path):
    (path := tmp_path / "classes").write_text("```\ncat\n\n red\xa0fox \ncat\n```")
    assert read_classes(path) == {"cat": "", "red fox": ""}
    path.write_text("class,description\ncat,a\ncat,b\n")
    with pytest.raises(GraphshotError, match="'cat' twice"):
        read_classes(path)


def test_twins_in_kinetics(sample_data):
    kinetics = read_lines(sample_data / "kinetics400/label_map.txt")
    classes = ["ThrowDiscus", "SkyDiving", "PushUps", "JumpRope", "HorseRace"]
    spelled_alike = ["push up", "skydiving", "throwing discus"]
    assert twins(kinetics, classes, "folder") == spelled_alike
    assert twins(kinetics, classes, "ucf101") == sorted([*spelled_alike, "skipping rope"])


def test_the_tables_name_real_classes(sample_data):
    kinetics = set(read_lines(sample_data / "kinetics400/label_map.txt"))
    ucf = read_lines(sample_data / "ucf101/ucfTrainTestlist/classInd.txt")
    classes = {
        "ucf101": {line.split()[1] for line in ucf},
        "hmdb51": {p.name[:-16] for p in sample_data.glob("hmdb51/*/*_test_split1.txt")},
    }
    for dataset, names in classes.items():
        assert {*KINETICS_TWINS[dataset]} <= names
        assert set().union(*KINETICS_TWINS[dataset].values()) <= kinetics


def test_a_listed_name_meets_its_numbered_label_or_its_wordnet_id():
    listed = {"Ride bike": "a", "house finch": "b", "owl": "c"}
    labels = ["03-ride bike", "n01532829", "n99999999"]
    assert as_spelled(listed, labels) == {"03-ride bike": "a", "n01532829": "b", "owl": "c"}
