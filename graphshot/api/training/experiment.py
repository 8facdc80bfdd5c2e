"""Zero-shot and few-shot runs on a feature set. Researchers can try their own methods on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from graphshot.api.graph_source import SHOTS, GraphSource, parse_graphs
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.kg.words import node_words
from graphshot.pipeline.backbones import reads_text, text_vectors
from graphshot.pipeline.collection import block_slices, embed, unit_length
from graphshot.pipeline.devices import resolve_device
from graphshot.trainer.papers.transfer.draws import draw
from graphshot.trainer.papers.transfer.evaluation import Tally
from graphshot.trainer.papers.transfer.methods import Fit, Learner
from graphshot.trainer.papers.transfer.problem import labelled_rows, pose_problem
from graphshot.trainer.papers.transfer.recipes import DEFAULT, Recipe, paper_recipe
from graphshot.trainer.papers.transfer.splits import Split


@dataclass(frozen=True)
class Run:
    """One seed: what may be learned from, and the queries to answer."""

    split: Split
    learner: Learner
    rows: np.ndarray
    queries: np.ndarray
    labels: np.ndarray

    def tally(self, fit: Fit) -> Tally:
        return Tally.of(fit.logits(self.queries), self.labels)


@dataclass(frozen=True)
class Experiment:
    source: GraphSource
    shots: int
    notes: list[str]

    @classmethod
    def open(cls, options: TrainOptions) -> Self:
        """Settle the graphs and the shots. V-KG is made of examples, so it goes with them."""
        options.check_shots()
        asked = parse_graphs(options.kg) if options.kg else []
        few_shot = options.few_shot
        if few_shot is None:
            few_shot = bool(options.shots) or "v-kg" in asked
        kinds, notes = [kind for kind in asked if kind != "v-kg"], []
        if asked and not kinds and not few_shot:
            raise GraphshotError(
                "V-KG is made from examples of the test classes, and --zero-shot allows none. "
                "Pass --few-shot, or --kg a-kg."
            )
        if not asked and (not few_shot or options.text_vectors or options.classes):
            kinds = ["a-kg"]
        if few_shot:
            kinds.append("v-kg")
        if asked and few_shot and "v-kg" not in asked:
            notes.append("V-KG was added, since that is how examples enter the graph.")
        if "v-kg" in asked and not few_shot:
            notes.append("V-KG was left out, since it needs examples of the test classes.")
        shots = (options.shots or SHOTS) if few_shot else 0
        return cls(GraphSource(replace(options, kg="+".join(kinds)), kinds), shots, notes)

    @property
    def recipe(self) -> Recipe:
        source = self.source
        if source.options.recipe == "paper":
            return paper_recipe(source.features.dataset, source.kinds, self.shots > 0)
        return DEFAULT

    @cached_property
    def vectors(self) -> np.ndarray:
        return embed(self.source.features.vectors, self.source.features.widths)

    def run(self, seed: int) -> Run:
        source, split = self.source, self.source.split(seed)
        drawn = draw(source.items, split, self.shots, seed)
        graph = source.graph(split, drawn.examples, seed)
        problem = pose_problem(graph, self.vectors, drawn, source.pretraining, self._names(split))
        device = resolve_device(source.options.device)
        rows, labels = labelled_rows(drawn.queries)
        learner = Learner(problem, self.vectors, drawn, seed, device)
        return Run(split, learner, rows, self.vectors[rows], labels)

    def _names(self, split: Split) -> dict[str, np.ndarray]:
        """The classes as the backbones' own text encoders read them, when A-KG is made of names."""
        source, classes = self.source, [*split.train, *split.test]
        features, options = source.features, source.options
        uses_names = "a-kg" in source.kinds and not options.text_vectors
        if not uses_names or not any(map(reads_text, features.settings)):
            return {}
        phrases = [
            node_words(name, source.descriptions.get(name, ""), features.dataset)[0]
            for name in classes
        ]
        vectors = np.zeros((len(classes), sum(features.widths)), dtype=np.float32)
        for settings, block in zip(features.settings, block_slices(features.widths), strict=True):
            if reads_text(settings):
                read = text_vectors(settings, phrases)
                vectors[:, block] = unit_length(read - read.mean(axis=0))
        return dict(zip(classes, unit_length(vectors), strict=True))
