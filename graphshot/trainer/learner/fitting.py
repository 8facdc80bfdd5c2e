"""One fit: gathering the sources of scores, and weighing them by cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import chunks
from graphshot.trainer.learner import calibration, open_set
from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.discriminant import baseline_scorer, example_scorers
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.file_graph import Projection
from graphshot.trainer.learner.labelled import LabelledRows
from graphshot.trainer.learner.pile import Pile
from graphshot.trainer.learner.scorer import LinearScorer, total
from graphshot.trainer.learner.transduction import candidates
from graphshot.trainer.linear import NEVER, LinearModel, pile_keys, softmax
from graphshot.trainer.splits import grouped_folds
from graphshot.wording import some

MOST_HELD_OUT = 3000


@dataclass(frozen=True)
class Fitting:
    method: str
    config: Config
    data: LabelledRows
    classes: tuple[str, ...]
    examples: Examples
    pile_rows: np.ndarray
    name_sources: list[LinearScorer]

    def model(self) -> LinearModel:
        examples, config, seen = self.examples, self.config, self.examples.seen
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
            gate = vars(open_set.gate(examples, self._names, self._name_trust))
            gate = gate | {"seen": seen}
        return LinearModel(
            method=self.method,
            classes=self.classes,
            settings=self.data.collection.settings,
            widths=self.data.collection.widths,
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
                if self.method == "auto"
                else f"{self.method} cannot use names: pass --method auto."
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
        examples = self.examples
        rows = np.union1d(examples.rows, self.pile_rows)
        return Projection.fit(examples.matrix, examples.blocks, len(self.classes), rows)

    def _sources(
        self, examples: Examples, pile_rows: np.ndarray, resemblance: LinearScorer
    ) -> tuple[list[LinearScorer], Pile | None]:
        """Scorers that add up to logits. With a pile, the first is the graph's."""
        method, config, trust = self.method, self.config, self._name_trust
        if method != "auto":
            scorer = baseline_scorer(method, examples)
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
            sources = [open_set.gate(examples, self._names, trust)]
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
        familiar = open_set.familiarity(examples, names, self.config).plus(-threshold)
        by_name = self._names.times(open_set.NAME_WEIGHT * ~examples.seen)
        return total([familiar.times(examples.seen), by_name])

    def _cross_validate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Held-out examples' scores (sources, rows, classes), familiarities and labels."""
        examples, groups, random = self.examples, self.data.groups, np.random.default_rng(0)
        most = np.clip(self.config.pile_rows_a_class * len(self.classes), 500, 5000)
        scores, familiarities, labels = [], [], []
        for kept, held in grouped_folds(examples.labels, groups[examples.rows]):
            train, test = examples.select(kept), examples.select(held).sample(MOST_HELD_OUT)
            vectors, familiar = test.vectors, self._resemblance(train, 0)
            rows = self.data.apart_from(self.pile_rows, test.rows)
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
        parts = chunks(len(rows), len(shift))
        classes, scores = zip(*(candidates(probabilities(part)) for part in parts), strict=True)
        files = self.data.collection
        whole = np.flatnonzero(np.isinf(files.spans[rows, 1]))
        keys, first = np.unique(pile_keys(files.hashes[rows[whole]]), return_index=True)
        columns: dict[str, np.ndarray] = {
            "classes": np.vstack(classes).astype(np.int16),
            "scores": np.vstack(scores),
            "unsure": pile.familiarity < 0,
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
