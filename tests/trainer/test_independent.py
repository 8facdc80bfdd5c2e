from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import embed
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES
from graphshot.trainer.events.model import find_timeline
from graphshot.trainer.independent import learning
from graphshot.trainer.independent.evaluation import HeldOut, mean_average_precision, ridge
from graphshot.trainer.independent.learning import learn_independent
from graphshot.trainer.learner.scorer import LinearScorer
from graphshot.trainer.metrics import calibration_error
from tests.support.blobs import CENTRES, WIDTH, blobs, collection_of

CLASSES = dict.fromkeys("abcd", "")


def mixtures(count, seed=0, noise=2.5):
    """Each row is the sum of its classes' centres."""
    random = np.random.default_rng(seed)
    truth = (random.random((count, 4)) < [0.5, 0.3, 0.3, 0.15]).astype(np.int8)
    vectors = 1 + truth @ CENTRES[:4] + noise * random.normal(size=(count, WIDTH))
    return collection_of(vectors.astype(np.float32), np.zeros(count, int), seed), truth


def first(truth, count):
    return np.where(np.arange(len(truth))[:, None] < count, truth, UNKNOWN).astype(np.int8)


def quality(model, rows, truth):
    return mean_average_precision(model.probabilities(rows.vectors), truth)[0]


def test_average_precision_is_scikit_learns_and_skips_the_unknown():
    random = np.random.default_rng(0)
    scores, answers = random.random((50, 3)), random.integers(-1, 2, (50, 3))
    each = [
        average_precision_score(a[a >= 0], s[a >= 0])
        for a, s in zip(answers.T, scores.T, strict=True)
    ]
    assert mean_average_precision(scores, answers)[0] == pytest.approx(np.mean(each))


def test_scores_are_calibrated_and_the_estimate_holds_on_new_files():
    (rows, truth), (new, wanted) = mixtures(400), mixtures(2000, seed=1)
    answers = first(truth, 100)
    fit = learn_independent(rows, answers, CLASSES)
    scores, test = fit.model.probabilities(new.vectors), HeldOut.of(fit, rows, answers)
    plain = embed(new.vectors, new.widths) @ ridge(embed(rows.vectors, rows.widths), answers)
    real, stated = 100 * quality(fit.model, new, wanted), test.score("", test.ranks)
    assert real > 100 * mean_average_precision(plain, wanted)[0]
    assert stated.low < real < stated.high
    assert calibration_error(scores.ravel(), wanted.ravel()) < 0.05
    assert fit.model.present(scores).mean(axis=0) == pytest.approx(wanted.mean(axis=0), abs=0.15)


def test_an_unknown_label_is_not_taken_for_absent():
    rows, truth = mixtures(400, noise=1.5)
    answers = truth.copy()
    answers[100:, 0] = UNKNOWN
    scores = learn_independent(rows, answers, CLASSES).model.probabilities(rows.vectors)
    assert scores[100:, 0].mean() == pytest.approx(truth[100:, 0].mean(), abs=0.07)


def test_copies_in_one_group_do_not_flatter_the_estimate():
    rows, _ = mixtures(40)
    labels = np.random.default_rng(5).integers(0, 2, (40, 4)).repeat(4, axis=0).astype(np.int8)
    rows = rows.select(np.arange(40).repeat(4))

    def stated(rows):
        test = HeldOut.of(learn_independent(rows, labels, CLASSES), rows, labels)
        return test.score("", test.ranks).mean - test.chance

    assert stated(rows) < 12
    assert stated(replace(rows, groups=np.arange(160).astype(str))) > 30


def test_a_name_finds_a_class_without_examples_and_a_wrong_name_does_little_harm(monkeypatch):
    rows, truth = mixtures(400, noise=1.5)

    def learned(directions, answers):
        names = [LinearScorer(directions.astype(np.float32), np.zeros(4, np.float32))]
        monkeypatch.setattr(learning, "name_scorers", lambda *_: names)
        return learn_independent(rows, answers, CLASSES).model

    answers = first(truth, 80)
    assert quality(learned(CENTRES[4:8], answers), rows, truth) > 0.88
    answers[:, 3] = UNKNOWN
    scores = learned(CENTRES[:4], answers).probabilities(rows.vectors)
    assert average_precision_score(truth[:, 3], scores[:, 3]) > 0.85


@pytest.mark.parametrize("counts", [[18, *[60] * 8], [60] * 8, [205, *[50] * 4]])
def test_a_search_finds_how_many_there_are_whether_rare_or_common(counts):
    rows = blobs(counts)
    answers = np.full((len(rows), 1), UNKNOWN, np.int8)
    answers[:5] = YES
    fit = learn_independent(rows, answers, {"00": ""})
    scores, truth = fit.model.probabilities(rows.vectors[5:])[:, 0], rows.labels[5:] == "00"
    found, (low, high) = fit.model.present(scores), fit.searched[0]
    assert scores.sum() == pytest.approx(truth.sum(), rel=0.3)
    assert low <= truth.sum() <= high
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.85


def test_near_misses_sharpen_a_search_and_only_random_negatives_test_it():
    rows = blobs([40] * 10, noise=2)
    truth, answers = (rows.labels == "00")[:, None], np.full((400, 1), UNKNOWN, np.int8)
    answers[:3] = YES

    def checking(picks):
        answered = answers.copy()
        answered[picks] = truth[picks]
        return learn_independent(rows, answered, {"00": ""})

    start = checking([]).model
    top = checking(np.argsort(-start.logits(rows.vectors)[:, 0])[:60])
    assert (bool(top.searched), top.trials) == (True, [])
    assert quality(top.model, rows, 1 * truth) > quality(start, rows, 1 * truth)
    assert checking(slice(None, None, 8)).trials


@pytest.mark.parametrize(
    "answers",
    [
        [[YES, YES]],
        [[YES, NO], [NO, YES]],
        [[YES, YES], [YES, NO], [YES, NO]],
        [[YES], [NO]],
        [[YES], *[[UNKNOWN]] * 5],
        [[YES], [NO], *[[UNKNOWN]] * 5],
    ],
)
@pytest.mark.parametrize("alike", [False, True])
def test_tiny_or_identical_inputs_give_finite_scores_or_a_message(answers, alike):
    rows, answers = blobs([len(answers)], noise=0 if alike else 1), np.array(answers, np.int8)
    classes = dict.fromkeys("ab"[: answers.shape[1]], "")
    if len(rows) == 1:
        with pytest.raises(GraphshotError, match="nothing to tell"):
            learn_independent(rows, answers, classes)
    else:
        model = learn_independent(rows, answers, classes).model
        assert np.isfinite([*model.probabilities(rows.vectors), model.thresholds]).all()


def test_a_timeline_has_overlapping_segments():
    model = learn_independent(*mixtures(300, noise=1), CLASSES).model
    shown = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]).repeat(3, axis=0)
    clips = 1 + shown @ CENTRES[:4]
    times = 2.0 * np.arange(12)[:, None] + [0, 2]
    segments = find_timeline(model, clips, times).segments
    assert [one.label for one in segments] == ["a", "b"]
    np.testing.assert_allclose([(s.start, s.end) for s in segments], [(0, 12), (6, 18)], atol=1)
