from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from graphshot.trainer.auto.examples import draw, folds
from tests.support.blobs import blobs

ITEMS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=30)


def grouped(items):
    labels, groups = np.array(items).T
    return replace(blobs([len(items), 0, 0, 0]), labels=labels, groups=groups)


@given(ITEMS)
def test_folds_keep_groups_apart_and_test_no_item_twice(items):
    tested = []
    for train, test in folds(grouped(items)):
        assert set(train.groups).isdisjoint(test.groups)
        assert set(test.labels) <= set(train.labels)
        tested += test.rows.tolist()
    assert len(tested) == len(set(tested))


def test_even_classes_stay_even_and_a_lone_example_is_never_tested():
    splits = list(folds(blobs([3, 3, 1])))
    assert [train.counts.tolist() for train, _ in splits] == [[2, 2, 1]] * 3
    assert [test.counts.tolist() for _, test in splits] == [[1, 1, 0]] * 3


def test_a_draw_spreads_over_groups_and_tests_on_none_of_them():
    items = replace(blobs([12, 12]), groups=np.arange(24) // 3)
    train, test = draw(items, 3, seed=0)
    assert train.counts.tolist() == [3, 3] and len(set(train.groups)) == 6
    assert test.counts.tolist() == [3, 3] and set(train.groups).isdisjoint(test.groups)
    assert draw(items, 3, seed=1)[0].rows.tolist() != train.rows.tolist()


def test_a_sample_takes_from_the_largest_classes():
    assert blobs([100, 3, 20]).sample(23).counts.tolist() == [10, 3, 10]
