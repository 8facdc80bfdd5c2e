"""The graphs that the options ask for, over one collection's classes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.build import KINDS, GraphRequest
from graphshot.kg.files import read_graph, read_text_vectors
from graphshot.kg.graph import PRETRAINING, Graph, fuse
from graphshot.kg.names import class_phrase
from graphshot.kg.pretraining import pretraining_rows, twins
from graphshot.pipeline.collection import Collection
from graphshot.trainer.papers.transfer.draws import pick_examples
from graphshot.trainer.papers.transfer.options import TransferOptions
from graphshot.trainer.papers.transfer.splits import Split, choose_split, require_known


class GraphSource:
    """``build`` answers a request for a graph. ``kinetics`` has clips of pretraining classes."""

    def __init__(
        self,
        features: Collection,
        options: TransferOptions,
        build: Callable[[GraphRequest], Graph],
        descriptions: dict[str, str],
        kinetics: Collection | None = None,
    ) -> None:
        self.features, self.options, self.kinetics, self._build = features, options, kinetics, build
        self.descriptions = descriptions
        self.pretraining = pretraining_rows(features.settings, features.widths)
        self._built: dict[str, tuple[GraphRequest, Graph]] = {}
        reads_words = "vn-kg" in options.graphs or self.reads_names
        if any(self.descriptions.values()) and not reads_words:
            raise GraphshotError(
                f"No graph would read the descriptions in {options.classes}. Add a-kg to --kg, "
                "without --text-vectors, or drop --classes."
            )

    @property
    def reads_names(self) -> bool:
        return "a-kg" in self.options.graphs and not self.options.text_vectors

    @cached_property
    def senses(self) -> dict[str, str]:
        if not self.options.senses:
            return {}
        from graphshot.kg.wordnet import read_senses

        return read_senses(self.options.senses, [*self.features.classes, *self.descriptions])

    def twins(self, split: Split) -> tuple[str, ...]:
        """The pretraining classes that are test classes in other words."""
        return (
            (*twins(self.pretraining, split.test, self.features.dataset),)
            if self.pretraining
            else ()
        )

    def split(self, seed: int = 0) -> Split:
        """With its pretraining classes to leave out settled."""
        split = choose_split(self.options.class_split, self.features, seed, self.descriptions)
        if split.exclude_pretraining is None or not self.pretraining:
            return replace(split, exclude_pretraining=self.twins(split))
        context = f"{split.name} excludes the pretraining class"
        require_known(split.exclude_pretraining, self.pretraining, context)
        return split

    def graph(self, split: Split, labels: np.ndarray, rows: np.ndarray, seed: int = 0) -> Graph:
        """The fused graph, with nodes in a problem's order. V-KG reads only ``rows``."""
        request = GraphRequest(
            kind="",
            features=self.features.name,
            classes=sorted(split.classes),
            excluded=sorted(split.exclude_pretraining or ()),
        )
        graph = fuse(
            [
                self._visual(
                    replace(request, kind=kind), split, _by_name(split.classes, labels, rows), seed
                )
                if kind == "v-kg"
                else self._without_items(replace(request, kind=kind))
                for kind in self.options.graphs
            ]
        )
        pretraining = [node for node in graph.nodes if node.startswith(PRETRAINING)]
        return graph.over([*split.train, *pretraining, *split.test])

    def _without_items(self, request: GraphRequest) -> Graph:
        options, kind = self.options, request.kind
        if self._built.get(kind, [None])[0] == request:
            return self._built[kind][1]
        pretraining = [name for name in self.pretraining if name not in request.excluded]
        if kind not in KINDS:
            graph = read_graph(Path(kind), request.classes, pretraining)
        elif kind == "a-kg" and options.text_vectors:
            graph = read_text_vectors(options.text_vectors, request.classes, pretraining)
        else:
            words = replace(request, descriptions=self.descriptions, senses=self.senses)
            graph = self._build(replace(words, visual_text=options.recipe != "paper"))
        self._built[kind] = request, graph
        return graph

    def _visual(
        self, request: GraphRequest, split: Split, examples: dict[str, list[int]], seed: int
    ) -> Graph:
        request = replace(request, examples=examples, test=list(split.test))
        if self.kinetics and self.pretraining:
            names, numbers = np.unique(self.kinetics.labels, return_inverse=True)
            spelled = {class_phrase(label): label for label in self.pretraining}
            nodes = [name and spelled.get(class_phrase(name), "") for name in names]
            request = replace(
                request,
                pretraining_features=self.kinetics.name,
                pretraining_examples=_by_name(
                    nodes, numbers, pick_examples(numbers, self.options.supports, seed)
                ),
            )
        return self._build(request)


def _by_name(names: Sequence[str], labels: np.ndarray, rows: np.ndarray) -> dict[str, list[int]]:
    examples = defaultdict(list)
    for row in rows.tolist():
        examples[names[labels[row]]].append(row)
    return dict(examples)
