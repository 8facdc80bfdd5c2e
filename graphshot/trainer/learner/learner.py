"""From labelled rows, names and a pile to a calibrated model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection, block_slices, embed, unit_length
from graphshot.pipeline.labels import Labels
from graphshot.pipeline.media import mostly_videos
from graphshot.pipeline.settings import Settings
from graphshot.trainer.baselines import ridge
from graphshot.trainer.learner import calibration, open_set
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.discriminant import example_scorers
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.file_graph import Projection, chunks
from graphshot.trainer.learner.names import add_classes, name_scorers
from graphshot.trainer.learner.pile import Pile
from graphshot.trainer.learner.scorer import LinearScorer, total
from graphshot.trainer.learner.transduction import CANDIDATES
from graphshot.trainer.linear import NEVER, LinearModel, pile_keys, softmax
from graphshot.trainer.splits import grouped_folds
from graphshot.wording import some

Method = Literal["auto", "class-mean", "ridge"]
BASELINES: tuple[Method, ...] = ("class-mean", "ridge")
MOST_CLASSES = 5000
PLENTY = 100
"""With this many examples in every class, names are not worth loading a text encoder for."""
MOST_HELD_OUT = 3000


@dataclass(frozen=True)
class Learner:
    method: Method = "auto"
    config: Config = field(default_factory=Config)

    def fit(
        self,
        collection: Collection,
        labels: Labels | np.ndarray,
        classes: Mapping[str, str] | None = None,
        video: bool | None = None,
    ) -> LinearModel:
        """``labels`` names each row's class, or is "" for a row of the unlabelled pile.

        ``classes`` maps further names, or the labels' own, to descriptions. Rows of one of the
        collection's groups are never used to check each other. ``video`` chooses the prompt for
        names, and by default follows the paths.
        """
        labels = labels.names(collection) if isinstance(labels, Labels) else np.asarray(labels)
        classes = add_classes(sorted(set(labels.tolist()) - {""}), classes or {})
        if len(classes) > MOST_CLASSES:
            raise GraphshotError(
                f"There are {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
                "Check that the labels name classes and not single files."
            )
        numbers = {name: number for number, name in enumerate(classes)}
        targets = np.array([numbers.get(label, -1) for label in labels.tolist()], dtype=int)
        matrix = embed(collection.vectors.astype(np.float32, copy=False), collection.widths)
        rows = np.flatnonzero(targets >= 0)
        examples = Examples(
            matrix, block_slices(collection.widths), len(classes), rows, targets[rows]
        )
        names = []
        if self.method == "auto" and examples.counts.min() < PLENTY:
            video = mostly_videos(collection.paths.tolist()) if video is None else video
            names = name_scorers(classes, collection.settings, collection.widths, video)
        pile = np.flatnonzero((targets < 0) & (self.method == "auto"))
        # NumPy, SciPy and Faiss each bring threads, which slow each other down on small matrices.
        with threadpool_limits(1 if len(collection) < 20_000 else None, "blas"):
            return _Fitting(self, collection, tuple(classes), examples, pile, names).model()


def model_from_names(
    classes: list[str], settings: tuple[Settings, ...], widths: tuple[int, ...], video: bool
) -> LinearModel:
    """A model that has seen no file."""
    names = name_scorers(dict.fromkeys(classes, ""), settings, widths, video)
    if nameless := [c for n, c in enumerate(classes) if not names or not names[0].scored[n]]:
        raise GraphshotError(f"The label {nameless[0]!r} means nothing. Use names in words.")
    logits = total(names)
    return LinearModel(
        method="names",
        classes=tuple(classes),
        settings=settings,
        widths=widths,
        centre=0 * logits.weights[0],
        resemblance=vars(logits),
        **vars(logits),
    )


@dataclass(frozen=True)
class _Fitting:
    """One call of ``fit``: gathers the sources of scores, and weighs them by cross-validation."""

    learner: Learner
    collection: Collection
    classes: tuple[str, ...]
    examples: Examples
    pile_rows: np.ndarray
    name_sources: list[LinearScorer]

    def model(self) -> LinearModel:
        examples, config, seen = self.examples, self.learner.config, self.examples.seen
        self._check_classes()
        proportions = self._proportions
        scores, familiarities, labels = self._cross_validate()
        resemblance = self._resemblance(examples, open_set.threshold(familiarities, labels, config))
        sources, pile = self._sources(examples, self.pile_rows, resemblance)
        weights, bias = np.ones(len(sources)), np.zeros(len(seen))
        if len(labels):
            among = seen | bool(pile)
            weights, bias[among] = calibration.stack(
                scores[:, :, among], np.cumsum(among)[labels] - 1, proportions
            )
        elif proportions is not None:
            bias = np.log(proportions)
        sources = [source.times(weight) for source, weight in zip(sources, weights, strict=True)]
        logits = total(sources).plus(bias)
        answers: dict[str, np.ndarray] = {}
        gate: dict[str, np.ndarray] = {}
        if pile:
            others = total([logits, sources[0].times(-1)])
            shift, answers = self._answer_pile(pile, weights[0], others, proportions)
            logits = logits.plus(shift)
        elif len(examples) and not seen.all():
            gate = vars(open_set.gate(examples, self._names, self._name_trust, config))
            gate = gate | {"seen": seen}
        return LinearModel(
            method=self.learner.method,
            classes=self.classes,
            settings=self.collection.settings,
            widths=self.collection.widths,
            notes=tuple(self._notes(len(labels), proportions is not None)),
            centre=0 * logits.weights[0],
            resemblance=vars(resemblance),
            gate=gate,
            pile=answers,
            **vars(logits),
        )

    def _check_classes(self) -> None:
        usable = self.examples.seen | self._names.scored
        if lost := np.array(self.classes)[~usable].tolist():
            advice = (
                "Give them names in words, or descriptions with --classes FILE (a CSV with the "
                "columns class and description). Names need features from xclip, siglip2 or i3d."
                if self.learner.method == "auto"
                else f"{self.learner.method} cannot use names: pass --method auto."
            )
            raise GraphshotError(
                f"No example and no usable name for the classes {some(lost)}. {advice}"
            )

    @cached_property
    def _names(self) -> LinearScorer:
        zeros = np.zeros((len(self.classes), self.examples.matrix.shape[1]), np.float32)
        return total([LinearScorer(zeros, zeros[:, 0]), *self.name_sources])

    @cached_property
    def _name_trust(self) -> float:
        """Judged among the classes that have both a name and examples."""
        examples = self.examples
        judged = examples.seen & self._names.scored
        if judged.sum() < 2:
            return float(bool(self.name_sources))
        sample = examples.select(judged[examples.labels]).sample(MOST_HELD_OUT)
        logits = self._names(sample.vectors)[:, judged]
        return calibration.name_trust(logits, np.cumsum(judged)[sample.labels] - 1)

    @cached_property
    def _proportions(self) -> np.ndarray | None:
        examples = self.examples
        return calibration.sampled_proportions(examples.counts) if examples.seen.all() else None

    @cached_property
    def _projection(self) -> Projection:
        return Projection.fit(self.examples.matrix, self.examples.blocks, len(self.classes))

    def _sources(
        self, examples: Examples, pile_rows: np.ndarray, resemblance: LinearScorer
    ) -> tuple[list[LinearScorer], Pile | None]:
        """Scorers that add up to logits. With a pile, the first is the graph's."""
        method, config, trust = self.learner.method, self.learner.config, self._name_trust
        if method != "auto":
            scorer = _baseline(method, examples)
            return [scorer if self._proportions is None else scorer.around(examples.centre)], None
        if not len(examples):
            sources = [self._names]
        else:
            # Names that deserve trust already say part of what the examples say.
            sources = [one.times(1 - 0.3 * trust) for one in example_scorers(examples, config)]
            centred = self._names.around(examples.centre)
            # As they stand, names would lift or sink the classes that have one against the rest.
            plain = config.name_weight * self._names.scored[examples.seen].all()
            sources += [one.times(trust * plain) for one in self.name_sources]
            sources += [centred.times(trust * (1 - plain))] if self.name_sources else []
        if not len(pile_rows):
            return sources, None
        if len(examples) and not self.examples.seen.all():
            sources = [open_set.gate(examples, self._names, trust, config)]
        pile = Pile.fit(
            examples, pile_rows, self._projection, self._names, total(sources), resemblance, config
        )
        if self._proportions is not None:  # They come in once, after calibration.
            pile = pile.plus(-pile.scorer(examples.centre))
        return [pile.scorer, *(one.times(pile.inductive_weight) for one in sources)], pile

    def _resemblance(self, examples: Examples, threshold: float) -> LinearScorer:
        """Scores that are all negative for a file that fits no class."""
        if not len(examples):
            return self._names
        names = self._names.times(self._name_trust)
        familiar = open_set.familiarity(examples, names, self.learner.config).plus(-threshold)
        by_name = self._names.times(open_set.NAME_WEIGHT * ~examples.seen)
        return total([familiar.times(examples.seen), by_name])

    def _cross_validate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Held-out examples' scores (sources, rows, classes), familiarities and labels."""
        examples, groups, random = self.examples, self.collection.groups, np.random.default_rng(0)
        most = np.clip(self.learner.config.pile_rows_a_class * len(self.classes), 500, 5000)
        scores, familiarities, labels = [], [], []
        for kept, held in grouped_folds(examples.labels, groups[examples.rows]):
            train, test = examples.select(kept), examples.select(held).sample(MOST_HELD_OUT)
            vectors, familiar = test.vectors, self._resemblance(train, 0)
            rows = self.pile_rows[~np.isin(groups[self.pile_rows], groups[test.rows])]
            rows = (
                np.r_[test.rows, random.permutation(rows)[:most]] if len(self.pile_rows) else rows
            )
            lenient = familiar.plus(-open_set.UNTESTED_THRESHOLD)
            sources, pile = self._sources(train, rows, lenient)
            scores.append([source(vectors) for source in sources])
            if pile:
                scores[-1][0] = pile.logits(slice(len(test)))
            familiarities.append(np.where(train.seen, familiar(vectors), NEVER))
            labels.append(test.labels)
            if sum(map(len, labels)) >= MOST_HELD_OUT:
                break
        if not labels:
            return np.empty(0), np.empty(0), np.empty(0)
        return np.concatenate(scores, axis=1), np.concatenate(familiarities), np.concatenate(labels)

    def _answer_pile(
        self, pile: Pile, weight: float, others: LinearScorer, proportions: np.ndarray | None
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """A bias for the pile's own proportions, and the answers that the model keeps."""
        rows, shift = self.pile_rows, np.zeros(len(self.classes), np.float32)

        def probabilities(part: slice) -> np.ndarray:
            logits = weight * pile.logits(part) + others(self.examples.matrix[rows[part]])
            return softmax(logits + shift)

        if proportions is not None and len(rows) >= calibration.SAMPLE_SIZE:
            sample = probabilities(slice(None, None, 1 + len(rows) // 10_000))
            shares = calibration.pile_proportions(sample, proportions, len(self.examples))
            shift += np.log(shares / proportions)
        count, classes, scores = min(CANDIDATES, len(shift)), [], []
        for found in map(probabilities, chunks(len(rows), len(shift))):
            classes.append(np.argpartition(found, -count)[:, -count:].astype(np.int16))
            scores.append(np.take_along_axis(found, classes[-1], axis=1).astype(np.float32))
        whole = np.flatnonzero(np.isinf(self.collection.spans[rows, 1]))
        keys, first = np.unique(pile_keys(self.collection.hashes[rows[whole]]), return_index=True)
        unsure = pile.familiarity < 0
        columns: dict[str, np.ndarray] = {
            "classes": np.vstack(classes),
            "scores": np.vstack(scores),
            "unsure": unsure,
        }
        answers = {"keys": keys} | {name: column[whole[first]] for name, column in columns.items()}
        return shift, answers if len(keys) else {}

    def _notes(self, held_out: int, sampled: bool) -> Iterator[str]:
        examples = self.examples
        if len(examples) and (unseen := np.array(self.classes)[~examples.seen].tolist()):
            yield f"These classes are known only by name, with no example: {some(unseen)}."
        if len(examples) and self.name_sources and self._name_trust < 0.2:
            yield "The class names do not match the examples, so they were all but ignored."
        if len(self.pile_rows) >= (calibration.SAMPLE_SIZE if sampled else 1):
            yield "Scores assume that each class is as common as in the unlabelled files."
        elif sampled:
            yield (
                "The labels look like a sample of your data, so scores assume that each class is "
                "as common as it is among them."
            )
        else:
            yield (
                "A few examples say nothing of class sizes, so scores assume that all classes are "
                "equally common."
            )
        if not held_out:
            yield 'Scores and "unsure" use default settings, since no example could be held out.'


def _baseline(method: Method, examples: Examples) -> LinearScorer:
    """Cosines to the class means, or ridge regression, on the rough scale of logits."""
    if method == "ridge":
        rows = 10 * ridge(examples.vectors, examples.labels, examples.class_count)
    else:
        rows = 30 / len(examples.blocks) ** 0.5 * unit_length(examples.means)
    return LinearScorer(rows, 0 * rows[:, 0])
