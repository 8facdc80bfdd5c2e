"""Building and looking at class graphs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphshot.api.training.experiment import Experiment
from graphshot.api.training.options import Recipe, TrainOptions
from graphshot.errors import GraphshotError
from graphshot.kg.build import KINDS
from graphshot.kg.files import write_graph
from graphshot.kg.graph import Graph
from graphshot.pipeline.atomic import explaining_write, replacing, write_file
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.papers.transfer.options import TransferOptions
from graphshot.trainer.papers.transfer.splits import require_known

StrPath = str | Path


@dataclass(frozen=True)
class GraphView:
    """``neighbours`` are those of the node that was asked for, or of every class."""

    graph: Graph
    neighbours: dict[str, dict[str, float]]
    senses: dict[str, str]
    """For WordNet: each of these classes' id and meaning."""


def build_graph(
    kg: str,
    *,
    store: StrPath | None = None,
    features: str | None = None,
    dataset: str | None = None,
    split: StrPath | None = None,
    shots: int | None = None,
    recipe: Recipe = "default",
    classes: StrPath | None = None,
    text_vectors: StrPath | None = None,
    senses: StrPath | None = None,
    broker: str | None = None,
    out: StrPath | None = None,
) -> Graph:
    """Build a graph, or find it in the store. ``out`` is an ``.npz`` or ``.graphml`` to write.

    For WordNet, a ``.csv`` gets the chosen senses, in the form that ``senses`` reads.
    """
    arguments = dict(locals())
    kinds = (".npz", ".graphml", *([".csv"] if kg == "wordnet" else []))
    target = _target(arguments.pop("out"), kinds)
    experiment = _open(**arguments)
    graph, source = experiment.graph(), experiment.source
    if target and target.suffix.lower() == ".csv":
        from graphshot.kg import wordnet

        chosen = wordnet.choose_senses(source.features.classes, source.senses)
        write_file(target, to_csv(wordnet.senses_table(chosen)))
    elif target:
        with explaining_write(target), replacing(target) as temporary:
            write_graph(graph, temporary)
    return graph


def show_graph(
    kg: str, *, node: str | None = None, out: StrPath | None = None, **options: Any
) -> GraphView:
    """List a class's neighbours, and draw them to the PNG ``out``.

    Without ``node`` this covers every class. ``options`` are those of :func:`build_graph`.
    """
    from graphshot.kg import wordnet
    from graphshot.kg.picture import draw_graph, draw_neighbours

    target, experiment = _target(out, (".png",)), _open(kg=kg, **options)
    graph, source, classes = experiment.graph(), experiment.source, experiment.features.classes
    kinds = experiment.options.graphs
    if node:
        node = {name.casefold(): name for name in graph.nodes}.get(node.casefold(), node)
        require_known([node], graph.nodes, "--node names")
    senses = wordnet.choose_senses(classes, source.senses) if "wordnet" in kinds else []
    if target:
        if node:
            picture = draw_neighbours(graph, node)
        elif kinds == ["wordnet"]:
            distances = wordnet.class_distances(classes, source.senses)
            picture = wordnet.draw_distances([sense.lemma for sense in senses], distances)
        else:
            picture = draw_graph(graph.nodes, {kg: graph.adjacency}, classes)
        write_file(target, picture)
    neighbours = {name: graph.neighbours(name) for name in ([node] if node else classes)}
    shown = set(neighbours).union(*neighbours.values())
    meanings = {s.name: f"{s.wnid} {s.lemma}: {s.gloss}" for s in senses if s.name in shown}
    return GraphView(graph, neighbours, meanings)


def _open(**options: Any) -> Experiment:
    given = TrainOptions.of(**options)
    graphs = set(TransferOptions(kg=given.kg).graphs)
    read = {
        "shots": "v-kg" in graphs,
        "recipe": "a-kg" in graphs and not given.text_vectors,
        "classes": graphs & {"a-kg", "vn-kg"} or given.split,
        "broker": graphs & KINDS.keys(),
    }
    given.allow_only({name for name in given.given() if read.get(name, True)}, f"--kg {given.kg}")
    return Experiment.open(given)


def _target(out: StrPath | None, suffixes: tuple[str, ...]) -> Path | None:
    if out and Path(out).suffix.lower() not in suffixes:
        raise GraphshotError(f"Cannot write {out}. Pass --out a {' or '.join(suffixes)} file.")
    return Path(out) if out else None
