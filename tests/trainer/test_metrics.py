import numpy as np
import pytest
from scipy.stats import binomtest

from graphshot.trainer.metrics import accuracy_interval, calibration_error


@pytest.mark.parametrize("right", [0, 31, 40])
def test_independent_items_get_wilsons_interval(right):
    mean, arm = accuracy_interval(np.arange(40) < right, np.zeros(40), np.arange(40))
    low, high = binomtest(right, 40).proportion_ci(method="wilson")
    assert (mean, arm) == pytest.approx((right / 40, max(mean - low, high - mean)), abs=1e-4)


def test_copies_in_a_group_do_not_narrow_the_interval():
    columns = np.arange(20) % 5 > 0, np.arange(20) % 2, np.arange(20)
    copies = [column.repeat(10) for column in columns]
    assert accuracy_interval(*copies) == pytest.approx(accuracy_interval(*columns))


def test_every_class_counts_the_same():
    labels = np.array([0] * 9 + [1])
    assert accuracy_interval(labels == 0, labels, np.arange(10))[0] == pytest.approx(0.5)


def test_calibration_error_averages_the_gap_in_each_band():
    confidence, correct = np.array([1, 1, 0.55, 0.55]), np.array([1, 0, 1, 0]) > 0
    assert calibration_error(confidence, correct) == pytest.approx((0.5 + 0.05) / 2)
