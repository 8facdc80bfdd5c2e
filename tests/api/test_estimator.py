import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from graphshot.api.estimator import FewShotClassifier
from graphshot.errors import GraphshotError
from tests.support.blobs import blob_vectors


@parametrize_with_checks([FewShotClassifier()])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_numbers_keep_their_type_and_order():
    labels = np.repeat([10, 2, 1], 4)
    classifier = FewShotClassifier().fit(blob_vectors(labels), labels)
    assert classifier.predict(blob_vectors([1, 2, 10], seed=1)).tolist() == [1, 2, 10]


def test_blank_labels_are_no_class_and_can_be_learned_from():
    numbers = np.arange(60) % 3
    labels = np.where(np.arange(60) < 3, np.array(["a", "b", "c"])[numbers], "")
    for unlabelled in (False, True):
        classifier = FewShotClassifier(unlabelled=unlabelled).fit(blob_vectors(numbers), labels)
        assert classifier.classes_.tolist() == ["a", "b", "c"]
        assert bool(classifier.classifier_.pile) == unlabelled


def test_a_class_without_examples_needs_a_backbone_that_knows_names():
    with pytest.raises(GraphshotError, match="no usable name for the classes fox"):
        FewShotClassifier(classes=["fox"]).fit(blob_vectors([0, 1]), ["cat", "dog"])
