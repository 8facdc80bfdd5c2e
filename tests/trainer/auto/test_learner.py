from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphshot.pipeline.collection import embed
from graphshot.trainer.auto import protocols, summary
from graphshot.trainer.auto.discriminant import _whiten
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.learner import Learner
from graphshot.trainer.metrics import calibration_error
from graphshot.trainer.model import load_classifier
from tests.support.blobs import CENTRES, WIDTH, blob_task, blob_vectors, blobs, recall


def fitted(examples, names=None, **more):
    return Learner(blob_task(examples.class_count, names), examples, **more).fit()


def with_unlabelled(items, labelled):
    rest = items.select(~labelled)
    return items.select(labelled), ItemGraph.over(replace(rest, labels=np.full(len(rest), -1)))


@pytest.mark.parametrize("rows", [5, 30])
def test_whitening_equals_its_definition_on_both_sides(rows):
    residuals, offsets = np.split(np.random.default_rng(0).normal(size=(rows + 3, 12)), [rows])
    inverse = np.linalg.inv(residuals.T @ residuals + 0.5 * np.eye(12))
    directions, trace = _whiten(offsets, residuals, 0.5)
    assert directions == pytest.approx(offsets @ inverse)
    assert trace == pytest.approx(np.trace(inverse @ residuals.T @ residuals))


@pytest.mark.parametrize("counts", [[300, 1], [300, 300, 1, 1]])
def test_classes_with_one_example_hold_their_own_against_hundreds(counts):
    train, test = blobs(counts, noise=1.5), blobs([200] * len(counts), seed=1, noise=1.5)
    ours = recall(fitted(train).classifier, test)
    assert ours.min() > 0.7
    assert ours.mean() > recall(fitted(train, method="class-mean").classifier, test).mean() + 0.05


def test_classes_without_examples_are_not_swamped(tmp_path):
    fitted(blobs([500, 500, 0, 0]), names=[0, 1, 2, 3]).classifier.save(tmp_path)
    assert recall(load_classifier(tmp_path), blobs([100] * 4, seed=1)).min() > 0.95


def test_a_class_between_two_others_is_found():
    def items(seed):
        labels = np.repeat([0, 1, 2], 100)
        vectors = blob_vectors(0 * labels, seed) + 0.7 * np.outer(labels - 1, CENTRES[1])
        return Examples.of(embed(vectors, (WIDTH,)), labels, np.arange(300), 3)

    assert recall(fitted(items(0)).classifier, items(1)).min() > 0.9


def test_good_names_help_and_wrong_ones_do_no_harm_at_one_shot():
    train, test, numbers = blobs([1] * 8, noise=2), blobs([60] * 8, seed=1, noise=2), np.arange(8)
    fits = [fitted(train, names) for names in (None, numbers, np.roll(numbers, 1))]
    plain, helped, misled = (recall(fit.classifier, test).mean() for fit in fits)
    assert helped > plain + 0.2 and misled >= plain - 0.01
    assert fits[1].name_trust > 0.9 and fits[2].name_trust < 0.05


@pytest.mark.parametrize("method", ["auto", "ridge", "class-mean"])
def test_scores_are_calibrated(method):
    classifier = fitted(blobs([60] * 5, noise=3.5), method=method).classifier
    test = blobs([400] * 5, seed=1, noise=3.5)
    probabilities = classifier.probabilities(test.vectors)
    right = probabilities.argmax(axis=1) == test.labels
    assert right.mean() < 0.85
    assert calibration_error(probabilities.max(axis=1), right) < 0.06


@pytest.mark.parametrize(("shots", "caught"), [(1, 0.4), (20, 0.7)])
def test_strangers_are_unsure_and_known_classes_are_not(shots, caught):
    classifier = fitted(blobs([shots] * 4, noise=0.7)).classifier
    labels = np.repeat(np.arange(12), 50)
    unsure = classifier.unsure(blob_vectors(labels, seed=1, noise=0.7))
    assert unsure[labels < 4].mean() < 0.08 and unsure[labels >= 4].mean() > caught


def test_the_estimate_is_at_chance_when_only_groups_could_be_learned():
    random = np.random.default_rng(0)
    sources = random.normal(size=(120, WIDTH)).repeat(3, axis=0)
    vectors = embed(sources + 0.05 * random.normal(size=sources.shape), (WIDTH,))
    items = Examples.of(vectors, np.arange(360) // 90, np.arange(360) // 3, 4)
    honest, leaky = (
        protocols.on_all_labels(Learner(blob_task(4), examples), np.full(360, "")).scores[0]
        for examples in (items, replace(items, groups=np.arange(360)))
    )
    assert abs(honest.mean - 25) < honest.ci95 < 12 and leaky.mean > 45


def test_the_estimate_holds_on_new_items():
    learner = Learner(blob_task(5), blobs([60] * 5, noise=3))
    estimate = protocols.on_all_labels(learner, np.full(300, "")).scores[0]
    true = 100 * recall(learner.fit().classifier, blobs([1000] * 5, seed=1, noise=3)).mean()
    assert abs(true - estimate.mean) < estimate.ci95 < 6


def test_unlabelled_items_help():
    items, test = blobs([60] * 5, noise=1.6), blobs([100] * 5, seed=1, noise=1.6)
    train, graph = with_unlabelled(items, items.places == 0)
    alone, helped = (recall(fitted(train, graph=g).classifier, test).mean() for g in (None, graph))
    assert helped > alone + 0.1


def test_the_first_items_to_label_come_from_clusters_without_a_class():
    items = blobs([30] * 4, noise=0.7)
    train, graph = with_unlabelled(items, (items.labels < 2) & (items.places < 10))
    classifier = fitted(replace(train, class_count=2), graph=graph).classifier
    picks = graph.worth_labelling(classifier, 6)
    assert len(set(picks)) == 6 and set(items.labels[picks]) == {2, 3}


@given(
    st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 5), st.integers(0, 6)), max_size=12),
    st.booleans(),
)
def test_any_mix_of_labels_groups_and_copies_gives_probabilities(rows, named):
    labels, groups, sources = np.array([(0, 0, 0), *rows]).T
    vectors = blobs([2, 2, 3]).matrix
    items = Examples.of(vectors[sources], labels, groups, 3)
    rest = items.select(labels < 0)
    learner = Learner(
        blob_task(3, [0, 1, 2] if named else None),
        items.select(labels >= 0),
        graph=ItemGraph.over(rest) if rest else None,
    )
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        trial = protocols.on_all_labels(learner, np.full(len(labels), "")).trial
        fit = learner.fit()
        assert fit.classifier.probabilities(vectors).sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert all([*summary.describe_fit(learner, fit), *summary.describe_trial(learner, trial)])
