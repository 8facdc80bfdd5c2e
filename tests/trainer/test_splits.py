import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from graphshot.trainer.splits import balanced_sample, draw_shots, grouped_folds


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 9)), min_size=1, max_size=30))
def test_folds_keep_groups_apart_and_test_no_row_twice(rows):
    labels, groups = np.array(rows).T
    tested = []
    for train, test in grouped_folds(labels, groups):
        assert set(groups[train]).isdisjoint(groups[test])
        assert set(labels[test]) <= set(labels[train]) - {-1}
        tested += test.tolist()
    assert len(tested) == len(set(tested))


def test_even_classes_stay_even_and_a_lone_example_is_never_tested():
    labels = np.repeat([0, 1, 2], [3, 3, 1])
    splits = list(grouped_folds(labels, np.arange(7)))
    assert [labels[train].tolist() for train, _ in splits] == [[0, 0, 1, 1, 2]] * 3
    assert [labels[test].tolist() for _, test in splits] == [[0, 1]] * 3


def test_a_draw_spreads_over_groups_and_tests_on_none_of_them():
    labels, groups = np.arange(24) // 12, np.arange(24) // 3
    train, test = draw_shots(labels, groups, 3, seed=0)
    assert np.bincount(labels[train]).tolist() == [3, 3] and len(set(groups[train])) == 6
    assert np.bincount(labels[test]).tolist() == [3, 3]
    assert set(groups[train]).isdisjoint(groups[test])
    assert draw_shots(labels, groups, 3, seed=1)[0].tolist() != train.tolist()


def test_a_sample_takes_from_the_largest_classes():
    labels = np.repeat([0, 1, 2], [100, 3, 20])
    assert np.bincount(labels[balanced_sample(labels, 23)]).tolist() == [10, 3, 10]
