import io

import numpy as np
import pytest
from PIL import Image

from graphshot.errors import GraphshotError
from graphshot.kg import wordnet
from graphshot.pipeline.spreadsheet import to_csv

BIRD_CRANE, MACHINE_CRANE = "n02012849", "n03126707"


def sense_of_first(classes, overrides=None):
    return wordnet.choose_senses(classes, overrides)[0]


def test_the_graph_has_the_size_of_wordnet_3():
    graph = wordnet.noun_graph()
    assert (len(graph.nodes), graph.edges.nnz) == (74_401, 75_850)


def test_distances_equal_the_reference(sample_data):
    reference = np.load(sample_data / "reference/wordnet-distances.npz")
    distances = wordnet.class_distances(reference["wnids"].tolist())
    np.testing.assert_array_equal(distances, reference["distance"])


def test_an_id_has_a_name_and_a_definition():
    assert wordnet.lemma("n01532829") == "house finch"
    assert wordnet.gloss("n02084071").endswith("occurs in many breeds")


def test_plain_names_give_the_distances_of_their_ids():
    # dog - domestic animal - domestic cat - cat
    assert wordnet.class_distances(["Dogs", "02-cat"]).tolist() == [[0, 3], [3, 0]]


def test_the_other_classes_decide_between_senses():
    assert sense_of_first(["crane", "heron", "sparrow"]).wnid == BIRD_CRANE
    machine = sense_of_first(["crane", "bulldozer", "forklift"])
    assert machine.wnid == MACHINE_CRANE
    assert BIRD_CRANE in machine.alternatives
    assert sense_of_first(["cats", "dogs", "mice"]).gloss.startswith("feline")


@pytest.mark.parametrize(
    ("name", "lemma"),
    [
        ("mice", "mouse"),
        ("Biking", "motorcycle"),
        ("PlayingGuitar", "guitar"),
        ("BoxingPunchingBag", "punching bag"),
        ("t_shirt", "jersey"),
        ("n01532829-finch", "house finch"),
    ],
)
def test_names_as_people_write_them(name, lemma):
    assert sense_of_first([name]).lemma == lemma


def test_a_named_thing_stands_where_its_kind_does():
    assert wordnet.class_distances(["Eiffel Tower", "tower"])[0, 1] == 0


@pytest.mark.parametrize("name", ["zzxqy", "0017", "zzxqy in a", "n99999999"])
def test_a_class_with_no_sense_is_named(name):
    with pytest.raises(GraphshotError, match=name):
        wordnet.class_distances(["dog", name])


def test_the_listed_senses_can_be_edited_and_read_back(tmp_path):
    classes = ["crane", "heron", "=sparrow"]
    senses = wordnet.choose_senses(classes, {"=sparrow": "sparrow"})
    listing = to_csv(wordnet.senses_table(senses)).decode()
    assert '\n"\'=sparrow",' in listing
    path = tmp_path / "senses.csv"
    path.write_text(listing.replace(BIRD_CRANE, MACHINE_CRANE))
    senses = wordnet.read_senses(path, classes)
    assert sense_of_first(classes, senses).wnid == MACHINE_CRANE
    assert wordnet.class_distances(classes, senses)[0, 1] > 10


@pytest.mark.parametrize(
    ("rows", "message"), [("wolf,dog", "'wolf'.*not a class"), ("dog,cat\ndog,fox", "two senses")]
)
def test_a_bad_senses_file_names_the_class(tmp_path, rows, message):
    (path := tmp_path / "senses.csv").write_text(f"class,sense\n{rows}\n")
    with pytest.raises(GraphshotError, match=message):
        wordnet.read_senses(path, ["dog"])


@pytest.mark.parametrize("names", [["dog"], ["dog", "$cat$ ^", "oak"]])
def test_the_picture_is_drawn(names):
    distances = 3 * (1 - np.eye(len(names), dtype=np.int16))
    picture = Image.open(io.BytesIO(wordnet.draw_distances(names, distances)))
    assert np.asarray(picture.convert("L")).std() > 20
