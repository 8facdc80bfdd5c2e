import numpy as np
import pytest

from graphshot.trainer.learner import Learner, learner
from graphshot.trainer.learner.scorer import LinearScorer
from graphshot.trainer.splits import rank_within
from tests.support.blobs import CENTRES


@pytest.fixture
def fit(monkeypatch):
    """Fits the first ``shots`` rows of each class, with the others as the pile.

    ``names`` says which cluster each class's name points at.
    """

    def fit(rows, shots=np.inf, names=None, **options):
        scorers, classes = [], {}
        if names is not None:
            weights = 2 * (CENTRES - CENTRES.mean(axis=1, keepdims=True))[names]
            scorers = [LinearScorer(weights.astype("f4"), np.full(len(names), -3, "f4"))]
            classes = {f"{number:02}": "" for number in range(len(names))}
        monkeypatch.setattr(learner, "name_scorers", lambda *_: scorers)
        limit = np.broadcast_to(shots, 40)[rows.labels.astype(int)]
        labels = np.where(rank_within(rows.labels) < limit, rows.labels, "")
        return Learner(**options).fit(rows, labels, classes)

    return fit
