import numpy as np
import pytest
from scipy.stats import binomtest

from graphshot.trainer.metrics import calibration_error, score_items, score_repeats, score_runs


@pytest.mark.parametrize("right", [0, 31, 40])
def test_independent_items_get_wilsons_interval(right):
    score = score_items("m", np.arange(40) < right)
    low, high = binomtest(right, 40).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx((100 * low, 100 * high), abs=0.01)
    assert score.ci95 == max(score.mean - score.low, score.high - score.mean)


def test_a_score_prints_its_bounds():
    assert str(score_items("m", np.ones(10))) == "100 (72 to 100)"
    assert str(score_runs("m", [0.820, 0.822, 0.821])) == "82.1 (81.9 to 82.3)"
    assert str(score_runs("gain", [-0.01, 0.01, 0.0])) == "0.0 (-2.5 to 2.5)"


def test_copies_in_a_group_do_not_narrow_the_interval():
    columns = np.arange(20) % 5 > 0, np.arange(20) % 2, np.arange(20)
    copies = [column.repeat(10) for column in columns]
    assert score_items("m", *copies).low == pytest.approx(score_items("m", *columns).low)


def test_seeds_widen_the_interval_of_their_items_and_never_narrow_it():
    low, middle, high = (score_items("m", np.arange(100) < right) for right in (60, 70, 80))
    assert score_repeats([middle] * 5).low == pytest.approx(middle.low)
    assert score_repeats([low, middle, high]).low < low.low


def test_every_class_counts_the_same():
    labels = np.array([0] * 9 + [1])
    assert score_items("m", labels == 0, labels).mean == pytest.approx(50)


def test_a_common_class_does_not_hide_the_scores_of_a_rare_one():
    answers = np.arange(1000) < 10
    assert calibration_error(np.ones(1000), ~answers, answers) == pytest.approx(0.5)


def test_calibration_error_averages_the_gap_in_each_band():
    confidence, correct = np.array([1, 1, 0.55, 0.55]), np.array([1, 0, 1, 0]) > 0
    assert calibration_error(confidence, correct) == pytest.approx((0.5 + 0.05) / 2)
