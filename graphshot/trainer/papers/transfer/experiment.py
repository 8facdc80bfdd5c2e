"""Zero-shot and few-shot runs on a collection. Researchers can try their own methods on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.graph import Graph
from graphshot.kg.words import node_words
from graphshot.pipeline.backbones import reads_text, text_vectors
from graphshot.pipeline.collection import block_slices, chunks, embed, numbered, unit_length
from graphshot.pipeline.devices import on_each_core, resolve_device
from graphshot.trainer.linear import softmax
from graphshot.trainer.papers.transfer.calibration import Calibration
from graphshot.trainer.papers.transfer.draws import (
    Draw,
    draw,
    hold_out,
    official_part,
    pick_examples,
)
from graphshot.trainer.papers.transfer.evaluation import Tally
from graphshot.trainer.papers.transfer.graph_source import GraphSource
from graphshot.trainer.papers.transfer.methods import LinearHead, TransferLearner
from graphshot.trainer.papers.transfer.options import BASE_TO_NOVEL, GENERALISED
from graphshot.trainer.papers.transfer.problem import pose_problem
from graphshot.trainer.papers.transfer.recipes import DEFAULT, TransferRecipe, paper_recipe
from graphshot.trainer.papers.transfer.splits import Split

BASE_SHOTS = 16
MAX_REHEARSAL_CLASSES, MAX_REHEARSAL_ROWS = 150, 100
MAX_UNLABELLED = 20_000


@dataclass(frozen=True)
class Run:
    """One seed: what may be learned from, and the rows, classes and groups of the queries.

    Test classes are numbered from zero, and the training classes come before them.
    """

    split: Split
    learner: TransferLearner
    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    rehearsal: Callable[[], "Run | None"] = lambda: None
    """A run within the training classes, if there are enough of them."""

    def logits(self, head: LinearHead) -> np.ndarray:
        """Of the queries, which are read in parts since they may be most of a large set."""
        parts = [self.rows[part] for part in chunks(len(self.rows), 200)]
        return np.vstack([*on_each_core(lambda r: head.logits(self.learner.vectors[r]), parts)])

    def tally(self, head: LinearHead) -> Tally:
        """With a head of the test classes only, a training class competes with its like only."""
        answers = self.logits(head).argmax(axis=1) - (len(head.bias) - len(self.split.test))
        if len(head.bias) == len(self.split.test) and (seen := self.labels < 0).any():
            logits = self.logits(self.learner.training_head)[seen]
            answers[seen] = logits.argmax(axis=1) - len(self.split.train)
        return Tally(answers == self.labels, self.labels, self.groups)

    def over_all_classes(self, method: str | TransferRecipe, head: LinearHead) -> LinearHead:
        """The ``method``'s head joined to the training classes', with calibrated logits."""
        if trial := self.rehearsal():
            heads = trial.learner.training_head, trial.learner.fit(method)
            calibration = Calibration.fit(heads, self.learner.vectors[trial.rows], trial.labels)
        else:
            clips = self.learner.vectors[self.learner.labels >= 0]
            calibration = Calibration.guess((self.learner.training_head, head), clips)
        return calibration.join((self.learner.training_head, head))


class Experiment:
    def __init__(self, source: GraphSource) -> None:
        self.source, self.options, self.features = source, source.options, source.features
        self._classes, self._labels = np.unique(self.features.labels, return_inverse=True)
        self._whitenings: dict[int, np.ndarray | None] = {}
        self.groups = np.unique(self.features.groups, return_inverse=True)[1]

    @property
    def recipe(self) -> TransferRecipe:
        options = self.options
        if options.recipe == "paper":
            return paper_recipe(self.features.dataset, options.graphs, options.supports > 0)
        return DEFAULT

    @cached_property
    def vectors(self) -> np.ndarray:
        return embed(self.features.vectors, self.features.widths)

    def graph(self) -> Graph:
        """The graph to look at: of all the classes or, with ``--split``, of the first seed."""
        if self.options.split:
            split = self.source.split()
            drawn = self._draw(split, 0)
            return self.source.graph(split, drawn.labels, drawn.examples)
        split = Split("", tuple(self.features.classes), ())
        labels = self.numbers(split.classes)
        return self.source.graph(split, labels, pick_examples(labels, self.options.supports, 0))

    def run(self, seed: int) -> Run:
        split = self.source.split(seed)
        drawn = self._draw(split, seed)
        rehearsal = cache(partial(self._rehearse, split, drawn.labels >= 0, seed))
        run = replace(self._pose(split, drawn, seed), rehearsal=rehearsal)
        if not self.options.unlabelled:
            return run
        # Rows that may be of any class count if the classifier gives them to a test class.
        mixed = np.flatnonzero(self.features.labels == "")
        tested = run.rows[run.labels >= 0]
        if self.options.protocol == GENERALISED:
            mixed, tested = np.r_[mixed, run.rows], tested[:0]
        if len(mixed):
            head = run.over_all_classes("ridge", run.learner.fit("ridge"))
            shares = softmax(head.logits(self.vectors[mixed]))[:, len(split.train) :].sum(axis=1)
            tested = np.r_[tested, mixed[shares > 0.5]]
        return _reading(run, tested)

    def numbers(self, classes: tuple[str, ...]) -> np.ndarray:
        """Each row's place among ``classes``, or -1."""
        return numbered(self._classes, classes)[self._labels]

    def names(self, classes: tuple[str, ...]) -> np.ndarray | None:
        """The classes as the backbones' own text encoders read them, when A-KG is made of names."""
        source, features = self.source, self.features
        if not source.reads_names or not any(map(reads_text, features.settings)):
            return None
        phrases = [node_words(name, source.descriptions.get(name, ""))[0] for name in classes]
        vectors = np.zeros((len(phrases), sum(features.widths)), dtype=np.float32)
        for settings, block in zip(features.settings, block_slices(features.widths), strict=True):
            if reads_text(settings):
                read = text_vectors(settings, phrases)
                vectors[:, block] = unit_length(read - read.mean(axis=0))
        return unit_length(vectors)

    def _draw(self, split: Split, seed: int) -> Draw:
        labels, protocol = self.numbers(split.classes), self.options.protocol
        held = hold_out(labels, self.groups, split) if protocol else None
        if protocol == BASE_TO_NOVEL:
            is_base, part = labels < len(split.train), official_part(self.features, seed)
            if "test" in part[is_base & (labels >= 0)]:
                held = part == "test"
                labels[~held & ~(is_base & (part == "train"))] = -1
            pool = np.where(is_base & ~np.asarray(held), labels, -1)
            labels[
                np.setdiff1d(np.flatnonzero(pool >= 0), pick_examples(pool, BASE_SHOTS, seed))
            ] = -1
        return draw(labels, self.groups, split, self.options.supports, seed, held)

    def _pose(self, split: Split, drawn: Draw, seed: int) -> Run:
        source, rows = self.source, drawn.queries
        graph, names = (
            source.graph(split, drawn.labels, drawn.examples, seed),
            self.names(split.classes),
        )
        problem = pose_problem(graph, split, self.vectors, drawn, source.pretraining, names)
        device = resolve_device(self.options.device)
        learner = TransferLearner(
            problem, self.vectors, drawn.labels, self.groups, seed, device, self._whitenings
        )
        answers = drawn.answers - len(split.train)
        return Run(split, learner, rows, answers, self.groups[rows])

    def _rehearse(self, outer: Split, labelled: np.ndarray, seed: int) -> Run | None:
        """A third of the training classes play test classes, and the rest are tested too."""
        classes = (
            np.random.default_rng(seed).permutation(outer.train)[:MAX_REHEARSAL_CLASSES].tolist()
        )
        if len(classes) < 4:
            return None
        count = max(2, len(classes) // 3)
        inner = Split("", tuple(classes[count:]), tuple(classes[:count]))
        excluded = {*(outer.exclude_pretraining or ()), *self.source.twins(inner)}
        split = replace(inner, exclude_pretraining=tuple(excluded))
        labels = np.where(labelled, self.numbers(split.classes), -1)
        labels[
            ~np.isin(np.arange(len(labels)), pick_examples(labels, MAX_REHEARSAL_ROWS, seed))
        ] = -1
        try:
            held = hold_out(labels, self.groups, split)
            drawn = draw(labels, self.groups, split, self.options.supports, seed, held)
        except GraphshotError:  # The training classes have too few items.
            return None
        run = self._pose(split, drawn, seed)
        return _reading(run, run.rows[run.labels >= 0]) if self.options.unlabelled else run


def _reading(run: Run, unlabelled: np.ndarray) -> Run:
    rows = np.random.default_rng(0).permutation(unlabelled)[:MAX_UNLABELLED]
    return replace(run, learner=replace(run.learner, unlabelled=rows))
