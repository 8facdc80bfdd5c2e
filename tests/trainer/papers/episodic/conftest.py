import numpy as np
import pytest

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.settings import Settings


@pytest.fixture
def clusters():
    """Makes features whose classes are noisy clusters."""

    def make(classes=16, items=8, width=12, noise=0.5):
        random = np.random.default_rng(0)
        numbers = np.arange(classes).repeat(items)
        centres = random.normal(size=(classes, width))
        vectors = centres[numbers] + noise * random.normal(size=(len(numbers), width))
        names = np.array([f"item{row:04}" for row in range(len(numbers))])
        labels = np.array([f"class{number:02}" for number in numbers])
        columns = (names, labels, names, np.full(len(names), ""), names, vectors.astype("float32"))
        return Collection("test", "folder", "", (Settings("dinov2"),), (width,), *columns)

    return make
