"""Learning from examples and names, without a pile."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphshot.trainer.learner import Learner
from graphshot.trainer.learner.labelled import LabelledRows
from graphshot.trainer.learner.scatter import Scatter
from graphshot.trainer.metrics import calibration_error
from graphshot.trainer.model import load_classifier
from tests.support.blobs import CENTRES, blob_vectors, blobs, collection_of, recall, right


@pytest.mark.parametrize("rows", [5, 30])
def test_whitening_equals_its_definition_on_both_sides(rows):
    residuals, offsets = np.split(np.random.default_rng(0).normal(size=(rows + 3, 12)), [rows])
    inverse = np.linalg.inv(residuals.T @ residuals + 0.5 * np.eye(12))
    directions, trace = Scatter.of(np.ones(3), offsets, residuals).whitened(0.5)
    assert directions == pytest.approx(offsets @ inverse)
    assert trace == pytest.approx(np.trace(inverse @ residuals.T @ residuals))


@pytest.mark.parametrize("counts", [[300, 1], [300, 300, 1, 1]])
def test_classes_with_one_example_hold_their_own_against_hundreds(fit, counts):
    train, test = blobs(counts, noise=1.5), blobs([200] * len(counts), seed=1, noise=1.5)
    ours = recall(fit(train), test)
    assert ours.min() > 0.7
    assert ours.mean() > recall(fit(train, method="class-mean"), test).mean()


def test_classes_without_examples_are_not_swamped(fit, tmp_path):
    fit(blobs([500, 500]), names=[0, 1, 2, 3]).save(tmp_path)
    assert recall(load_classifier(tmp_path), blobs([100] * 4, seed=1)).min() > 0.95


def test_a_class_between_two_others_is_found(fit):
    def rows(seed):
        labels = np.repeat([0, 1, 2], 100)
        vectors = blob_vectors(0 * labels, seed) + 0.7 * np.outer(labels - 1, CENTRES[1])
        return collection_of(vectors, labels)

    assert recall(fit(rows(0)), rows(1)).min() > 0.9


def test_good_names_help_and_wrong_ones_do_no_harm_at_one_shot(fit):
    train, test, numbers = blobs([1] * 8, noise=2), blobs([60] * 8, seed=1, noise=2), np.arange(8)
    models = [fit(train, names=names) for names in (None, numbers, np.roll(numbers, 1))]
    plain, helped, misled = (right(model, test).mean() for model in models)
    assert helped > plain + 0.2 and misled >= plain - 0.01
    assert ["do not match" in " ".join(model.notes) for model in models] == [False, False, True]


@pytest.mark.parametrize("method", ["auto", "ridge", "class-mean"])
def test_scores_are_calibrated(fit, method):
    model, test = fit(blobs([60] * 5, noise=3.5), method=method), blobs([400] * 5, 1, noise=3.5)
    assert right(model, test).mean() < 0.85
    scores = model.probabilities(test.vectors).max(axis=1)
    assert calibration_error(scores, right(model, test)) < 0.06


@pytest.mark.parametrize("method", ["auto", "class-mean"])
def test_scores_for_a_rare_class_are_probabilities_when_the_labels_are_a_sample(fit, method):
    model = fit(blobs([3000, 30], noise=3), method=method)
    test = blobs([30_000, 300], seed=1, noise=3)
    scores, rare = model.probabilities(test.vectors)[:, 1], test.labels == "01"
    assert scores.sum() == pytest.approx(300, rel=0.35)
    assert rare[scores > 0.5].mean() > 0.6 and (scores[rare] > 0.5).mean() > 0.2
    assert "sample of your data" in " ".join(model.notes)


def test_a_few_examples_say_nothing_of_class_sizes(fit):
    model = fit(blobs([12, 3], noise=2))
    scores = model.probabilities(blobs([2000, 2000], seed=1, noise=2).vectors)
    assert scores.mean(axis=0) == pytest.approx(0.5, abs=0.08)
    assert "equally common" in " ".join(model.notes)


@pytest.mark.parametrize(("shots", "caught"), [(2, 0.5), (4, 0.7), (20, 0.7)])
def test_strangers_are_unsure_and_known_classes_are_not(fit, shots, caught):
    labels = np.repeat(np.arange(12), 50)
    unsure = fit(blobs([shots] * 4, noise=0.7)).unsure(blob_vectors(labels, seed=1, noise=0.7))
    assert unsure[labels < 4].mean() < 0.07 and unsure[labels >= 4].mean() > caught


def test_examples_that_cannot_be_held_out_leave_known_files_sure(fit):
    rows = blobs([1] * 6, noise=0.7).select(np.repeat(np.arange(6), 2))
    model = fit(replace(rows, vectors=rows.vectors + 0.01 * (blob_vectors([0] * 12) - CENTRES[0])))
    assert not model.unsure(rows.vectors).any()
    assert model.unsure(blobs([50] * 6, seed=1, noise=0.7).vectors).mean() < 0.07


def test_one_example_a_class_is_enough_to_doubt_a_file_from_elsewhere(fit):
    rows, others = blobs([1] * 3), blob_vectors(np.arange(40))
    model = fit(replace(rows, vectors=rows.vectors + 3))
    assert model.unsure(others - 3).all() and not model.unsure(others + 3).any()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.integers(0, 6)), max_size=12),
    st.tuples(*[st.integers(0, 3)] * 3),
)
def test_any_mix_of_labels_groups_and_copies_gives_probabilities(fit, rows, shots):
    labels, groups, sources = np.array([(0, 0, 0), *rows]).T
    vectors = blobs([2, 2, 3]).vectors
    mixed = replace(collection_of(vectors[sources], labels), groups=groups.astype(str))
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        model = fit(mixed, np.resize(shots, 40), names=[0, 1, 2])
        assert model.probabilities(vectors).sum(axis=1) == pytest.approx(1, abs=1e-4)
        assert model.answer(mixed.vectors, mixed.hashes)[0].sum(axis=1) == pytest.approx(
            1, abs=1e-4
        )


def test_many_round_classes_are_learned_as_well_as_by_their_means():
    """Whitening and class biases have only luck to fit here, and must not."""
    random, labels = np.random.default_rng(0), np.arange(9000) % 150
    vectors = random.normal(size=(9000, 400)) + 0.22 * random.normal(size=(150, 400))[labels]
    train = collection_of(vectors[:6000].astype(np.float32), labels[:6000])

    def accuracy(method):
        model = Learner(method).fit(train, train.labels)
        answers = np.array(model.classes)[model.probabilities(vectors[6000:]).argmax(axis=1)]
        return np.mean(answers.astype(int) == labels[6000:])

    assert 0.5 < accuracy("class-mean") < min(0.95, accuracy("auto") + 0.01)


def test_a_fit_reads_only_its_own_rows():
    rows = blobs([30, 30, 30])
    rows.labels[::2] = ""
    data = LabelledRows(rows, dict.fromkeys(rows.classes, ""))
    labelled, pile = data.labelled[::2], np.flatnonzero(data.labels < 0)[::2]
    part = rows.select(np.union1d(labelled, pile))
    expected = Learner().fit(part, part.labels).weights
    assert Learner().fit_rows(data, labelled, pile).weights == pytest.approx(expected, abs=1e-3)
