"""Building a graph once, and keeping it in the store."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg import words
from graphshot.kg.adjacency import sparsify, vectors_with_similarity
from graphshot.kg.graph import PRETRAINING, Branch, Graph, check_size
from graphshot.kg.pretraining import pretraining_rows
from graphshot.kg.text import TEXT_MODEL
from graphshot.pipeline.collection import Collection, block_slices, embed, unit_length
from graphshot.pipeline.store import FeatureSet, Store
from graphshot.pipeline.store.feature_set import fingerprint

VERSION = 3
"""Part of every cached graph's name. Raise it when the same inputs give another graph."""
Loader = Callable[[str], Collection]


@dataclass(frozen=True, kw_only=True)
class GraphRequest:
    """All that is needed besides the store, as JSON values, so that a worker can build it."""

    kind: str
    features: str
    classes: list[str]
    excluded: list[str] = field(default_factory=list)
    """Pretraining classes that get no node."""
    descriptions: dict[str, str] = field(default_factory=dict)
    visual_text: bool = True
    """Whether A-KG reads the names with the text towers of X-CLIP and SigLIP too."""
    senses: dict[str, str] = field(default_factory=dict)
    examples: dict[str, list[int]] = field(default_factory=dict)
    """For V-KG: each class's rows of the feature set."""
    test: list[str] = field(default_factory=list)
    """For V-KG: the classes that have no part in the centre."""
    pretraining_features: str | None = None
    """For V-KG: a feature set with items of the pretraining classes, and their rows in it."""
    pretraining_examples: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Plan:
    nodes: list[str]
    inputs: object
    """JSON values that settle the graph."""
    build: Callable[[], Iterable[Branch]]


def build_graph(store: Store, request: GraphRequest, load: Loader | None = None) -> Graph:
    """``load`` stands in for ``store.load`` when the caller holds the features already."""
    if request.kind not in KINDS:
        raise GraphshotError(f"Unknown graph {request.kind!r}. Choose from: {', '.join(KINDS)}.")
    if len(request.classes) < 2:
        raise GraphshotError(
            f"A graph needs two classes or more, and {request.features} has "
            f"{len(request.classes)}. Put the files in one folder a class, and extract again."
        )
    check_size(len(request.classes))
    plan = KINDS[request.kind](request, store.choose(request.features), load or store.load)
    check_size(len(plan.nodes))
    name = f"{request.kind}-{fingerprint([VERSION, plan.nodes, plan.inputs])[:16]}"
    if cached := store.load_graph(name):
        return _unpack(name, *cached)
    graph = Graph(name, tuple(plan.nodes), tuple(plan.build()))
    store.save_graph(name, *_pack(graph))
    return graph


def _pretraining(request: GraphRequest, feature_set: FeatureSet) -> dict[str, np.ndarray]:
    rows = pretraining_rows(feature_set.settings, feature_set.widths)
    return {name: row for name, row in rows.items() if name not in request.excluded}


def _nodes(request: GraphRequest, pretraining: Iterable[str]) -> list[str]:
    return [*request.classes, *(PRETRAINING + name for name in pretraining)]


def _plan_words(request: GraphRequest, feature_set: FeatureSet, load: Loader) -> _Plan:
    pretraining = _pretraining(request, feature_set)
    pairs = [words.node_words(name, request.descriptions.get(name, "")) for name in request.classes]
    phrases, sentences = zip(*pairs, *map(words.node_words, pretraining), strict=True)
    nodes = _nodes(request, pretraining)
    if request.kind == "vn-kg":
        return _Plan(nodes, [TEXT_MODEL, phrases], lambda: words.verb_and_noun_branches(phrases))
    inputs = [TEXT_MODEL, request.visual_text and words.VISUAL_TEXT, phrases, sentences]
    return _Plan(
        nodes, inputs, lambda: [words.action_branch(phrases, sentences, request.visual_text)]
    )


def _plan_visual(request: GraphRequest, feature_set: FeatureSet, load: Loader) -> _Plan:
    features, pretraining = load(request.features), _pretraining(request, feature_set)
    means = {name: _mean(features, request.examples[name]) for name in request.classes}
    centre = np.mean([mean for name, mean in means.items() if name not in request.test], axis=0)
    if request.pretraining_features:
        source = load(request.pretraining_features)
        for name in pretraining.keys() & request.pretraining_examples.keys():
            pretraining[name] = _mean(source, request.pretraining_examples[name]) - centre
    centred = [mean - centre for mean in means.values()]
    vectors = unit_length(np.stack([*centred, *pretraining.values()]))
    return _Plan(
        _nodes(request, pretraining),
        hashlib.sha256(vectors.tobytes()).hexdigest(),
        lambda: [Branch.from_views("v-kg", vectors)],
    )


def _mean(features: Collection, rows: list[int]) -> np.ndarray:
    return embed(features.vectors[rows], features.widths).mean(axis=0)


def _plan_wordnet(request: GraphRequest, feature_set: FeatureSet, load: Loader) -> _Plan:
    from graphshot.kg import wordnet

    def build() -> list[Branch]:
        affinity = wordnet.affinity(wordnet.class_distances(request.classes, request.senses))
        # The root keeps distant classes slightly alike, which helps a sparse set of classes.
        return [Branch("wordnet", (vectors_with_similarity(affinity**0.5),), sparsify(affinity))]

    senses = wordnet.choose_senses(request.classes, request.senses)
    return _Plan(request.classes, [sense.wnid for sense in senses], build)


KINDS = {"a-kg": _plan_words, "vn-kg": _plan_words, "wordnet": _plan_wordnet, "v-kg": _plan_visual}


def _pack(graph: Graph) -> tuple[dict[str, np.ndarray], dict]:
    arrays = {f"{b.name}_adjacency": b.adjacency for b in graph.branches}
    arrays |= {f"{b.name}_vectors": np.hstack(b.views) for b in graph.branches}
    widths = {b.name: [view.shape[1] for view in b.views] for b in graph.branches}
    return arrays, {"nodes": graph.nodes, "widths": widths}


def _unpack(name: str, arrays: dict[str, np.ndarray], attributes: dict) -> Graph:
    branches = (
        Branch(
            branch,
            tuple(arrays[f"{branch}_vectors"][:, block] for block in block_slices(widths)),
            arrays[f"{branch}_adjacency"],
        )
        for branch, widths in attributes["widths"].items()
    )
    return Graph(name, tuple(attributes["nodes"]), tuple(branches))
