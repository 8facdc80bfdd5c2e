from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import RIDGE
from graphshot.trainer.papers.episodic.baselines import class_means, ridge
from graphshot.trainer.papers.episodic.episodes import Pool, accuracies
from graphshot.trainer.papers.episodic.pools import make_benchmark


def pool_of(labels, groups):
    names = [f"class{number}" for number in range(labels.max() + 1)]
    return Pool("test", names, labels, groups, np.arange(len(labels)))


@given(st.lists(st.integers(4, 20), min_size=3, max_size=6), st.integers(1, 3), st.integers(1, 3))
def test_an_episode_holds_distinct_groups_of_the_right_classes(sizes, shots, group_size):
    labels = np.arange(len(sizes)).repeat(sizes).repeat(group_size)
    groups = np.arange(len(labels)) // group_size
    episodes = pool_of(labels, groups).draw(20, 3, shots, seed=1)
    tasks = episodes.tasks
    assert (labels[tasks.supports] == tasks.classes[..., None]).all()
    assert (labels[tasks.queries] == np.take_along_axis(tasks.classes, episodes.answers, 1)).all()
    for classes, supports, queries in zip(
        tasks.classes, tasks.supports, tasks.queries, strict=True
    ):
        assert len(set(classes)) == 3
        assert len(set(groups[np.append(supports, queries)])) == supports.size + queries.size


def test_draws_are_seeded_and_uniform():
    pool = pool_of(np.arange(24) // 6, np.arange(24))
    supports = pool.draw(12_000, 2, 1, seed=0).tasks.supports
    assert (supports == pool.draw(12_000, 2, 1, seed=0).tasks.supports).all()
    assert (supports != pool.draw(12_000, 2, 1, seed=1).tasks.supports).any()
    assert np.bincount(supports[:, 0, 0]) == pytest.approx(np.full(24, 500), rel=0.15)


def test_a_query_from_the_source_of_any_support_is_not_scored():
    groups = np.arange(12) % 4
    episodes = pool_of(np.arange(12) // 4, groups).draw(50, 2, 1, seed=0)

    def right_only_on_shared_sources(tasks):
        shared = (groups[tasks.queries][..., None] == groups[tasks.supports].mT).any(-1)
        answers = episodes.answers[0]
        return np.eye(2)[np.where(shared, answers, 1 - answers)]

    assert not episodes.fair.all()
    assert accuracies(right_only_on_shared_sources, episodes).max() == 0


def test_thinning_favours_no_place():
    episodes = pool_of(np.arange(60) // 10, np.arange(60)).draw(60, 6, 1, seed=0).thinned(2)
    assert np.bincount(episodes.answers.ravel()).tolist() == [20] * 6


def test_baselines_equal_their_definitions(clusters):
    features = clusters()
    vectors = unit_length(features.vectors)
    tasks = make_benchmark(features, ways=3, shots=2, count=2).episodes["test"].tasks
    supports, queries = vectors[tasks.supports[1]], vectors[tasks.queries[1]]
    cosines = queries @ unit_length(supports.mean(axis=1)).T
    assert class_means(vectors)(tasks)[1] == pytest.approx(cosines, abs=1e-5)
    model = Ridge(RIDGE, fit_intercept=False).fit(supports.reshape(6, -1), np.eye(3).repeat(2, 0))
    assert ridge(vectors)(tasks)[1] == pytest.approx(model.predict(queries), abs=1e-4)


def test_classes_are_divided_without_overlap_or_copies(clusters):
    features = clusters(classes=20)
    benchmark = make_benchmark(features, ways=4, shots=1)
    pools = (benchmark.training, benchmark.validation, benchmark.test)
    assert [len(pool.classes) for pool in pools] == [6, 4, 10]
    assert len(set(np.concatenate([pool.classes for pool in pools]))) == 20
    hashes, copy = features.hashes.copy(), benchmark.training.rows[0]
    hashes[copy] = hashes[benchmark.test.rows[0]]
    assert (
        copy not in make_benchmark(replace(features, hashes=hashes), ways=4, shots=1).training.rows
    )


def test_a_split_of_items_is_not_taken_for_a_split_of_classes(clusters):
    features = clusters()
    splits = np.resize(["train", "test"], len(features))
    assert make_benchmark(replace(features, splits=splits), ways=2, shots=1).split == "seeded half"


@pytest.mark.parametrize(
    "line", ["{}", "{}/clip_1", "test0//videos/{}/clip.avi", "videos\\{}\\clip.avi 3"]
)
def test_a_folder_of_lists_splits_the_classes(clusters, tmp_path, line):
    for name, numbers in {"train_few_shot": (0, 1), "vallist03": (7, 9), "Test": (3, 4, 5)}.items():
        lines = [line.format(f"Class{number:02}") for number in numbers * 2]
        (tmp_path / f"{name}.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    benchmark = make_benchmark(clusters(), ways=2, shots=1, split=str(tmp_path))
    pools = (benchmark.training, benchmark.validation, benchmark.test)
    assert [pool.classes.tolist() for pool in pools] == [[0, 1], [7, 9], [3, 4, 5]]


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"train": "class00"}, "0 lists named test"),
        ({"test1": "class00", "test2": "class01"}, "2 lists named test"),
        ({"test": "class00\nyak"}, "such as 'yak'"),
        ({"test": "class00", "val": "class00"}, "'class00' in two lists"),
        ({"test": "class00"}, "3 test classes, but there are 1"),
    ],
)
def test_bad_lists_name_the_cause(clusters, tmp_path, lists, message):
    for name, text in lists.items():
        (tmp_path / f"{name}.txt").write_text(text)
    with pytest.raises(GraphshotError, match=message):
        make_benchmark(clusters(), ways=3, shots=1, split=str(tmp_path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ways": 17, "shots": 1}, "17 ways need 17 classes, but there are 16"),
        ({"ways": 3, "shots": 9}, r"'class\d\d' has 8 independent item\(s\), 2 too few"),
        ({"ways": 3, "shots": 1, "count": 10**9}, "limit"),
    ],
)
def test_impossible_episodes_name_the_cause(clusters, options, message):
    with pytest.raises(GraphshotError, match=message):
        make_benchmark(clusters(), **options).describe()
