"""Getting the graphs that the options ask for: from the store, the KG service or a file."""

import logging
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.kg.build import KINDS, GraphRequest, build_graph
from graphshot.kg.files import GRAPH_SUFFIXES, read_graph, read_text_vectors
from graphshot.kg.graph import Graph, fuse
from graphshot.kg.names import class_phrase, read_classes
from graphshot.kg.pretraining import pretraining_rows, twins
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.trainer.papers.transfer.draws import Items, draw
from graphshot.trainer.papers.transfer.problem import in_problem_order
from graphshot.trainer.papers.transfer.splits import Split, choose_split, require_known

log = logging.getLogger(__name__)
SHOTS = 5


def parse_graphs(kg: str) -> list[str]:
    """The parts of ``a-kg+v-kg``, in an order that does not depend on the user's. V-KG is last."""
    parts = [kg] if Path(kg).is_file() else [part.strip() for part in kg.split("+")]
    parts = [part.lower() if part.lower() in KINDS else part for part in parts]
    for part in parts:
        if part not in KINDS and Path(part).suffix.lower() not in GRAPH_SUFFIXES:
            raise GraphshotError(
                f"Unknown graph {part!r}. Pass {', '.join(KINDS)} or a file "
                f"({', '.join(GRAPH_SUFFIXES)}), or several joined by +."
            )
    order = [*KINDS][:-1] + sorted(set(parts) - KINDS.keys()) + ["v-kg"]
    return [part for part in order if part in parts]


class GraphSource:
    """A feature set with the graphs ``kinds`` over its classes."""

    def __init__(self, options: TrainOptions, kinds: list[str]) -> None:
        for flag, path, kind in (
            ("--text-vectors", options.text_vectors, "a-kg"),
            ("--senses", options.senses, "wordnet"),
        ):
            if path and kind not in kinds:
                raise GraphshotError(f"{flag} applies to {kind} only. Add it to --kg.")
        self.options, self.kinds, self.store = options, kinds, Store.open(options.store)
        self._load = cache(self.store.load)
        self.features = self._load(self.store.choose(options.features, options.dataset).name)
        with self.store.files.explaining_errors():
            fetch_weights(self.store.files, self.features.settings)
        self.descriptions = read_classes(options.classes) if options.classes else {}
        self.items = Items.of(self.features)
        self.pretraining = pretraining_rows(self.features.settings, self.features.widths)
        self._built: dict[str, tuple[Split, Graph]] = {}

    @cached_property
    def senses(self) -> dict[str, str]:
        if not self.options.senses:
            return {}
        from graphshot.kg.wordnet import read_senses

        return read_senses(self.options.senses, [*self.features.classes, *self.descriptions])

    def split(self, seed: int = 0) -> Split:
        """With its pretraining classes to leave out settled."""
        split = choose_split(self.options.split, self.features, seed, self.descriptions)
        if split.exclude_pretraining is None or not self.pretraining:
            excluded = self.pretraining and twins(
                self.pretraining, split.test, self.features.dataset
            )
            return replace(split, exclude_pretraining=tuple(excluded))
        context = f"{split.name} excludes the pretraining class"
        require_known(split.exclude_pretraining, self.pretraining, context)
        return split

    def whole_graph(self) -> Graph:
        """The graph to look at: with ``--split``, that of the first seed of ``train``."""
        shots = (self.options.shots or SHOTS) * ("v-kg" in self.kinds)
        if self.options.split:
            split = self.split()
            return self.graph(split, draw(self.items, split, shots, 0).examples)
        split, random = Split("", tuple(self.features.classes), ()), np.random.default_rng(0)
        examples = {n: self.items.pick(self.items.rows[n], shots, random) for n in split.train}
        return self.graph(split, examples)

    def graph(self, split: Split, examples: dict[str, np.ndarray], seed: int = 0) -> Graph:
        """The fused graph. ``examples`` are the only items that it reads."""
        excluded = sorted(split.exclude_pretraining or ())
        common = GraphRequest(
            kind="",
            features=self.features.name,
            classes=sorted([*split.train, *split.test]),
            excluded=excluded,
        )
        graphs = []
        for kind in self.kinds:
            request = replace(common, kind=kind)
            if kind == "v-kg":
                rows = {name: own.tolist() for name, own in examples.items()}
                request = replace(request, examples=rows, test=list(split.test))
                visual = self._build(self._with_pretraining_examples(request, seed))
                graphs.append(in_problem_order(visual, split))
                continue
            if self._built.get(kind, [None])[0] != split:
                self._built[kind] = split, in_problem_order(self._without_items(request), split)
            graphs.append(self._built[kind][1])
        return in_problem_order(fuse(graphs), split)

    def _without_items(self, request: GraphRequest) -> Graph:
        options = self.options
        pretraining = [name for name in self.pretraining if name not in request.excluded]
        if request.kind not in KINDS:
            return read_graph(Path(request.kind), request.classes, pretraining)
        if request.kind == "a-kg" and options.text_vectors:
            return read_text_vectors(options.text_vectors, request.classes, pretraining)
        visual_text = options.recipe != "paper"
        return self._build(
            replace(
                request, descriptions=self.descriptions, senses=self.senses, visual_text=visual_text
            )
        )

    def _build(self, request: GraphRequest) -> Graph:
        if self.options.broker:
            from graphshot.workers.service import build_on_workers

            build_on_workers(self.options.broker, self.store, request)
        return build_graph(self.store, request, self._load)

    def _with_pretraining_examples(self, request: GraphRequest, seed: int) -> GraphRequest:
        if not self._kinetics:
            return request
        name, items = self._kinetics
        random = np.random.default_rng(seed)
        shots = max(map(len, request.examples.values()))
        by_phrase = {class_phrase(label): label for label in self.pretraining}
        examples = {
            by_phrase[class_phrase(label)]: items.pick(rows, shots, random).tolist()
            for label, rows in items.rows.items()
            if label and class_phrase(label) in by_phrase
        }
        return replace(request, pretraining_features=name, pretraining_examples=examples)

    @cached_property
    def _kinetics(self) -> tuple[str, Items] | None:
        """The store's largest Kinetics feature set from the same networks."""
        own = self.features
        fitting = [
            other
            for other in self.store.feature_sets()
            if other.dataset == "kinetics400" != own.dataset
            and len(other.settings) == len(own.settings)
            and all(
                a.backbone == b.backbone and len({a.weights, b.weights} - {""}) < 2
                for a, b in zip(own.settings, other.settings, strict=True)
            )
        ]
        if not fitting or not self.pretraining:
            return None
        name = max(fitting, key=lambda other: other.items).name
        log.info("V-KG takes its Kinetics nodes from %s, for the classes that it has", name)
        return name, Items.of(self._load(name))
