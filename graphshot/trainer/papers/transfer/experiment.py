"""Zero-shot and few-shot runs on a collection. Researchers can try their own methods on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshot.kg.graph import Graph
from graphshot.kg.words import node_words
from graphshot.pipeline.backbones import reads_text, text_vectors
from graphshot.pipeline.collection import block_slices, embed, unit_length
from graphshot.pipeline.devices import resolve_device
from graphshot.trainer.papers.transfer.draws import Draw, draw
from graphshot.trainer.papers.transfer.evaluation import Tally
from graphshot.trainer.papers.transfer.graph_source import GraphSource
from graphshot.trainer.papers.transfer.methods import LinearHead, TransferLearner
from graphshot.trainer.papers.transfer.problem import pose_problem
from graphshot.trainer.papers.transfer.recipes import DEFAULT, TransferRecipe, paper_recipe
from graphshot.trainer.papers.transfer.splits import Split


@dataclass(frozen=True)
class Run:
    """One seed: what may be learned from, and the queries with their rows, classes and groups."""

    split: Split
    learner: TransferLearner
    rows: np.ndarray
    queries: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    def tally(self, head: LinearHead) -> Tally:
        answers = head.logits(self.queries).argmax(axis=1)
        return Tally(answers == self.labels, self.labels, self.groups)


class Experiment:
    def __init__(self, source: GraphSource) -> None:
        self.source, self.options, self.features = source, source.options, source.features
        self._classes, self._labels = np.unique(self.features.labels, return_inverse=True)
        self._groups = np.unique(self.features.groups, return_inverse=True)[1]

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
            return self.source.graph(split, self._draw(split, 0).labels)
        split = Split("", tuple(self.features.classes), ())
        return self.source.graph(split, self._numbers(split))

    def run(self, seed: int) -> Run:
        source, split = self.source, self.source.split(seed)
        drawn = self._draw(split, seed)
        graph, names = source.graph(split, drawn.labels, seed), self._names(split)
        problem = pose_problem(graph, split, self.vectors, drawn.labels, source.pretraining, names)
        device, rows = resolve_device(self.options.device), drawn.queries
        learner = TransferLearner(problem, self.vectors, drawn.labels, seed, device)
        answers = drawn.answers - len(split.train)
        return Run(split, learner, rows, self.vectors[rows], answers, self._groups[rows])

    def _numbers(self, split: Split) -> np.ndarray:
        """Each row's number in ``split.classes``, or -1."""
        number = {name: number for number, name in enumerate(split.classes)}
        return np.array([number.get(name, -1) for name in self._classes])[self._labels]

    def _draw(self, split: Split, seed: int) -> Draw:
        return draw(self._numbers(split), self._groups, split, self.options.supports, seed)

    def _names(self, split: Split) -> dict[str, np.ndarray]:
        """The classes as the backbones' own text encoders read them, when A-KG is made of names."""
        source, features = self.source, self.features
        if not source.reads_names or not any(map(reads_text, features.settings)):
            return {}
        phrases = [node_words(name, source.descriptions.get(name, ""))[0] for name in split.classes]
        vectors = np.zeros((len(phrases), sum(features.widths)), dtype=np.float32)
        for settings, block in zip(features.settings, block_slices(features.widths), strict=True):
            if reads_text(settings):
                read = text_vectors(settings, phrases)
                vectors[:, block] = unit_length(read - read.mean(axis=0))
        return dict(zip(split.classes, unit_length(vectors), strict=True))
