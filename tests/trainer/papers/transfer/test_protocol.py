import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphshot import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.trainer.papers.transfer.draws import draw
from graphshot.trainer.papers.transfer.published_splits import TEST_CLASSES
from graphshot.trainer.papers.transfer.splits import Split, choose_split

SPLIT = Split("", ("a", "b"), ("c", "d"))


def features_of(labels, groups=None, dataset="folder"):
    labels = np.array(list(labels))
    rows, blank = np.arange(len(labels)), np.full(len(labels), "")
    groups = rows if groups is None else np.array(list(groups))
    return Collection(
        "set", dataset, "", (), (1,), rows, labels, groups, blank, rows, rows[:, None]
    )


@given(st.integers(0, 1000), st.integers(1, 3))
def test_no_query_shares_a_group_with_anything_learned_from(seed, shots):
    groups = np.random.default_rng(seed).integers(0, 150, 120)  # Some span several classes.
    drawn = draw(np.arange(120) % 4, groups, SPLIT, shots, seed)
    assert not {*groups[drawn.labels >= 0]} & {*groups[drawn.queries]}
    assert [len({*groups[drawn.labels == label]}) for label in (2, 3)] == [shots, shots]


def test_supports_repeat_a_source_when_there_are_few():
    labels, groups = np.repeat(range(4), [1, 1, 6, 6]), np.repeat(range(6), [1, 1, 3, 3, 3, 3])
    assert draw(labels, groups, SPLIT, 3, 0).answers.tolist() == [2, 2, 2, 3, 3, 3]
    with pytest.raises(GraphshotError, match=r"c has too few .* pass --shots 3"):
        draw(labels, groups, SPLIT, 5, 0)


def test_published_splits(sample_data):
    index = (sample_data / "ucf101/ucfTrainTestlist/classInd.txt").read_text().split()[1::2]
    hmdb = [path.name[:-16] for path in sample_data.glob("hmdb51/*/*_test_split1.txt")]
    truze = re.findall(r"Testing.*?:(.*?)\.", (sample_data / "splits/truze.txt").read_text(), re.S)
    for dataset, classes, listed, size in zip(
        TEST_CLASSES["ghosh"], [index, hmdb], truze, [23, 12], strict=True
    ):
        features = features_of(classes, dataset=dataset)
        default = choose_split(None, features)
        assert len(default.test) == size
        assert "reconstruction" in default.name
        ours = {name.replace("_", "").lower() for name in choose_split("truze", features).test}
        assert ours == set(re.sub(r"\s", "", listed).lower().split(","))


def test_only_random_splits_follow_the_seed():
    features = features_of("abcdefgh")
    assert choose_split(None, features, 0) == choose_split(None, features, 1)
    assert choose_split("random", features, 0).test != choose_split("random", features, 1).test


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"test": ["a", "cc"]}, "'cc', which is not among the classes. The closest are 'c'"),
        ({"test": ["a"]}, "needs two of each"),
        ({"test": ["a", "b"], "train": ["b", "c"]}, "both trains and tests on 'b'"),
        ({"test": "a"}, "is not a split"),
        ({"test": ["a", "b"], "exclude": []}, "is not a split"),
    ],
)
def test_bad_split_files(tmp_path, content, message):
    (tmp_path / "split.json").write_text(json.dumps(content))
    with pytest.raises(GraphshotError, match=message):
        choose_split(str(tmp_path / "split.json"), features_of("abcd"))
