"""``auto`` as a scikit-learn classifier over feature vectors."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.groups import merge_groups
from graphshot.pipeline.media import mostly_videos
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.trainer.learner import Learner, Method, add_classes
from graphshot.trainer.related import find_groups
from graphshot.trainer.sketch import Sketch

FLOATS = [np.float64, np.float32]


class FewShotClassifier(ClassifierMixin, BaseEstimator):
    """What ``graphshot train`` learns, for any embeddings. Only a vector's direction counts.

    Build it with :meth:`for_features` for class names to count, and for ``predict`` to be able to
    run the saved classifier on files. The label "" marks an unlabelled row.

    Args:
        method: ``auto``, ``class-mean`` or ``ridge``.
        classes: Further classes that have no examples, or a description for each class name.
        unlabelled: Whether to learn from the unlabelled rows, as ``train`` does.
        settings, widths, video: Where the vectors came from, as :meth:`for_features` sets them.

    Attributes:
        classifier_: The classifier that ``train`` would have saved.
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        classes: Sequence[str] | Mapping[str, str] | None = None,
        unlabelled: bool = True,
        settings: tuple[Settings, ...] | None = None,
        widths: tuple[int, ...] | None = None,
        video: bool = False,
    ) -> None:
        self.method = method
        self.classes = classes
        self.unlabelled = unlabelled
        self.settings = settings
        self.widths = widths
        self.video = video

    @classmethod
    def for_features(cls, features: Collection, **parameters: Any) -> Self:
        """An unfitted classifier for vectors like those of ``features``."""
        video = mostly_videos(features.paths.tolist())
        return cls(settings=features.settings, widths=features.widths, video=video, **parameters)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one group, and near copies, are never used to check each other."""
        vectors, targets = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(targets)
        check_consistent_length(vectors, groups)
        widths = self.widths or (vectors.shape[1],)
        if self.method not in get_args(Method):
            raise ValueError(f"method must be one of {get_args(Method)}, not {self.method!r}.")
        if sum(widths) != vectors.shape[1]:
            raise ValueError(f"X has {vectors.shape[1]} columns, not the {sum(widths)} expected.")
        labelled = targets.astype(str) != ""
        classes = self._settle_classes(targets[labelled])
        hashes = np.array([hashlib.sha256(row.tobytes()).hexdigest() for row in vectors])
        given = [""] * len(hashes) if groups is None else np.asarray(groups).astype(str).tolist()
        labels = targets.astype(str)
        rows = Collection(
            name="X",
            dataset="folder",
            root="",
            settings=self.settings or (Settings(UNKNOWN_BACKBONE),),
            widths=widths,
            paths=hashes,
            labels=labels,
            groups=np.array(merge_groups(given, hashes.tolist())),
            splits=np.full(len(hashes), ""),
            hashes=hashes,
            vectors=vectors.astype(np.float32),
        ).select(labelled | self.unlabelled)
        rows = replace(rows, groups=find_groups(Sketch(rows), rows.labels))
        self.classifier_ = Learner(self.method).fit(rows, rows.labels, classes, self.video)
        self._columns = [self.classifier_.classes.index(str(name)) for name in self.classes_]
        return self

    def _settle_classes(self, targets: np.ndarray) -> dict[str, str]:
        self.classes_ = np.unique(targets)
        classes = dict.fromkeys(map(str, self.classes_), "")
        if self.classes is not None:
            if not all(isinstance(label, str) for label in self.classes_):
                raise ValueError("With classes, y must hold strings.")
            listed = self.classes
            classes = add_classes(
                classes, listed if isinstance(listed, Mapping) else dict.fromkeys(listed, "")
            )
            self.classes_ = np.array(list(classes))
        if len(classes) < 2:
            raise ValueError(f"Found {len(classes)} class, but two or more are needed.")
        return classes

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Calibrated probabilities. ``classifier_.notes`` says what class sizes they assume."""
        vectors = self._vectors(X)
        return self.classifier_.probabilities(vectors)[:, self._columns]

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def unsure(self, X: ArrayLike) -> np.ndarray:
        """Which rows fit no class."""
        vectors = self._vectors(X)
        return self.classifier_.unsure(vectors)

    def save(self, folder: str | Path) -> None:
        """Write a folder for ``graphshot predict --model``."""
        check_is_fitted(self)
        self.classifier_.save(Path(folder))

    def _vectors(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)
